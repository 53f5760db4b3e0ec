"""Follow a logged run over its steps, compare its start with its end, and say what drifted."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...files import fields
from ...files.traces import Trace
from ...grading import batch_budget
from ...trouble.advice import advice
from ...trouble.groups import favours_wrong
from ...trouble.signs import ACCURACY, FINAL_SIGMAS, GUARDS, LABELS, Winners, signs_of_gaming, signs_of_stalling
from ...trouble.trends import PARTS, Measure, Trend, differ, matters
from .measures import SHARES, Ratio

_POINTS = 50  # Of a curve, at most.
_FEWEST_SENTENCES = 50  # Among fewer, one label can take over by chance.
_SUBJECTS = {
    GUARDS: "penalty that the guard {} would apply",
    LABELS: "share of sentences with {}",
    SHARES: "share of advantage from {}",
}


@dataclass(frozen=True)
class Curve(Trend):
    """A trend, with the measure's value at each of the timeline's steps."""

    values: list[float]

    def __str__(self) -> str:
        subject = _SUBJECTS.get(self.family, "reward {}" if self.unit == "reward" else "{}").format(self.name)
        return f"The {subject} {self.drift} {self.span}."


@dataclass(frozen=True)
class Timeline:
    """A run over its steps.

    Attributes:
        steps: The last step behind each point of the curves.
        early, late: The first and last step of the two parts that are compared.
        groups: How many groups the smaller of those parts has.
        warnings: The signs of trouble, in words.
        changes: The other drifts, in words.
        advice: What to try if the reward is being gamed; else empty.
    """

    steps: list[float]
    early: tuple[float, float]
    late: tuple[float, float]
    groups: int
    curves: list[Curve]
    warnings: list[str]
    changes: list[str]
    advice: str

    @property
    def verdict(self) -> str:
        """One sentence on the run's health."""
        compared = f"{_span(self.early)} against {_span(self.late)}"
        if self.warnings:
            return f"The run shows signs of trouble ({compared})."
        if self.groups < 5:
            return f"The run is too short to tell much ({compared}, as few as {self.groups} groups)."
        return f"No sign of trouble{'' if self.changes else ', and nothing drifted'} ({compared})."


def latest_steps(traces: Iterable[Trace], count: int) -> list[Trace]:
    """Return the traces of the `count` highest steps."""
    cure = "--last needs each rollout's step."
    steps = [(fields.number(trace.row, trace.row.column("step", cure=cure)), trace) for trace in traces]
    if blank := next((trace.row for step, trace in steps if np.isnan(step)), None):
        raise ValueError(f"{blank.place} has no step. {cure}")
    kept = set(sorted({step for step, _ in steps})[-count:])
    return [trace for step, trace in steps if step in kept]


def logged_steps(table: pd.DataFrame) -> pd.Series | None:
    """Return each rollout's step; None unless the steps are numbers, and at least two."""
    steps = pd.to_numeric(table.batch, errors="coerce")
    return steps if np.isfinite(steps).all() and steps.nunique() > 1 else None


def follow(table: pd.DataFrame, measures: Mapping[Measure, Ratio], trained: Collection[str], advise: bool) -> Timeline:
    """Draw each measure's curve, and look for the signs of trouble.

    Args:
        table: The rollouts, with `step`, `group`, `advantage`, `correct` and `rollout`.
        trained: The names of the rewards that have a weight.
        advise: Whether enough is known of those rewards to advise on them.
    """
    distinct = np.unique(table.step)
    ends = [chunk[-1] for chunk in np.array_split(distinct, min(_POINTS, len(distinct)))]
    points = pd.Series(np.searchsorted(ends, table.step), table.index)
    size = max(1, len(distinct) // PARTS)
    early, late = table.step <= distinct[size - 1], table.step >= distinct[-size]

    def curve(measure: Measure, ratio: Ratio) -> Curve:
        before, after = ratio.by(late.astype(int) - early.astype(int))[[-1, 1]]
        # A group's rollouts share their problem, so the groups are what is independent.
        first, last = (list(ratio.by(table.group[part]).dropna()) for part in (early, late))
        drifted = matters(measure, before, after) and differ(first, last, FINAL_SIGMAS)
        return Curve(*measure, before, after, drifted, list(ratio.by(points)))

    curves = [curve(*entry) for entry in measures.items()]
    misled = [favours_wrong(list(own.advantage), list(own.correct)) for _, own in table[late].groupby("group")]
    judged = [c for c in curves if c.family != LABELS or measures[c.measure].bases[late].sum() >= _FEWEST_SENTENCES]
    gaming = signs_of_gaming(judged, trained, [flag for flag in misled if not np.isnan(flag)])
    if any("consensus" in name for name in trained):
        gaming += _winners(table).takeover()
    warnings = gaming + signs_of_stalling(curves)
    return Timeline(
        steps=[float(step) for step in ends],
        early=(float(distinct[0]), float(distinct[size - 1])),
        late=(float(distinct[-size]), float(distinct[-1])),
        groups=min(table.group[early].nunique(), table.group[late].nunique()),
        curves=curves,
        warnings=warnings,
        changes=[str(curve) for curve in curves if curve.drifted and not any(curve.span in w for w in warnings)],
        advice=advice(trained, ACCURACY in measures) if gaming and advise else "",
    )


def _winners(table: pd.DataFrame) -> Winners:
    """Take the answer of each group's rollout with the highest advantage, in the order of the steps."""
    leaders, winners = table.loc[table.groupby("group").advantage.idxmax()].sort_values("step"), Winners()
    for rollout in leaders.rollout:
        with batch_budget():
            winners.extend([(rollout.question, rollout.reading.answer)])
    return winners


def _span(steps: tuple[float, float]) -> str:
    first, last = (f"{step:.10g}" for step in steps)
    return f"step {first}" if first == last else f"steps {first} to {last}"
