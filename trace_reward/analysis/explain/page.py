"""Explanations as one HTML page that loads nothing and runs no script."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from ...elements import ELEMENTS
from .comparison import Comparison
from .explanation import counted, transition_kind

_OPEN_TRACES = 10  # The rest start folded, so that a page of hundreds opens quickly.


def render_page(comparison: Comparison) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(files(__package__).joinpath("explain.html").read_text(encoding="utf-8"))
    counts = [side.counts for side in comparison.sides]
    shares = [table / max(table.sum(), 1) for table in counts]
    return template.render(
        comparison=comparison,
        elements=ELEMENTS,
        heatmaps=zip(comparison.sides, counts, shares, strict=True),
        top_share=max(table.max() for table in shares) or 1,  # One scale, so that two heatmaps can be compared.
        open_traces=_OPEN_TRACES,
        counted=counted,
        transition_kind=transition_kind,
    )
