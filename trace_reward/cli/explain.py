"""`trace-reward explain`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from ..analysis.explain.comparison import compare, select_traces
from ..analysis.explain.explanation import counted
from ..analysis.explain.terminal import print_comparison
from ..completions import split_completion
from ..scorer import TraceScorer
from .options import (
    ColumnOption,
    DeviceOption,
    DtypeOption,
    OverwriteOption,
    SegmenterOption,
    TaggerOption,
    check_output,
)

_DEFAULT_LIMIT = 5


def explain(
    sources: Annotated[
        list[Path] | None,
        typer.Option("--input", help="A file of traces, as for score. Give two to set two models side by side."),
    ] = None,
    texts: Annotated[list[str] | None, typer.Option("--text", help="A trace itself. Give two to compare them.")] = None,
    ids: Annotated[list[str] | None, typer.Option("--id", help="Show the rows with this id. May be repeated.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help=f"How many rows to show. By default {_DEFAULT_LIMIT}, or all of --id.")
    ] = None,
    column: ColumnOption = None,
    id_column: Annotated[
        str | None, typer.Option(help="The column that names and pairs rows. By default id, else their position.")
    ] = None,
    html: Annotated[Path | None, typer.Option(help="Write one self-contained page, and print no traces.")] = None,
    overwrite: OverwriteOption = False,
    tagger: TaggerOption = None,
    segmenter: SegmenterOption = None,
    device: DeviceOption = None,
    dtype: DtypeOption = "auto",
) -> None:
    """Show why a trace got its score, sentence by sentence."""
    if bool(sources) == bool(texts) or len(sources or texts or []) > 2:
        raise ValueError("Give either --input FILE or --text TRACE: once, or twice to compare two.")
    if html:
        check_output(html, overwrite, sources or [])
    if sources:
        limit = limit or (None if ids else _DEFAULT_LIMIT)
        names, sides, left_out = select_traces(sources, column, id_column, ids or [], limit)
    elif ids or limit or column or id_column:
        raise ValueError("--id, --limit, --column and --id-column choose from --input, and do not go with --text.")
    else:
        names, left_out = ["1"], 0
        sides = [(f"Text {n}", [split_completion(text).reasoning]) for n, text in enumerate(texts or [], start=1)]

    comparison = compare(names, sides, TraceScorer(tagger, segmenter, device, dtype))
    if html:
        from ..analysis.explain.page import render_page

        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(render_page(comparison), encoding="utf-8")
        typer.echo(f"Wrote {counted(len(names), 'trace')} to {html}.")
    else:
        print_comparison(comparison, Console())
    if left_out:
        typer.echo(f"Not shown: {counted(left_out, 'more trace')}. Raise --limit, or choose with --id.")
