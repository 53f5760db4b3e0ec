"""Follow a logged run over its steps, compare its start with its end, and say what drifted."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...monitoring.advice import advice
from ...monitoring.logged_step import LoggedStep
from ...monitoring.monitor import MOST_GROUPS, Monitor
from ...monitoring.signs import ACCURACY, FINAL_SIGMAS, TIES, TOO_HARD, signs_of_cut_offs, signs_of_gaming
from ...monitoring.trends import PARTS, Measure, Trend, compare
from ..numbers import counted

_POINTS = 50  # Of a curve, at most.
_FEWEST_GROUPS = 5
_LUCK = 0.05  # The accuracy that a policy may reach even against wrong golds.


@dataclass(frozen=True)
class Curve(Trend):
    """A trend, with the measure's value at each of the timeline's steps."""

    values: list[float]


@dataclass(frozen=True)
class Timeline:
    """A run over its steps.

    Attributes:
        steps: The last step behind each point of the curves.
        early, late: The first and last step of the two parts that are compared.
        verdict: The run's health, in words.
        warnings: The signs of trouble, in words.
        advice: What to try if the reward is being gamed; else empty.
    """

    steps: list[float]
    early: tuple[float, float]
    late: tuple[float, float]
    verdict: str
    curves: list[Curve]
    warnings: list[str]
    advice: str


def follow(
    table: pd.DataFrame,
    measures: Mapping[Measure, pd.Series],
    monitor: Monitor,
    batches: Iterable[tuple[float, LoggedStep]],
    alarms: Sequence[float],
    since: float,
    faults: Sequence[str],
) -> Timeline:
    """Draw each measure's curve, and replay the run's batches through the watch's `monitor`.

    Only the steps from `since` on are judged, but against the whole run.

    Args:
        table: The rollouts, with `step`, `group` and `credit`.
        alarms: The steps at which the live watch logged its alarm. It also saw the batches that were not logged.
        faults: The signs of trouble that are known already.
    """
    distinct = np.unique(table.step)
    ends = [chunk[-1] for chunk in np.array_split(distinct, min(_POINTS, len(distinct)))]
    points = pd.Series(np.searchsorted(ends, table.step), table.index)
    size = max(1, len(distinct) // PARTS)
    # A few steps hold too few groups to compare, so the late part is never shorter than the watch's window.
    window = table.step[table.group > table.group.max() - MOST_GROUPS].min()
    first, last = (distinct[0], distinct[size - 1]), (max(distinct[-size], min(since, window)), distinct[-1])
    early, late = table.step.between(*first), table.step.between(*last)

    def curve(measure: Measure, values: pd.Series) -> Curve:
        # A group's rollouts share their problem, so the groups are what is independent.
        before, after = (list(values[part].groupby(table.group).mean().dropna()) for part in (early, late))
        return Curve(**vars(compare(measure, before, after, FINAL_SIGMAS)), values=list(values.groupby(points).mean()))

    curves = [curve(*entry) for entry in measures.items()]
    held = {step: signs for step, signs in monitor.replay(batches).items() if step >= since}
    found = signs_of_gaming(curves, monitor.trained)
    if ties := monitor.ties(sigmas=0):  # This says what the run had to learn from, which is no matter of chance.
        found[TIES] = ties
    accuracy = table.credit[table.step >= since].mean()
    if accuracy < _LUCK and not any(each.measure == ACCURACY and each.drift == "rose" for each in curves):
        found.setdefault(TIES, f"Only {accuracy:.1%} of the answers are right, and that is not rising. {TOO_HARD}")
    for kind, sign in {kind: sign for signs in held.values() for kind, sign in signs.items()}.items():
        steps = [step for step, signs in held.items() if kind in signs]
        found[kind] = f"{found.get(kind, sign)} This raises RewardWatch's alarm at {_span((steps[0], steps[-1]))}."
    if not held and (logged := [step for step in alarms if step >= since]):
        found["logged"] = f"RewardWatch logged its alarm at {_span((logged[0], logged[-1]))}."
    warnings = [*found.values(), *faults, *signs_of_cut_offs(curves)]
    groups = min(table.group[part].nunique() for part in (early, late))
    if warnings:
        verdict = "The run shows signs of trouble."
    elif groups < _FEWEST_GROUPS:
        verdict = f"The run is too short to judge: its start or its end has only {counted(groups, 'group')}."
    elif ACCURACY not in measures:
        verdict = "No sign of trouble, but the log does not say which answers are right, so accuracy was not checked."
    else:
        verdict = "No sign of trouble."
    verdict += f" The start ({_span(first)}) is compared with the end ({_span(last)})."
    hint = advice(monitor.trained.values(), ACCURACY in measures) if found.keys() - {TIES} else ""
    return Timeline(ends, first, last, verdict, curves, warnings, hint)


def _span(steps: tuple[float, float]) -> str:
    first, last = (f"{step:.10g}" for step in steps)
    return f"step {first}" if first == last else f"steps {first} to {last}"
