"""The `trace-reward` command. A command imports what is slow to load only once it runs."""

import functools
import io
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from .. import __version__
from ..terminal import printable
from . import experiments
from .audit import audit
from .check import check
from .compare import compare
from .explain import explain
from .score import score
from .serve import serve
from .validate import validate

app = typer.Typer(
    help="Score reasoning with TRACE, train on it, and see what the rewards teach.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode="markdown",  # It joins the lines of a docstring.
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"trace-reward {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def _register(command: Callable[..., None]) -> None:
    """Add a command. A `ValueError` or an `OSError` is the user's mistake, so it gets no traceback."""

    @functools.wraps(command)
    def run(**options: Any) -> None:
        try:
            command(**options)
        except BrokenPipeError:
            raise  # Typer ends quietly when a pager closes.
        except (ValueError, OSError) as error:
            message = "\n".join([str(error), *getattr(error, "__notes__", [])])
            typer.echo(f"Error: {printable(message)}", err=True)
            raise typer.Exit(1) from error

    app.command()(run)


for _command in (score, explain, validate, audit, compare, check, serve):
    _register(_command)
for _recipe in (experiments.train, experiments.evaluate, experiments.ablate, experiments.train_tagger):
    # These report mistakes themselves, since an error in a user's reward must keep its traceback.
    app.command(context_settings=experiments.PASS_THROUGH)(_recipe)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A trace may hold what the terminal's encoding lacks.
    app(prog_name="trace-reward")
