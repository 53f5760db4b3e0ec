"""The signs of gaming, on simulated runs."""

import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from trace_reward.monitoring.advice import advice
from trace_reward.monitoring.logged_step import LoggedStep
from trace_reward.monitoring.monitor import Monitor
from trace_reward.monitoring.signs import ACCURACY, LIVE_SIGMAS
from trace_reward.monitoring.trends import Series, differ
from trace_reward.rewards.mixes import MIXES

WORK = "There are 4 bags. Each holds 6 apples. We multiply them. So there are 24 apples. The answer is {}."
TRAINED = ({"right": "accuracy", "shape": "trace"}, "right")
BLIND = ({"shape": "consensus"}, None)


def batch(rng, accuracy=0.5, text=WORK, shape=0.5, follows="right", answer=None):
    """Return 16 groups of 4, whose problems differ in difficulty. The advantage follows one column."""
    chances = [rng.betavariate(4 * accuracy, 4 * (1 - accuracy)) for _ in range(16)]
    columns = {
        "right": [float(rng.random() < chance) for chance in chances for _ in range(4)],
        "shape": [shape + rng.uniform(-0.1, 0.1) for _ in range(64)],
    }
    values = np.reshape(columns[follows], (16, 4))
    prompts = [f"Problem {number}?" for number in rng.sample(range(10**6), 16) for _ in range(4)]
    completions = [text.format(answer or rng.randrange(1000)) for _ in range(64)]
    return LoggedStep(prompts, completions, list((values - values.mean(1, keepdims=True)).flat), columns, [4] * 16)


def messages(mix, steps):
    """Return the messages by step. The monitor passes through JSON at every step, as it does in a checkpoint."""
    rng, monitor, found = random.Random(0), Monitor(*mix), {}
    for step, changes in enumerate(steps, start=1):
        monitor = Monitor(*mix, json.loads(json.dumps(monitor.state())))
        if message := monitor.update(batch(rng, **changes)):
            found[step] = message
    return found


@pytest.mark.parametrize(
    ("mix", "later", "sign"),
    [
        (TRAINED, {"accuracy": 0.1, "shape": 0.9}, "while shape rose"),
        (TRAINED, {"follows": "shape"}, "Wrong answers get a higher reward"),
        (TRAINED, {"text": "So it is {}."}, "collapsed: the reasoning's length"),
        (TRAINED, {"text": "So it is true. " * 7}, "of the sentences are repeated"),
        (BLIND, {"text": WORK[:40] + WORK[-18:], "shape": 0.9}, "Accuracy is not logged"),
        (BLIND, {"answer": 7}, "One answer, '7', won the vote"),
    ],
)
def test_each_sign_gives_one_message_soon_after_it_begins(mix, later, sign):
    [(step, message)] = messages(mix, [{}] * 10 + [later] * 15).items()
    assert 10 < step <= 16 and sign in message and message.count("Completion: ") == 3


def test_a_run_that_improves_and_gets_somewhat_shorter_raises_no_alarm():
    assert not messages(TRAINED, [{}] * 10 + [{"accuracy": 0.7, "shape": 0.9, "text": WORK[:40] + WORK[-18:]}] * 15)


def test_losing_what_was_learnt_counts_though_accuracy_stays_above_its_start():
    [(step, message)] = messages(TRAINED, [{"accuracy": a} for a in [0.3] * 16 + [0.8] * 32 + [0.4] * 16]).items()
    assert step > 48 and "Accuracy fell from 79%" in message


def test_a_thousand_steps_of_noise_do_not_look_like_a_fall():
    for run in np.random.default_rng(0).beta(0.3, 0.3, (5, 1000, 16)):
        series = Series(256)
        for values in run.tolist():
            series.extend(values)
            trend = series.trend(ACCURACY, 16, LIVE_SIGMAS, against_best=True)
            assert trend is None or trend.drift != "fell"
        assert len(series.first + series.latest + series.best + series.passed) < 4 * 256


@given(st.integers(0, 10**6), st.integers(4, 60), st.floats(0, 2))
def test_the_deviate_is_that_of_scipys_welch_test(seed, size, gap):
    rng = np.random.default_rng(seed)
    first, second = list(rng.normal(0, 1, size)), list(rng.normal(gap, 2, 2 * size))
    exact = stats.norm.isf(stats.ttest_ind(first, second, equal_var=False).pvalue / 2)
    assert differ(first, second, 0.97 * exact) and not differ(first, second, 1.03 * exact)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.text(), st.none() | st.floats(width=32)), min_size=2, max_size=2))
def test_no_text_or_reward_makes_the_monitor_raise(rows):
    texts, values = (list(column) * 40 for column in zip(*rows, strict=True))
    monitor = Monitor({"shape": "consensus"}, "right")
    message = monitor.update(
        LoggedStep(texts, texts, [1.0, -1.0] * 40, {"shape": values, "right": [0, 1] * 40}, [2] * 40)
    )
    assert "than right ones in 40 of the last 40" in message and "\x1b" not in message
    json.dumps(monitor.state(), allow_nan=False)


@pytest.mark.parametrize(
    ("trained", "has_accuracy", "cures"),
    [
        (MIXES["paper"].weights, True, {"guarded_trace_reward", "GatedReward"}),
        (MIXES["gated"].weights, True, {"marked right"}),
        (MIXES["no_gold"].weights, False, {"--golds"}),
        (["consensus"], False, {"no_gold", "--golds"}),
        (["trace"], True, {"guarded_trace_reward", "accuracy too"}),
        (["gated_guarded_trace"], None, {"marked right"}),
    ],
)
def test_the_advice_names_only_what_the_mix_lacks(trained, has_accuracy, cures):
    known = ("guarded_trace_reward", "GatedReward", "marked right", "--golds", "no_gold", "accuracy too")
    assert {hint for hint in known if hint in advice(trained, has_accuracy)} == cures


def ties_of(chances, size=4, groups=2):
    """Return the alarms and notices of a run with these chances of a right answer. Length breaks every tie."""
    rng, monitor, alarms, notices = np.random.default_rng(0), Monitor(*TRAINED), [], []
    for chance in chances:
        monitor = Monitor(*TRAINED, json.loads(json.dumps(monitor.state())))
        right = list(1.0 * (rng.random(size * groups) < chance))
        texts, advantages = [WORK] * len(right), list(np.array(right) + rng.normal(0, 0.01, len(right)))
        alarms += filter(
            None, [monitor.update(LoggedStep(texts, texts, advantages, {"right": right}, [size] * groups))]
        )
        notices += filter(None, [monitor.notice])
    return alarms, notices


def test_a_run_with_no_right_answer_raises_the_alarm_and_is_not_called_gaming():
    [alarm], notices = ties_of([0] * 30, groups=1)
    assert "gets no answer right" in alarm and "all wrong in 24 of the last 24" in alarm
    assert "gaming" not in alarm and not notices


@pytest.mark.parametrize(("chances", "said"), [([1] * 30, "all right in 32 of"), ([0.5] + [0] * 29, "all wrong in 3")])
def test_ties_are_told_once_and_raise_no_alarm(chances, said):
    alarms, [notice] = ties_of(chances)
    assert said in notice and not alarms


def test_ties_do_not_hide_a_later_alarm():
    [alarm], [_] = ties_of([1] * 30 + [0.3] * 30)
    assert "Accuracy fell" in alarm


@pytest.mark.parametrize("chance", [0.1, 0.5, 0.9])
def test_a_third_of_the_groups_is_enough_to_learn_from(chance):
    assert ties_of([chance] * 100) == ([], [])
