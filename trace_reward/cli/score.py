"""`trace-reward score`."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ..files.scores import ADDED_COLUMNS, WRITERS, kept_name, write_scores
from ..files.traces import read_traces
from ..scorer import TraceScorer
from .options import ColumnOption, DeviceOption, DtypeOption, OverwriteOption, SegmenterOption, check_output


def score(
    source: Annotated[
        Path, typer.Option("--input", help="JSON Lines, JSON, CSV, Parquet, or a folder of TRL's completion logs.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            help="A .json file in the authors' format, or a .jsonl file that keeps the input's columns. "
            "By default output/<input's name>.json."
        ),
    ] = None,
    column: ColumnOption = None,
    overwrite: OverwriteOption = False,
    tagger: Annotated[
        str | None,
        typer.Option(
            "--tagger",
            "--model",  # The authors' name for it.
            help="paper, compact, a hub id or a folder. By default $TRACE_REWARD_TAGGER, else paper.",
            rich_help_panel="Scorer",
        ),
    ] = None,
    segmenter: SegmenterOption = None,
    device: DeviceOption = None,
    dtype: DtypeOption = "auto",
) -> None:
    """Score every trace in a file."""
    output = output or Path("output", f"{_stem(source)}.json")
    if (make_writer := WRITERS.get(output.suffix.lower())) is None:
        raise ValueError(f"--output must end in {' or '.join(WRITERS)}, got {output}.")
    check_output(output, overwrite, [source])
    total = _survey(source, column, keeps_columns=output.suffix.lower() == ".jsonl")
    scorer = TraceScorer(tagger, segmenter, device, dtype)

    output.parent.mkdir(parents=True, exist_ok=True)
    # A lone surrogate comes out as its JSON escape.
    with output.open("w" if overwrite else "x", encoding="utf-8", errors="backslashreplace") as file:
        writer = make_writer(file, scorer.signature)
        try:
            with _termination_as_interrupt(), _progress(total) as advance:
                write_scores(read_traces(source, column), scorer, writer, advance)
        except KeyboardInterrupt:
            typer.echo(f"Interrupted: {output} holds the first {writer.totals.rows:,} of {total:,} rows.", err=True)
            raise typer.Exit(130) from None
    totals = writer.totals
    left_out = f" (leaving out {totals.empty:,} without a sentence)" if totals.empty else ""
    typer.echo(f"Wrote {totals.rows:,} rows to {output}.\nMean score: {totals.mean_score:.6f}{left_out}")
    typer.echo(f"Signature: {scorer.signature}")


def _stem(source: Path) -> str:
    if source.is_dir():
        return source.resolve().name
    return Path(source.stem).stem if source.suffix.lower() == ".gz" else source.stem


def _survey(source: Path, column: str | None, keeps_columns: bool) -> int:
    """Count the rows. Reading them all first costs little, and shows a bad one before any model is loaded."""
    total = 0
    renamed: dict[str, str] = {}
    for trace in read_traces(source, column):
        total += 1
        renamed |= {name: kept_name(name, trace.row.values) for name in ADDED_COLUMNS if name in trace.row.values}
    typer.echo(f"Read {total:,} rows, with traces in the column {trace.column!r}.", err=True)
    if keeps_columns:
        for name, new_name in renamed.items():
            typer.echo(f"The input's column {name!r} is kept as {new_name!r}.", err=True)
    return total


@contextmanager
def _progress(total: int) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal. In a log, where Rich would show nothing until the end, a line for each twentieth."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("Scoring", total=total)

        def advance(rows: int) -> None:
            bar.advance(task, rows)
            done = int(bar.tasks[0].completed)
            if not console.is_terminal and 20 * done // total > 20 * (done - rows) // total:
                typer.echo(f"Scored {done:,}/{total:,}", err=True)

        yield advance


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """A scheduler ends a job with SIGTERM, which would otherwise leave the JSON document unclosed."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
