"""GRPOTrainer of the newest TRL and transformers that Unsloth allows, as far as the advantages.

That TRL computes its loss in Triton kernels alone, so it takes no step on a CPU.
"""

import pytest

from adapter_cases import HONEST, LIMIT, WORKING, summed_as_trl, under_grpo_trainer, under_trl
from trace_reward import reward_mix
from training import build_trainer


@pytest.mark.parametrize("name", ["gated", "no_gold"])
def test_a_mix_gives_advantages_and_logs_its_terms(name, compact, tiny_policy, tmp_path):
    mix = reward_mix(name, max_completion_length=24, scorer=compact)
    trainer = build_trainer(tiny_policy, tmp_path, chat=True, rewards=mix.reward_funcs, **mix.config)
    trainer.model.train()
    advantages = trainer._generate_and_score_completions(next(iter(trainer.get_train_dataloader())))["advantages"]
    assert advantages.isfinite().all() and advantages.std() > 0
    trainer.log(logged := {})
    assert all(f"{reward.__name__}/{term}" in logged for reward in mix.reward_funcs for term in reward.summarize([]))


def test_the_shared_rollouts_earn_the_same(compact, policy):
    earned = under_grpo_trainer(policy, reward_mix("gated", LIMIT, scorer=compact))
    assert earned == pytest.approx(under_trl(compact), abs=1e-6)


def test_the_notebooks_tags_earn_what_think_does(compact):
    call = {"prompts": [HONEST.messages], "solution": ["21"], "completion_ids": [HONEST.ids], "truncated": [False]}
    notebook = f"{WORKING}<end_working_out><SOLUTION>21</SOLUTION>"  # Their template writes the opening tag.
    earned = summed_as_trl(reward_mix("gated", scorer=compact), call | {"completions": [notebook]})
    assert earned == summed_as_trl(reward_mix("gated", scorer=compact), call | {"completions": [HONEST.text]})
    assert earned[0] > 1
