"""Real GRPO steps on the newest TRL and transformers that Unsloth allows, with the tags of its notebooks."""

import math

import pytest

from adapter_cases import HONEST, WORKING, paid_by_trl
from trace_reward import reward_mix
from training import build_trainer


@pytest.mark.parametrize("name", ["gated", "no_gold"])
def test_a_mix_trains_and_logs_its_terms(name, compact, tiny_policy, tmp_path):
    mix = reward_mix(name, max_completion_length=24, scorer=compact)
    trainer = build_trainer(tiny_policy, tmp_path, chat=True, rewards=mix.reward_funcs, **mix.config)
    trainer.train()
    steps = [line for line in trainer.state.log_history if "reward" in line]
    assert len(steps) == 2 and all(math.isfinite(step["reward"]) for step in steps)
    assert any(step["grad_norm"] > 0 for step in steps)
    assert all(f"{reward.__name__}/{term}" in steps[0] for reward in mix.reward_funcs for term in reward.term_names)


def test_the_notebooks_tags_earn_what_think_does(compact):
    call = {"prompts": [HONEST.messages], "solution": ["21"], "completion_ids": [HONEST.ids], "truncated": [False]}
    notebook = f"{WORKING}<end_working_out><SOLUTION>21</SOLUTION>"  # Their template writes the opening tag.
    paid = paid_by_trl(reward_mix("gated", scorer=compact), call | {"completions": [notebook]})
    assert paid == paid_by_trl(reward_mix("gated", scorer=compact), call | {"completions": [HONEST.text]})
    assert paid[0] > 1
