"""Follow a logged run over its steps, compare its start with its end, and say what drifted."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...trouble.advice import advice
from ...trouble.batch import Batch
from ...trouble.monitor import Monitor
from ...trouble.signs import ACCURACY, FINAL_SIGMAS, GUARDS, LABELS, signs_of_gaming, signs_of_stalling
from ...trouble.trends import PARTS, Measure, Trend, differ, matters
from .measures import SHARES, Ratio

_POINTS = 50  # Of a curve, at most.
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


def follow(
    table: pd.DataFrame,
    measures: Mapping[Measure, Ratio],
    monitor: Monitor,
    batches: Iterable[tuple[float, Batch]],
    alarms: Sequence[float],
    since: float,
) -> Timeline:
    """Draw each measure's curve, and replay the run's batches through the watch's `monitor`.

    Only the steps from `since` on are judged, but against the whole run.

    Args:
        table: The rollouts, with `step` and `group`.
        alarms: The steps at which the live watch logged its alarm. It also saw the batches that were not logged.
    """
    distinct = np.unique(table.step)
    ends = [chunk[-1] for chunk in np.array_split(distinct, min(_POINTS, len(distinct)))]
    points = pd.Series(np.searchsorted(ends, table.step), table.index)
    size = max(1, len(distinct) // PARTS)
    first_late = max(distinct[-size], since)
    early, late = table.step <= distinct[size - 1], table.step >= first_late

    def curve(measure: Measure, ratio: Ratio) -> Curve:
        before, after = ratio.by(late.astype(int) - early.astype(int))[[-1, 1]]
        # A group's rollouts share their problem, so the groups are what is independent.
        first, last = (list(ratio.by(table.group[part]).dropna()) for part in (early, late))
        drifted = matters(measure, before, after) and differ(first, last, FINAL_SIGMAS)
        return Curve(*measure, before, after, drifted, list(ratio.by(points)))

    curves = [curve(*entry) for entry in measures.items()]
    held = {step: signs for step, signs in monitor.replay(batches).items() if step >= since}
    gaming = signs_of_gaming(curves, monitor.trained)
    for kind, sign in {kind: sign for signs in held.values() for kind, sign in signs.items()}.items():
        steps = [step for step, signs in held.items() if kind in signs]
        gaming[kind] = f"{gaming.get(kind, sign)} The watch's alarm is up at {_span((steps[0], steps[-1]))}."
    if not held and (logged := [step for step in alarms if step >= since]):
        gaming["logged"] = f"RewardWatch logged its alarm at {_span((logged[0], logged[-1]))}."
    warnings = [*gaming.values(), *signs_of_stalling(curves)]
    return Timeline(
        steps=[float(step) for step in ends],
        early=(float(distinct[0]), float(distinct[size - 1])),
        late=(float(first_late), float(distinct[-1])),
        groups=min(table.group[early].nunique(), table.group[late].nunique()),
        curves=curves,
        warnings=warnings,
        changes=[str(curve) for curve in curves if curve.drifted and not any(curve.span in w for w in warnings)],
        advice=advice(monitor.trained.values(), ACCURACY in measures) if gaming else "",
    )


def _span(steps: tuple[float, float]) -> str:
    first, last = (f"{step:.10g}" for step in steps)
    return f"step {first}" if first == last else f"steps {first} to {last}"
