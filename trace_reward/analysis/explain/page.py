"""Write explanations as an HTML page."""

from pathlib import Path

from ...elements import ELEMENTS
from ...rules import transition_values
from ..numbers import counted
from ..pages import write_page
from .comparison import LEGEND, Comparison
from .explanation import TRANSITION_KINDS

_OPEN_TRACES = 10  # The rest start folded, so that a page of hundreds opens quickly.


def write_comparison(path: Path, comparison: Comparison) -> None:
    """Write each side's heatmap of transitions, and then the traces."""
    counts = [side.counts for side in comparison.sides]
    shares = [table / max(table.sum(), 1) for table in counts]
    write_page(
        path,
        "explain/explain.html",
        comparison=comparison,
        elements=ELEMENTS,
        heatmaps=zip(comparison.sides, counts, shares, strict=True),
        top_share=max(table.max() for table in shares) or 1,  # One scale, so that two heatmaps can be compared.
        open_traces=_OPEN_TRACES,
        counted=counted,
        kinds=[[TRANSITION_KINDS[value] for value in row] for row in transition_values(comparison.rules)],
        legend=LEGEND,
    )
