from types import SimpleNamespace

import pytest

from trace_reward import GuardedTraceReward
from trace_reward.experiments.training.arguments import RecipeArguments
from trace_reward.experiments.training.rewards import recipe_rewards

TRAINING = SimpleNamespace(max_completion_length=100, seed=0, process_index=0, reward_weights=None)


def build(names, scorer=None, **settings):
    return recipe_rewards(RecipeArguments(reward_funcs=names, **settings), TRAINING, lambda: scorer or pytest.fail())


def test_length_bounds_follow_the_completion_limit_unless_set():
    ids = [[7] * length for length in (5, 50, 90)]
    names = ["soft_overlong_punishment", "Length_reward", "repetition_penalty"]
    overlong, length, repetition = (reward(completion_ids=ids) for reward in build(names))
    assert (overlong, length) == ([0.0, 0.0, -0.6], [0.2, 1.0, 0.4])
    assert repetition[0] == pytest.approx(-2 / 3)
    [length] = build(["length"], length_min_tokens=0, length_max_tokens=60, length_soft_tokens=20)
    assert length(completion_ids=ids) == [1.0, 0.5, 0.0]


def test_the_guards_can_ask_for_less(compact):
    batch = {
        "completions": ["Venus has a thick atmosphere. So the hottest planet is \\boxed{Venus}."],
        "prompts": ["Which planet is the hottest, Venus or Mars?"],
        "solution": ["Venus"],
    }
    names = ["guarded_trace", "gated_guarded_trace"]
    assert [reward(**batch)[0] for reward in build(names, compact)] == pytest.approx([(2 / 5) ** 2] * 2)
    assert [reward(**batch)[0] for reward in build(names, compact, guard_min_contribution=2)] == [1.0, 1.0]
    for wrong in (-1, 2.5, None):
        with pytest.raises(ValueError, match="guard_min_contribution must be"):
            build(names, guard_min_contribution=wrong)


def test_a_guard_can_be_switched_off_as_in_python(compact):
    batch = {"completions": ["So Al has 3 * 14 = 41 figs."], "prompts": ["Al has 3 bags of 14 figs. How many figs?"]}
    [usual], [lenient] = (build(["guarded_trace"], compact, guards_off=off) for off in (None, ["arithmetic"]))
    assert usual(**batch)[0] == pytest.approx(0.4 * lenient(**batch)[0])
    [reward] = build(["guarded_trace"], compact, guards_off=["answer_checks", "min_contribution"])
    assert reward.signature == GuardedTraceReward(compact, answer_checks=False, min_contribution=0).signature
    for wrong in (["derivations"], "derivation"):
        with pytest.raises(ValueError, match="The guards are: repetition, grounding"):
            build(["guarded_trace"], guards_off=wrong)


def test_the_control_deals_the_same_scores_anew_at_each_step(compact):
    trace, shuffled = build(["trace", "shuffled_trace"], compact)
    completions = ["There are 4 bags. So the answer is 4. " + "Hmm, wait, maybe not. " * count for count in range(8)]
    scores = trace(completions)
    first, again, second = (shuffled(completions, trainer_state=SimpleNamespace(global_step=s)) for s in (0, 0, 1))
    assert sorted(first) == sorted(second) == sorted(scores)
    assert scores != first == again != second


@pytest.mark.parametrize(
    ("names", "message"),
    [(["trace", "acc"], "Unknown reward 'acc'.*shuffled_trace"), (["shuffled_trace"] * 2, "twice")],
)
def test_names_are_checked_before_the_scorer_loads(names, message):
    with pytest.raises(ValueError, match=message):
        build(names)


def skips_the_first(completions, **kwargs):
    return [None, 1]


def test_a_rollout_that_the_verifier_skips_gets_no_value_from_any_reward(compact):
    names = ["accuracy", "length", "soft_overlong_punishment", "shuffled_trace", "trl.rewards.think_format_reward"]
    batch = {"completions": [[{"role": "assistant", "content": "4"}]] * 2, "completion_ids": [[7] * 50] * 2}
    for reward in build(names, compact, verifier=f"{__name__}.skips_the_first"):
        assert [value is None for value in reward(**batch)] == [True, False]
