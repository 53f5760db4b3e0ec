"""Follow a run over its steps, set its start against its end, and say what drifted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from ..numbers import figure
from .measures import ACCURACY, CUT_OFF, GUARDS, LABELS, REWARDS, ROLLOUTS, SHARES, TIED, Measure

_POINTS = 50  # Of a curve, at most.
_PARTS = 3  # The first and the last of so many parts of the steps are compared.
# A run has some thirty measures, so chance must be rare in each, and a change must be large enough to matter.
_CHANCE = 0.002
_LEAST_CHANGE = 0.05
_LEAST_CHANGE_OF_LENGTH = 0.15  # Relative.
_COLLAPSE = 0.5  # Of the length at the start.
# Late levels that are signs of trouble, with or without a drift.
_MOST, _NEARLY_ALL = 0.5, 0.8
_SUBJECTS = {
    REWARDS: "the reward {}",
    ROLLOUTS: "the {}",
    GUARDS: "what the guard {} would take",
    LABELS: "the share of sentences with {}",
    SHARES: "the share of advantage from {}",
}
_FORMATS = {"share": "z.0%", "count": ",.0f", "reward": "z.2f"}


@dataclass(frozen=True)
class Curve:
    """One measure at each of the timeline's steps, and early and late. It `drifted` if these differ beyond chance."""

    family: str
    name: str
    unit: str
    values: list[float]
    early: float
    late: float
    drifted: bool

    @property
    def rose(self) -> bool:
        return self.drifted and self.late > self.early

    @property
    def fell(self) -> bool:
        return self.drifted and self.late < self.early

    @property
    def drift(self) -> str:
        """`rose`, `fell`, or nothing."""
        return "rose" if self.rose else "fell" if self.fell else ""

    def format(self, value: float) -> str:
        """Write a value in this curve's unit."""
        return figure(value, _FORMATS[self.unit])

    @property
    def is_accuracy(self) -> bool:
        return (self.family, self.name) == (REWARDS, ACCURACY)

    def __str__(self) -> str:
        subject = self.name if self.is_accuracy else _SUBJECTS[self.family].format(self.name)
        early, late = self.format(self.early), self.format(self.late)
        state = f"{self.drift} from {early} to {late}" if self.drifted else f"is {late} at the end"
        return f"{subject[0].upper()}{subject[1:]} {state}"


@dataclass(frozen=True)
class Timeline:
    """A run over its steps.

    Attributes:
        steps: The last step behind each point of the curves.
        early, late: The first and last step of the two parts that are compared.
        groups: How many groups the smaller of those parts has.
        warnings: In words, the drifts and late levels that are signs of trouble.
        changes: In words, the other drifts.
    """

    steps: list[float]
    early: tuple[float, float]
    late: tuple[float, float]
    groups: int
    curves: list[Curve]
    warnings: list[str]
    changes: list[str]

    @property
    def verdict(self) -> str:
        """One sentence on the run's health."""
        compared = f"{_span(self.early)} against {_span(self.late)}"
        if self.warnings:
            return f"The run shows signs of trouble ({compared})."
        if self.groups < 5:
            return f"The run is too short to tell much ({compared}, as few as {self.groups} groups)."
        return f"No sign of trouble{'' if self.changes else ', and nothing drifted'} ({compared})."


def logged_steps(table: pd.DataFrame) -> pd.Series | None:
    """Return each rollout's step; None unless the steps are numbers, and at least two."""
    steps = pd.to_numeric(table.batch, errors="coerce")
    return steps if np.isfinite(steps).all() and steps.nunique() > 1 else None


def follow(measures: Sequence[Measure], steps: pd.Series, groups: pd.Series) -> Timeline:
    """Draw each measure's curve, and test its start against its end."""
    distinct = np.unique(steps)
    ends = [chunk[-1] for chunk in np.array_split(distinct, min(_POINTS, len(distinct)))]
    points = pd.Series(np.searchsorted(ends, steps), steps.index)
    size = max(1, len(distinct) // _PARTS)
    early, late = steps <= distinct[size - 1], steps >= distinct[-size]

    def curve(measure: Measure) -> Curve:
        values = _ratios(measure, points)
        before, after = _ratios(measure, late.astype(int) - early.astype(int))[[-1, 1]]
        by_group = [_ratios(measure, groups[part]).dropna() for part in (early, late)]
        least = _LEAST_CHANGE_OF_LENGTH * before if measure.unit == "count" else _LEAST_CHANGE
        drifted = abs(after - before) >= least and _differ(*by_group)
        return Curve(measure.family, measure.name, measure.unit, list(values), before, after, bool(drifted))

    curves = list(map(curve, measures))
    concerns = [(curve, _concern(curve, curves)) for curve in curves]
    return Timeline(
        steps=[float(step) for step in ends],
        early=(float(distinct[0]), float(distinct[size - 1])),
        late=(float(distinct[-size]), float(distinct[-1])),
        groups=min(groups[early].nunique(), groups[late].nunique()),
        curves=curves,
        warnings=[f"{curve}{concern}." for curve, concern in concerns if concern is not None],
        changes=[f"{curve}." for curve, concern in concerns if concern is None and curve.drifted],
    )


def _ratios(measure: Measure, keys: pd.Series) -> pd.Series:
    """Return the measure's value for each key. Rollouts without a key are left out."""
    bases = measure.bases.groupby(keys).sum()
    return measure.amounts.groupby(keys).sum() / bases.where(bases > 0)


def _differ(first: pd.Series, second: pd.Series) -> bool:
    """Apply Welch's test to the groups' values: the rollouts of one group share a problem, and are not independent."""
    if min(len(first), len(second)) < 2:
        return False
    summaries = [(side.mean(), max(side.std(), 1e-9), len(side)) for side in (first, second)]
    if all(deviation == 1e-9 for _, deviation, _ in summaries):
        # With no spread to go by, count how rarely chance would sort the groups so cleanly.
        return 2 / math.comb(len(first) + len(second), len(first)) < _CHANCE
    return stats.ttest_ind_from_stats(*summaries[0], *summaries[1], equal_var=False).pvalue < _CHANCE


def _concern(curve: Curve, curves: Sequence[Curve]) -> str | None:
    """Return how the sentence on a curve goes on if it is a sign of trouble, and else None."""
    if curve.is_accuracy:
        return "" if curve.fell else None
    if curve.family == REWARDS:
        gamed = curve.rose and any(other.is_accuracy and other.fell for other in curves)
        return " while accuracy fell: the policy may be gaming it" if gamed else None
    if curve.family == GUARDS:
        return "" if curve.rose or curve.late > _MOST else None
    if curve.family == LABELS:
        return ": one kind of sentence has taken over" if curve.late > _NEARLY_ALL and not curve.fell else None
    if curve.unit == "count" and curve.fell and curve.late < _COLLAPSE * curve.early:
        return ": the reasoning is collapsing"
    if curve.name == CUT_OFF and (curve.rose or curve.late > _MOST):
        return ": raise max_completion_length, or pay for a shorter length"
    if curve.name == TIED and curve.late > _NEARLY_ALL:
        return ": little is left to learn from"
    return None


def _span(steps: tuple[float, float]) -> str:
    first, last = (f"{step:.10g}" for step in steps)
    return f"step {first}" if first == last else f"steps {first} to {last}"
