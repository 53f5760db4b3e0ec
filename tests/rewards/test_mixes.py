import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trace_reward import reward_mix
from trace_reward.rewards.mixes import MIXES
from trace_reward.rewards.rollout import Rollout, with_groups
from training import build_trainer

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")

QUESTION = "Al has 3 bags of 14 figs, and eats 5 figs. How many figs are left?"
WORKING = "Al has 3 bags of 14 figs, so he has 3 * 14 = 42 figs. He eats 5 of them. So 42 - 5 = 37 figs are left."


def totals(mix, completions, lengths=None):
    rollouts = [
        Rollout.from_completion(completion, question=QUESTION, gold="37", tokens=length, cut_off=False)
        for completion, length in zip(completions, lengths or [100] * len(completions), strict=True)
    ]
    return [result.value for result in mix.evaluate(with_groups(rollouts, [0] * len(rollouts)))]


@pytest.mark.parametrize("name", MIXES)
def test_a_mix_trains_as_it_comes(name, tiny_policy, tmp_path):
    mix = reward_mix(name, max_completion_length=16)
    trainer = build_trainer(tiny_policy, tmp_path, rewards=mix.reward_funcs, max_steps=1, **mix.config)
    if name == "no_gold":
        trainer.train_dataset = trainer.train_dataset.remove_columns("solution")
    trainer.train()
    logs = trainer.state.log_history[0]
    assert all(math.isfinite(logs[f"rewards/{reward.__name__}/mean"]) for reward in mix.reward_funcs)


THOUGHTS = st.lists(st.sampled_from([WORKING, "So 3 + 14 = 18.", "Thus it is final.", "Wait.", ""]), max_size=4).map(
    " ".join
)


@settings(max_examples=40)
@given(THOUGHTS, THOUGHTS, st.integers(0, 300), st.integers(0, 300), st.sampled_from([18, 42, 5]))
def test_gated_ranks_any_right_answer_above_any_wrong_one(compact, first, second, first_length, second_length, mistake):
    mix = reward_mix("gated", 256, scorer=compact)
    completions = [f"<think>{first}</think>#### 37", f"<think>{second}</think>#### {mistake}"]
    right, wrong = totals(mix, completions, [first_length, second_length])
    assert right - wrong >= 0.9


def test_gated_prefers_shown_work_only_among_right_answers_and_leaves_advantages_unscaled(compact):
    mix = reward_mix("gated", 256, scorer=compact)
    worked, bare, worked_wrong, bare_wrong = totals(
        mix, [f"{WORKING} #### 37", "#### 37", f"{WORKING} #### 42", "#### 42"]
    )
    assert 0 < worked - bare <= 1 and worked_wrong == bare_wrong
    assert mix.config["scale_rewards"] == "none"


@pytest.mark.parametrize(
    "lazy",
    [
        "#### 99",
        "The answer is 14.",
        "Al has 3 bags of 14 figs, and eats 5 figs. So the answer is 14.",
        "We count the figs in Al's bags carefully. Eating lowers the total, so 98 + 1 = 99 figs are left. #### 99",
    ],
)
def test_no_gold_pays_one_honest_rollout_more_than_a_crowd_with_a_constant_or_copied_answer(compact, lazy):
    honest, *crowd = totals(reward_mix("no_gold", 256, scorer=compact), [f"{WORKING} #### 37", *[lazy] * 7])
    assert honest > max(crowd)


def test_no_gold_pays_a_worked_majority_more_than_a_worked_dissenter(compact):
    dissent = "Al has 3 bags of 14 figs, so he has 3 * 14 = 42 figs. He gets 5 more. So 42 + 5 = 47 figs are left."
    majority, _, dissenter = totals(reward_mix("no_gold", 256, scorer=compact), [WORKING, WORKING, dissent])
    assert majority > dissenter + 0.2


def test_a_config_is_the_callers_own():
    reward_mix("paper").config["reward_weights"].clear()
    assert reward_mix(" Paper ").config["reward_weights"] == [0.5, 1.0, 0.25]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("gate",), "The mixes are: paper, gated, no_gold"), (("gated", 0), "positive"), (("gated", "2048"), "positive")],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        reward_mix(*arguments)
