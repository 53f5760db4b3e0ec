"""Figures with their 95% intervals, and the plain sentence on whether a measure tells right answers from wrong."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from .numbers import capitalized, counted
from .ranking import Floats, Ranking

FEWEST = 20  # Problems or groups. From fewer, no conclusion is drawn.
_WIDEST = 0.2  # An interval of an AUROC that holds 0.5 and is wider than this leaves the question open.


class Estimate(NamedTuple):
    value: float
    low: float = math.nan
    high: float = math.nan

    def __format__(self, spec: str) -> str:
        interval = "" if math.isnan(self.low) else f" ({self.low:{spec}} to {self.high:{spec}})"
        return f"{self.value:{spec}}{interval}"


def proportion(hits: int, trials: int) -> Estimate:
    """Return a share with Wilson's interval."""
    if not trials:
        return Estimate(math.nan)
    return Estimate(hits / trials, *map(float, stats.binomtest(hits, trials).proportion_ci(method="wilson")))


def resample(
    statistic: Callable[[Floats], Sequence[float]],
    problems: pd.Series,
    enough: bool,
    resamples: int = 1000,
    seed: int = 0,
) -> list[Estimate]:
    """Return each value with its percentile interval. Whole problems are drawn, as their traces are dependent.

    `statistic` is given how many times each row was drawn. Unless there are `enough` problems, no interval is given.
    """
    codes, distinct = pd.factorize(problems)
    values = statistic(np.ones(len(codes)))
    if not enough:
        return [Estimate(float(value)) for value in values]
    with warnings.catch_warnings(action="ignore", category=stats.DegenerateDataWarning):
        result = stats.bootstrap(
            (np.arange(len(distinct)),),
            lambda drawn: statistic(np.bincount(drawn, minlength=len(distinct))[codes].astype(float)),
            n_resamples=resamples,
            batch=100,
            vectorized=False,
            method="percentile",
            rng=seed,
        )
    # SciPy's own interval is NaN as soon as one resample has no pair.
    lows, highs = np.nanpercentile(result.bootstrap_distribution, [2.5, 97.5], axis=-1)
    return [Estimate(*map(float, each)) for each in zip(values, lows, highs, strict=True)]


def against_length(name: str, rows: pd.DataFrame, resamples: int = 1000, seed: int = 0) -> str:
    """Say whether a measure tells right answers from wrong ones of their group, and whether better than length does.

    `rows` has `value`, `length`, `correct`, `group` and `problem`. Length is taken in its better direction.
    """
    rows = rows.dropna(subset=["value", "correct"])
    rows = rows[rows.groupby("group").correct.transform("nunique") == 2]
    if (count := rows.problem.nunique()) < FEWEST:
        return (
            f"The samples are too few to say whether {name} tells right answers from wrong ones: they have both for "
            f"{counted(count, 'problem')}, and it takes {FEWEST}."
        )
    rankings, right = [Ranking(rows[column], rows.group) for column in ("value", "length")], rows.correct.to_numpy()
    longer_is_right = rankings[1].count(right, 1 - right).auroc > 0.5

    def statistic(draws: Floats) -> Sequence[float]:
        own, length = (ranking.count(right * draws, 1 - right).auroc for ranking in rankings)
        length = length if longer_is_right else 1 - length
        return own, length, own - length

    own, length, lead = resample(statistic, rows.problem, True, resamples, seed)
    if own.low > 0.5:
        finding = f"{name} tells right answers from wrong ones"
    elif own.high < 0.5:
        finding = f"{name} favours wrong answers over right ones"
    elif own.high - own.low > _WIDEST:
        finding = f"The samples are too few to say whether {name} tells right answers from wrong ones"
    else:
        finding = f"{name} does not tell right answers from wrong ones beyond chance"
    compared = "better than" if lead.low > 0 else "worse than" if lead.high < 0 else "not clearly different from"
    return (
        f"{capitalized(finding)}: its AUROC is {own:.2f} on {count:,} problems. That is {compared} choosing the "
        f"{'longer' if longer_is_right else 'shorter'} answer, which gets {length:.2f}."
    )
