"""Each interval and verdict against simulated data whose truth is known. `pytest -s` prints the figures."""

import os
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from trace_reward.analysis.audit.preferences import preferences, shaping_share
from trace_reward.analysis.intervals import against_length, paired_intervals, proportion

TRIALS = int(os.environ.get("TRIALS", "200"))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_95_percent(successes):
    """Fail where the successes are fewer than chance can explain."""
    hits = list(map(bool, successes))
    print(f"{np.mean(hits):.1%} of {len(hits):,}")
    assert stats.binomtest(sum(hits), len(hits), 0.95, alternative="less").pvalue > 0.005


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def printed_intervals(sentence):
    return [(float(low), float(high)) for low, high in re.findall(r"\((\S+?)%? to (\S+?)%?\)", sentence)]


@pytest.mark.parametrize(("right", "problems"), [(0, 7), (8, 10), (3, 200)])
def test_with_one_sample_a_problem_a_share_has_wilsons_interval(right, problems):
    wilson = stats.binomtest(right, problems).proportion_ci(method="wilson")
    assert proportion(np.arange(problems) < right).bounds == pytest.approx(list(wilson))


@pytest.mark.parametrize(
    ("problems", "samples", "shape"), [(50, 1, (1, 19)), (30, 16, (0.05, 1)), (20, 25, (0.3, 0.3)), (200, 8, (1, 1))]
)
def test_a_share_over_problems_of_unequal_difficulty(rng, problems, samples, shape):
    shares = rng.binomial(samples, rng.beta(*shape, (5 * TRIALS, problems))) / samples
    assert_95_percent(covers(proportion(own), shape[0] / sum(shape)) for own in shares)


@pytest.mark.parametrize(
    ("problems", "gained", "lost"), [(30, 0.05, 0), (100, 0.03, 0), (200, 0.02, 0.002), (500, 0.01, 0), (200, 0.2, 0.1)]
)
def test_a_paired_difference_in_which_few_answers_change(rng, problems, gained, lost):
    gaps = rng.choice([1.0, -1.0, 0.0], (5 * TRIALS, 1, problems), p=[gained, lost, 1 - gained - lost])
    assert_95_percent(covers(paired_intervals(own, of_shares=True)[1], gained - lost) for own in gaps)


@pytest.mark.parametrize(
    ("seeds", "problems", "seed_spread", "problem_spread"),
    [(2, 200, 0.03, 0.1), (3, 200, 0, 0), (8, 200, 0.06, 0.3), (20, 100, 0.1, 0.3)],
)
def test_equal_arms_are_seldom_told_apart_though_seeds_and_problems_both_vary(
    rng, seeds, problems, seed_spread, problem_spread
):
    def gaps():
        chance = 0.5 + rng.normal(0, seed_spread, (seeds, 1)) + problem_spread * rng.choice([-1, 1], problems)
        return 1.0 * (rng.random(chance.shape) < chance) - (rng.random(chance.shape) < 0.5)

    assert_95_percent(covers(paired_intervals(gaps(), of_shares=True)[2], 0) for _ in range(5 * TRIALS))


def test_a_real_gain_is_still_shown(rng):
    gaps = rng.choice([1.0, -1.0, 0.0], (TRIALS, 5, 200), p=[0.12, 0.05, 0.83])
    assert np.mean([paired_intervals(own, of_shares=True)[2].low > 0 for own in gaps]) > 0.85


def scored_groups(rng, size, gap, spread):
    """Return 20 problems. A right answer measures `gap` higher on average, and problems differ in that by `spread`."""
    right = np.arange(size) < rng.integers(1, size, (20, 1))
    values = rng.normal(size=right.shape) + right * rng.normal(gap, spread, (20, 1))
    problems = np.repeat(range(20), size)
    columns = {"value": values.ravel(), "length": rng.random(right.size), "correct": 1.0 * right.ravel()}
    return pd.DataFrame(columns | {"group": problems, "problem": problems})


@pytest.mark.parametrize(("size", "gap", "spread"), [(8, 0, 1), (8, 1, 0.5), (2, 2.5, 0)])
def test_an_auroc_on_the_fewest_problems(rng, size, gap, spread):
    truth = stats.norm.cdf(gap / np.sqrt(2 + spread**2))
    said = (against_length("it", scored_groups(rng, size, gap, spread), 100) for _ in range(TRIALS // 4))
    assert_95_percent(low <= round(truth, 2) <= high for (low, high), _ in map(printed_intervals, said))


def test_noise_is_seldom_said_to_tell_answers_apart_or_to_differ_from_length(rng):
    said = [against_length("it", scored_groups(rng, 8, 0, 0), 100) for _ in range(TRIALS // 4)]
    assert_95_percent(not sentence.startswith(("It tells", "It favours")) for sentence in said)
    assert_95_percent("not clearly different" in sentence for sentence in said)


@pytest.mark.parametrize(
    ("wins", "tells", "against"),
    [
        (24, "It tells", "That is better than"),
        (18, "It tells", "not clearly different"),
        (15, "too few", "not clearly different"),
        (9, "too few", "not clearly different"),
        (0, "It favours wrong", "worse than"),
    ],
)
def test_a_verdict_follows_the_bound_and_not_the_estimate(wins, tells, against):
    rows = [
        {"value": right == (n < wins), "length": right == n % 2, "correct": right, "group": n, "problem": n}
        for n in range(24)
        for right in (0, 1)
    ]
    said = against_length("it", pd.DataFrame(rows))
    assert tells in said and against in said


def test_a_preference_that_differs_by_problem_is_seldom_taken_for_the_mixs(rng):
    def said():
        problems = np.repeat(range(20), 25)
        gaps = pd.DataFrame({"length": np.sign(rng.normal(size=20)[problems] + rng.normal(size=500))}, problems)
        return next(preferences(gaps, pd.Series()))

    assert_95_percent("no clear preference" in said() for _ in range(2 * TRIALS))


def test_the_shapings_share_of_the_advantage(rng):
    def rollouts(problems):
        credit = 1.0 * (rng.random((problems, 8)) < rng.beta(1, 1, (problems, 1)))
        shaping = credit * rng.beta(2, 2, credit.shape)
        parts = [(part - part.mean(axis=1, keepdims=True)).ravel() for part in (shaping, shaping + credit)]
        groups = np.repeat(range(problems), 8)
        return pd.DataFrame({"group": groups, "problem": groups, "credit": credit.ravel()}), *map(pd.Series, parts)

    truths = map(float, re.findall(r"(\S+)% \(", shaping_share(*rollouts(2000))))
    found = [printed_intervals(shaping_share(*rollouts(30))) for _ in range(TRIALS // 4)]
    for truth, intervals in zip(truths, zip(*found, strict=True), strict=True):
        assert_95_percent(low <= truth <= high for low, high in intervals)
