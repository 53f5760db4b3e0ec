"""The `trace-reward` command. A command imports what is slow to load only once it runs."""

import functools
import io
import sys
from collections.abc import Callable
from typing import Any

import typer

from .audit import audit
from .check import check
from .explain import explain
from .score import score
from .validate import validate

app = typer.Typer(
    help="Score and study the structure of reasoning with TRACE.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _register(command: Callable[..., None]) -> None:
    """A `ValueError` or an `OSError` is the user's to mend, so its message stands alone."""

    @functools.wraps(command)
    def run(**options: Any) -> None:
        try:
            command(**options)
        except BrokenPipeError:
            raise  # Typer ends quietly when a pager closes.
        except (ValueError, OSError) as error:
            message = "\n".join([str(error), *getattr(error, "__notes__", [])])
            typer.echo(f"Error: {message}", err=True)
            raise typer.Exit(1) from error

    app.command()(run)


_register(score)
_register(explain)
_register(validate)
_register(audit)
_register(check)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A trace may hold what the terminal's encoding lacks.
    app(prog_name="trace-reward")
