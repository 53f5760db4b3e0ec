"""How the commands show and store figures."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from ..files.records import FORMAT_VERSION, without_nan
from ..terminal import printable


def say(*lines: str, stderr: bool = False) -> None:
    """Print lines in which users' text stays text."""
    for line in lines:
        typer.echo(printable(line, one_line=True), err=stderr)


def show_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table whose first column holds names, and the rest figures."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(header):
        table.add_column(printable(name, one_line=True), justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(printable(cell, one_line=True) for cell in row))
    say("", title)
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200  # A log has no width to fold at.
    console.print(table)


def to_json(report: dict[str, Any]) -> str:
    """Return a report as JSON with its format's version, and null for NaN."""
    return json.dumps({"format_version": FORMAT_VERSION, **without_nan(report)}, indent=2) + "\n"
