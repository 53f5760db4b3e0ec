"""Write an audit as an HTML page, with a small plot for each measure."""

import math
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from ...files.records import Record
from ..pages import write_page
from .measures import CAPTIONS
from .report import heading, provenance, tables
from .timeline import Curve, Timeline

_LEFT, _RIGHT, _TOP, _BOTTOM = 42, 232, 8, 88  # The plotting area, in the units of the template's view box.
_LEAST_RANGE = 0.25  # Of an axis, so that noise in a small value does not fill the plot.


@dataclass(frozen=True)
class Plot:
    """A curve in the view box's coordinates. `levels` are its early and late means, as (from x, to x, y)."""

    curve: Curve
    points: list[tuple[float, float]]
    levels: list[tuple[float, float, float]]
    low: str
    high: str


def write_audit(path: Path, name: str, report: Record) -> None:
    """Write the page of an audit of the input `name`."""
    timeline = report["timeline"]
    plots = [_plot(curve, timeline) for curve in timeline.curves] if timeline else []
    families = {family: list(own) for family, own in groupby(plots, lambda plot: plot.curve.family)}
    area = {"left": _LEFT, "right": _RIGHT, "top": _TOP, "bottom": _BOTTOM}
    words = {"tables": tables(report, drifts=False), "provenance": provenance(report), "heading": heading}
    write_page(path, "audit/audit.html", name=name, families=families, captions=CAPTIONS, **report, **area, **words)


def _plot(curve: Curve, timeline: Timeline) -> Plot:
    known = [(step, value) for step, value in zip(timeline.steps, curve.values, strict=True) if not math.isnan(value)]
    low = min(0.0, *(value for _, value in known))
    high = max(low + _LEAST_RANGE, *(value for _, value in known))

    def x(step: float) -> float:
        return round(float(np.interp(step, (timeline.early[0], timeline.late[1]), (_LEFT, _RIGHT))), 1)

    def y(value: float) -> float:
        return round(float(np.interp(value, (low, high), (_BOTTOM, _TOP))), 1)

    means = [(timeline.early, curve.early), (timeline.late, curve.late)]
    levels = [(x(first), x(last), y(mean)) for (first, last), mean in means if not math.isnan(mean)]
    return Plot(curve, [(x(step), y(value)) for step, value in known], levels, curve.format(low), curve.format(high))
