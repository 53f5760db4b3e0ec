"""What a real GRPOTrainer trains on and logs: verifiers that call rewards or skip, async judges, and its settings."""

import asyncio
import math
import random
import re
import warnings
from importlib.metadata import version

import numpy as np
import pytest
from packaging.version import Version

from trace_reward import (
    AccuracyReward,
    GatedReward,
    LengthReward,
    Reward,
    RewardResult,
    Rollout,
    accuracy_reward,
    length_reward,
    reward_mix,
)
from training import build_trainer

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")
END, WORD = 1, 5


@pytest.fixture
def trainer_of(tiny_policy, tmp_path):
    return lambda rewards, **settings: build_trainer(tiny_policy, tmp_path, rewards=rewards, **settings)


def trained(trainer):
    trainer.train()
    return trainer


def values_under(trainer, texts, tokens=20, **columns):
    """Each reward's values, by the trainer's own method."""
    columns = {"solution": ["4"] * len(texts), **columns}
    rows = [{name: cells[row] for name, cells in columns.items()} for row in range(len(texts))]
    ids = [[WORD] * (tokens - 1) + [END]] * len(texts)
    return trainer._calculate_rewards(rows, ["2 + 2?"] * len(texts), list(texts), ids).T.numpy()


def tidy(completions, **kwargs):
    return [0.1 * row for row in range(len(completions))]


@pytest.mark.parametrize("passes_on", [True, False])
@pytest.mark.parametrize("in_a_mix", [True, False])
def test_a_sampled_judge_that_calls_a_reward_runs_once_and_the_gates_follow_its_log(trainer_of, passes_on, in_a_mix):
    runs, dice = [], random.Random(0)

    def judge(completions, solution, **kwargs):
        accuracy_reward(completions, solution=solution, **kwargs if passes_on else {})
        runs.append([float(dice.random() < 0.5) for _ in completions])
        return runs[-1]

    def one(completions, **kwargs):
        return [1.0] * len(completions)

    gates = [GatedReward(one, judge, name) for name in ("first", "second")]
    rewards = [gates[0].accuracy, accuracy_reward, *gates]
    if in_a_mix:
        rewards = reward_mix("gated", verifier=judge, weights=dict.fromkeys(gates, 1)).reward_funcs
    trainer = trained(trainer_of(rewards, max_steps=1, per_device_train_batch_size=16, max_completion_length=4))
    [verdicts] = runs
    assert 0 < sum(verdicts) < 16
    assert [list(trainer._logs["rewards"][name]) for name in ("judge", "first", "second")] == [verdicts] * 3


def test_a_new_gate_asks_again():
    class Counting(Reward):
        calls = 0

        def evaluate(self, rollouts):
            self.calls += 1
            return [RewardResult(self.calls % 2)]

    judge, batch = Counting(), {"completions": ["4"], "completion_ids": [[WORD] * 99]}
    older = GatedReward(length_reward, judge)
    assert older(**batch) == [1] and GatedReward(length_reward, judge)(**batch) == [0]
    verdicts = iter([[1], [0]])
    function = lambda **_: next(verdicts)  # noqa: E731
    older = GatedReward(length_reward, function)
    assert older(**batch) == [1] and GatedReward(length_reward, function)(**batch) == [0]


@pytest.mark.parametrize("in_a_list", [True, False])
def test_an_array_that_is_changed_in_place_is_a_new_batch(in_a_list):
    gate, passed = GatedReward(length_reward, lambda passed, **_: [each[0] for each in passed]), np.zeros((1, 2))
    batch = {"completions": ["4"], "completion_ids": [[WORD] * 99], "passed": list(passed) if in_a_list else passed}
    assert gate.accuracy(**batch) == [0]
    passed[0, 0] = 1
    assert gate(**batch) == [1]


def test_evaluate_follows_a_part_that_has_changed():
    verdicts = [1]
    gate = GatedReward(length_reward, lambda **_: verdicts)
    rollouts = [Rollout.from_completion("It is 4.", tokens=99)]
    assert gate.evaluate(rollouts)[0].value == 1
    verdicts[0] = 0
    assert gate.evaluate(rollouts)[0].value == 0


@pytest.mark.skipif(Version(version("trl")) < Version("1.7"), reason="It counts a skipped rollout as 0.")
@pytest.mark.parametrize("summed", [False, True])
@pytest.mark.parametrize("added", [{}, {tidy: 1}, {LengthReward(name="mine"): 1}], ids=["alone", "function", "object"])
@pytest.mark.parametrize("name", ["gated", "paper"])
def test_a_rollout_that_the_verifier_skips_gets_no_advantage_and_moves_no_other(trainer_of, name, added, summed):
    mix = reward_mix(name, 8, verifier=lambda **_: [None, 1, 1, 0], weights=added)
    settings = mix.config | {"max_steps": 1} | ({"reward_weights": None} if summed else {})
    logs = trained(trainer_of([mix.summed] if summed else mix.reward_funcs, **settings))._logs
    values = np.array(list(logs["rewards"].values()))
    totals = (settings["reward_weights"] or [1]) @ values[:, 1:]
    expected = (totals - totals.mean()) / (totals.std(ddof=1) + 1e-4 if name == "paper" else 1)
    assert np.isnan(values[:, 0]).all()
    assert list(logs["advantages"]) == pytest.approx([0, *expected], abs=1e-5)


@pytest.mark.parametrize("verifier", [None, lambda solution, **_: [gold and 1 for gold in solution]])
def test_a_problem_with_no_gold_trains_only_if_an_added_reward_grades_it(trainer_of, verifier):
    texts, golds = ["#### 4"] * 8, ["4"] * 4 + [None] * 4
    for weight, is_skipped in [(1, False), (0, True)]:
        mix = reward_mix("gated", 24, verifier=verifier, weights={tidy: weight})
        values = values_under(trainer_of(mix.reward_funcs, **mix.config), texts, solution=golds)
        assert np.isnan(values).all(axis=0).tolist() == [False] * 4 + [is_skipped] * 4
        assert is_skipped or values[-1] == pytest.approx(tidy(texts))


def test_an_accuracy_that_is_only_logged_skips_nothing():
    batch = {"completions": ["So it is 4."], "solution": [None], "completion_ids": [[WORD] * 99], "truncated": [False]}
    assert reward_mix("paper", 256).summed(**batch) == [None]
    assert reward_mix("paper", 256, weights={"accuracy": 0}).summed(**batch)[0] >= 0.25


def test_a_mix_leaves_a_users_reward_as_it_is():
    reward_mix("gated", weights={(own := LengthReward(max_tokens=256, name="mine")): 1})
    assert own(["4"], solution=[None], completion_ids=[[WORD] * 99]) == [1]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({}, None),
        (None, r"scale_rewards='none' \(not 'group'\).*reward_weights\[length_reward\]=0.1 \(not 1.0\)"),
        ({"multi_objective_aggregation": "normalize_then_sum"}, r"'sum_then_normalize' \(not 'normalize_then_sum'\)"),
        ({"max_completion_length": 8}, r"max_completion_length=24 \(not 8\)"),
    ],
)
def test_settings_that_undo_a_mix_are_named_once_before_the_first_update(trainer_of, changes, named):
    mix, steps = reward_mix("gated", 24), []
    trainer = trainer_of(mix.reward_funcs, **{} if changes is None else mix.config | changes)
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        warnings.showwarning = lambda message, *_: steps.append((trainer.state.global_step, str(message)))
        trainer.train()
    found = [(step, message) for step, message in steps if "do not fit" in message]
    assert [step for step, _ in found] == [0] * bool(named)
    assert not named or re.search(named, found[0][1])


def test_a_length_reward_that_a_function_calls_knows_the_limit_or_says_that_it_does_not(trainer_of):
    inner = LengthReward()

    def told(completions, **kwargs):
        return inner(completions, **kwargs)

    def blind(completions, completion_ids, **kwargs):
        return inner(completions, completion_ids=completion_ids)

    trainer = trainer_of([told, GatedReward(told, accuracy_reward)], max_completion_length=2048)
    assert values_under(trainer, ["#### 4"], tokens=2002).ravel() == pytest.approx([0.09] * 2, abs=1e-3)
    with pytest.warns(UserWarning, match="limit is unknown.*max_tokens="):
        assert values_under(trainer_of([blind]), ["#### 4"], tokens=2002) == 1


def test_a_subclass_of_the_length_reward_reads_the_text():
    class Thoughtful(LengthReward):
        def evaluate(self, rollouts):
            return [RewardResult(len(rollout.reasoning) + rollout.tokens) for rollout in rollouts]

    assert Thoughtful()(["<think>abc</think>4"], completion_ids=[[WORD] * 10]) == [13]


@pytest.mark.parametrize("way", ["apart", "summed", "evaluate"])
def test_async_judges_run_together(trainer_of, way):
    barrier = asyncio.Barrier(3)

    def judge(name):
        async def waits_for_the_others(completions, **kwargs):
            await asyncio.wait_for(barrier.wait(), 20)
            return [1.0] * len(completions)

        waits_for_the_others.__name__ = name
        return waits_for_the_others

    added = {judge("style"): 2, GatedReward(judge("steps"), accuracy_reward): 4}
    mix = reward_mix("gated", 256, verifier=judge("right"), weights={"gated_guarded_trace": 0, "length": 0, **added})
    if way == "evaluate":
        assert mix.evaluate([Rollout.from_completion("#### 4", gold=4)])[0].value == 7
    else:
        values = values_under(trainer_of(mix.reward_funcs if way == "apart" else [mix.summed]), ["#### 4"]).ravel()
        assert values @ (mix.config["reward_weights"] if way == "apart" else [1]) == 7


def test_an_async_verifier_may_call_a_reward_with_an_async_judge():
    async def inner(completions, **kwargs):
        return [1.0]

    async def outer(completions, **kwargs):
        return GatedReward(length_reward, inner)(completions, **kwargs)

    assert GatedReward(length_reward, outer)(["4"], completion_ids=[[WORD] * 99]) == [1]


def test_a_step_with_nothing_to_average_leaves_the_logged_means_alone(trainer_of):
    verdicts = iter([[1, 1, 1, None], [0] * 4, [None] * 4, [1] * 4])

    def judge(**kwargs):
        return next(verdicts)

    trainer = trainer_of([reward_mix("gated", 24, verifier=judge).summed], max_steps=4, logging_steps=4)
    logs = trained(trainer).state.log_history[0]
    assert logs["mix_reward/gated_guarded_trace_reward/guarded_trace_reward/arithmetic_factor"] == 1
    assert logs["mix_reward/judge"] == pytest.approx(2 / 3)


def test_the_answer_that_was_read_is_logged_once_beside_the_gold(trainer_of):
    def strict(completions, **kwargs):
        return AccuracyReward(strict=True)(completions, **kwargs)

    def again(completions, **kwargs):
        return accuracy_reward(completions, **kwargs)

    trainer = trainer_of([strict, accuracy_reward, again])
    values_under(trainer, ["She has $1,200.", "\\boxed{4} or maybe 5", "No idea.", "\\boxed{\ud800}"])
    assert trainer._pending_extra_logs["accuracy_reward/answer"] == ["1200", "5, 4", "", "?"]
    assert trainer._pending_extra_logs["accuracy_reward/gold"] == ["4"] * 4


def test_a_rewards_nan_is_none():
    class Unsure(Reward):
        def evaluate(self, rollouts):
            return [RewardResult(value, {"sure": value}) for value in (math.nan, 1.0)]

    logs, batch = {}, {"completions": ["#### 4"] * 2, "solution": [4, 4], "completion_ids": [[WORD] * 99] * 2}
    assert Unsure()(**batch, log_metric=logs.__setitem__) == GatedReward(length_reward, Unsure())(**batch) == [None, 1]
    assert logs["unsure/sure"] == 1
    mix = reward_mix("gated", 256, weights={Unsure(): 1, "gated_guarded_trace": 0})
    assert mix.summed(**batch) == pytest.approx([1.1, 2.1])
