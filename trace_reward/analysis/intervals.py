"""Figures with their 95% intervals, and the plain sentence on whether a measure tells right answers from wrong.

The unit is always the problem, since the rollouts of one problem are not independent.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from .numbers import capitalized
from .ranking import Floats, Ranking

FEWEST = 20  # Problems. From fewer, no conclusion is drawn.
_FEWEST_TO_RESAMPLE = 5
_WIDEST = 0.2  # An interval of an AUROC that holds 0.5 and is wider than this leaves the question open.
_Z = float(stats.norm.ppf(0.975))


class Estimate(NamedTuple):
    value: float
    low: float = math.nan
    high: float = math.nan

    @property
    def bounds(self) -> list[float] | None:
        """The interval, or None if there is none or it has no width."""
        return [float(self.low), float(self.high)] if self.high - self.low > 1e-12 else None

    def __format__(self, spec: str) -> str:
        interval = f" ({self.low:{spec}} to {self.high:{spec}})" if self.bounds else ""
        return f"{self.value:{spec}}{interval}"


def mean_interval(mean: float, variance: float, count: int) -> Estimate:
    """Return Student's interval for the mean of `count` values, whose `variance` is their mean squared deviation."""
    margin = stats.t.ppf(0.975, count - 1) * math.sqrt(variance / (count - 1)) if count > 1 else math.nan
    return Estimate(mean, mean - margin, mean + margin)


def share_interval(share: float, variance: float, count: int) -> Estimate:
    """Return Wilson's interval for the mean of values in [0, 1]. If they vary less than 0s and 1s, they count more."""
    mean, variance = _with_extremes(share, variance, count, lowest=0)
    prior = _Z**2 * variance / (count * mean * (1 - mean))  # z squared, over the effective number of problems.
    margin = math.sqrt(prior * share * (1 - share) + prior**2 / 4)
    bounds = (share + prior / 2 + np.array([-margin, margin])) / (1 + prior)
    return Estimate(share, *np.clip(bounds, (0, share), (share, 1)))  # Against rounding.


def difference_interval(mean: float, variance: float, count: int) -> Estimate:
    """Return Bonett and Price's interval for a paired difference of shares, with Student's t in place of z."""
    _, low, high = mean_interval(*_with_extremes(mean, variance, count, lowest=-1), count + 2)
    return Estimate(mean, max(low, -1), min(high, 1))


def _with_extremes(mean: float, variance: float, count: int, lowest: int) -> tuple[float, float]:
    """Return the mean and variance with the values `lowest` and 1 added, since a sample often lacks what is rare."""
    new_mean = (count * mean + lowest + 1) / (count + 2)
    mean_square = (count * (variance + mean**2) + lowest**2 + 1) / (count + 2)
    return new_mean, mean_square - new_mean**2


def proportion(shares: ArrayLike) -> Estimate:
    """Return the mean of one value in [0, 1] for each problem, such as the share of its samples that are right."""
    values = np.asarray(shares, dtype=float)
    return share_interval(float(values.mean()), values.var(), len(values)) if len(values) else Estimate(math.nan)


def paired_intervals(gaps: Floats, of_shares: bool) -> tuple[Estimate, Estimate, Estimate]:
    """Return the mean of differences [seed, problem], with its interval over seeds, over problems, and over both."""
    if not gaps.size:
        return (Estimate(math.nan),) * 3
    seeds, problems = gaps.shape
    mean = float(gaps.mean())
    by_seed = gaps.mean(axis=1)
    by_problem = gaps.mean(axis=0)
    over_problems = (difference_interval if of_shares else mean_interval)(mean, by_problem.var(), problems)
    if seeds == 1:
        return Estimate(mean), over_problems, Estimate(mean)
    # Seeds may agree by luck, but cannot be surer than the noise of their single answers allows.
    squares = ((gaps - by_seed[:, None] - by_problem + mean) ** 2).sum() * seeds / (seeds - 1)
    noise = _Z * math.sqrt(squares + (2 if of_shares else 0)) / gaps.size  # The 2 is `_with_extremes`' -1 and 1.
    margin = max(mean_interval(mean, by_seed.var(), seeds).high - mean, noise)
    # The two margins add as squares. Each holds that noise, which must count only once.
    problem_margins = np.maximum([mean - over_problems.low, over_problems.high - mean], noise)
    below, above = np.sqrt(margin**2 + problem_margins**2 - noise**2)
    return Estimate(mean, mean - margin, mean + margin), over_problems, Estimate(mean, mean - below, mean + above)


def resample(
    statistic: Callable[[Floats], Sequence[float]],
    intervals: Sequence[Callable[[float, float, int], Estimate]],
    problems: pd.Series,
    count: int,
    resamples: int = 1000,
    seed: int = 0,
) -> list[Estimate]:
    """Return each value of `statistic` with its kind of interval, from its variance when problems are drawn again.

    `statistic` is given how many times each row was drawn. `count` is the number of problems on which it rests.
    """
    codes, distinct = pd.factorize(problems)
    values = list(map(float, statistic(np.ones(len(codes)))))
    if count < _FEWEST_TO_RESAMPLE:
        return list(map(Estimate, values))
    rng = np.random.default_rng(seed)
    size = len(distinct)
    draws = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(resamples))
    variances = count * np.nanvar([statistic(drawn[codes].astype(float)) for drawn in draws], axis=0)
    return [kind(value, variance, count) for kind, value, variance in zip(intervals, values, variances, strict=True)]


def against_length(name: str, rows: pd.DataFrame, resamples: int = 1000, seed: int = 0) -> str:
    """Say whether a measure tells right answers from wrong ones of their group, and whether better than length does.

    `rows` has `value`, `length`, `correct`, `group` and `problem`. Length is taken in its better direction.
    """
    rows = rows.dropna(subset=["value", "correct"])
    rows = rows[rows.groupby("group").correct.transform("nunique") == 2]
    if (count := rows.problem.nunique()) < FEWEST:
        return (
            f"There are too few samples to say whether {name} tells right answers from wrong ones. That needs "
            f"{FEWEST} problems with both a right and a wrong answer, and these samples have {count}."
        )
    rankings, right = [Ranking(rows[column], rows.group) for column in ("value", "length")], rows.correct.to_numpy()
    longer_is_right = rankings[1].count(right, 1 - right).auroc > 0.5

    def statistic(draws: Floats) -> Sequence[float]:
        own, length = (ranking.count(right * draws, 1 - right).auroc for ranking in rankings)
        length = length if longer_is_right else 1 - length
        return own, length, own - length

    intervals = share_interval, share_interval, difference_interval
    own, length, lead = resample(statistic, intervals, rows.problem, count, resamples, seed)
    if own.low > 0.5:
        finding = f"{name} tells right answers from wrong ones"
    elif own.high < 0.5:
        finding = f"{name} favours wrong answers over right ones"
    elif own.high - own.low > _WIDEST:
        finding = f"There are too few samples to say whether {name} tells right answers from wrong ones"
    else:
        finding = f"{name} does not tell right answers from wrong ones clearly better than chance"
    compared = "better than" if lead.low > 0 else "worse than" if lead.high < 0 else "not clearly different from"
    return (
        f"{capitalized(finding)}: its AUROC is {own:.2f} on {count:,} problems. That is {compared} always picking "
        f"the {'longer' if longer_is_right else 'shorter'} answer, which has an AUROC of {length:.2f}."
    )
