"""Draw a picture for each study."""

from collections.abc import Sequence
from io import BytesIO

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .studies import ALL, AUROC, CELLS, GAP, JUDGE, SAME_GROUP, SAME_PROBLEM, TRACE, Finding, Validation

PLOTS = ("cells.png", "answers.png", "judge.png", "alpha.png")

_AXES = {  # A study's label, and its value for a measure that knows nothing.
    CELLS: ("Pearson r with accuracy", 0.0),
    AUROC: ("AUROC: a right answer is higher", 0.5),
    GAP: ("TRACE, right minus wrong", 0.0),
    JUDGE: ("agreement with the judge", 0.5),
}
_STYLE = {
    "text.parse_math": False,  # A benchmark's name stays text.
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}
_MARKERS = "osD^v"
_MAX_LEGEND = 10  # As many as there are colours.


def draw_plots(validation: Validation, findings: Sequence[Finding]) -> dict[str, bytes]:
    """Return, as PNG files by name, those of `PLOTS` that there are findings for."""
    main = {study: [f for f in findings if f.study == study and f.alpha is None] for study in _AXES}
    swept = [f for f in findings if f.alpha is not None and f.scope in (ALL, SAME_PROBLEM, SAME_GROUP)]
    measures = list(validation.measures)
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figures = [
            main[CELLS] and _cells(validation, main[CELLS]),
            main[AUROC] and _forests([main[AUROC], [f for f in main[GAP] if f.measure.startswith(TRACE)]], measures),
            main[JUDGE] and _forests([main[JUDGE]], measures),
            swept and _sweep(swept),
        ]
        return {name: _png(figure) for name, figure in zip(PLOTS, figures, strict=True) if isinstance(figure, Figure)}


def _png(figure: Figure) -> bytes:
    figure.savefig(content := BytesIO(), format="png", dpi=100)
    return content.getvalue()


def _cells(validation: Validation, findings: Sequence[Finding]) -> Figure:
    figure = Figure((1 + 2.1 * max(len(findings), 3), 3.3))
    panels = figure.subplots(1, len(findings), sharey=True, squeeze=False)[0]
    benchmarks = sorted(set(validation.traces.benchmark))
    handles = {}
    for axes, finding in zip(panels, findings, strict=True):
        for benchmark, cells in validation.cell_means(finding.measure).groupby("benchmark"):
            handles[benchmark] = axes.scatter(cells.value, cells.accuracy, 18, f"C{benchmarks.index(benchmark)}")
        axes.set_xlabel(f"mean {finding.measure}")
        axes.set_title(f"r = {finding.value:.2f} [{finding.low:.2f}, {finding.high:.2f}]", size=9)
    panels[0].set_ylabel("a model's accuracy on a benchmark")
    if 1 < len(benchmarks) <= _MAX_LEGEND:
        figure.legend(handles.values(), list(handles), loc="outside lower center", ncols=4)
    return figure


def _forests(studies: Sequence[Sequence[Finding]], measures: Sequence[str]) -> Figure:
    scopes = list(dict.fromkeys(finding.scope for finding in studies[0]))
    figure = Figure((9, 1.3 + 0.55 * len(scopes)))
    panels = figure.subplots(1, len(studies), sharey=True, squeeze=False)[0]
    for axes, findings in zip(panels, studies, strict=True):
        _forest(axes, findings, scopes, measures)
    panels[0].set_yticks(range(len(scopes)), scopes)
    panels[0].set_ylim(len(scopes) - 0.5, -0.5)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=len(measures))
    return figure


def _forest(axes: Axes, findings: Sequence[Finding], scopes: list[str], measures: Sequence[str]) -> None:
    for index, (measure, offset) in enumerate(zip(measures, np.linspace(-0.3, 0.3, len(measures)), strict=True)):
        if own := [finding for finding in findings if finding.measure == measure]:
            heights = [scopes.index(finding.scope) + offset for finding in own]
            axes.hlines(heights, [f.low for f in own], [f.high for f in own], f"C{index}", linewidth=1)
            axes.scatter([f.value for f in own], heights, 14, f"C{index}", marker=_MARKERS[index], label=measure)
    for stripe in range(0, len(scopes), 2):
        axes.axhspan(stripe - 0.5, stripe + 0.5, color="0.95", zorder=0)
    label, chance = _AXES[findings[0].study]
    axes.axvline(chance, color="0.4", linewidth=0.8)
    axes.set_xlabel(label)
    axes.locator_params(axis="x", nbins=5)


def _sweep(findings: Sequence[Finding]) -> Figure:
    studies = list(dict.fromkeys(finding.study for finding in findings))
    figure = Figure((4 * len(studies), 2.8))
    for axes, study in zip(figure.subplots(1, len(studies), squeeze=False)[0], studies, strict=True):
        for scope in dict.fromkeys(f.scope for f in findings if f.study == study):
            points = [(f.alpha, f.value, f.low, f.high) for f in findings if (f.study, f.scope) == (study, scope)]
            alphas, values, lows, highs = zip(*points, strict=True)
            [line] = axes.plot(alphas, values, label=scope)
            axes.fill_between(alphas, lows, highs, color=line.get_color(), alpha=0.12, linewidth=0)
        label, chance = _AXES[study]
        axes.axhline(chance, color="0.4", linewidth=0.8)
        axes.set(xlabel="alpha (0: coherence alone, 1: validity alone)", ylabel=label)
        if study == AUROC:
            figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure
