"""Options that several commands share. Their defaults are `None`, except `DtypeOption`'s, which is `"auto"`."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from ..files import columns
from ..rewards.registry import REWARD_NAMES

_PANEL = "Scorer"
TAGGER_HELP = "paper, compact, a hub id or a folder. By default $TRACE_REWARD_TAGGER, else a run's own, else paper."

TaggerOption = Annotated[str | None, typer.Option("--tagger", help=TAGGER_HELP, rich_help_panel=_PANEL)]
SegmenterOption = Annotated[
    str | None,
    typer.Option(
        "--segmenter", help="A spaCy pipeline's name or folder. By default the built-in rules.", rich_help_panel=_PANEL
    ),
]
DeviceOption = Annotated[
    str | None,
    typer.Option("--device", help="cpu, cuda, cuda:1 or mps. By default the best present.", rich_help_panel=_PANEL),
]
DtypeOption = Annotated[
    str,
    typer.Option(
        "--dtype",
        help="float32, bfloat16, int8 (x86 CPUs; changes a few labels), or auto for bfloat16 where it is native.",
        rich_help_panel=_PANEL,
    ),
]
ColumnOption = Annotated[
    str | None,
    typer.Option("--column", help=f"The column of traces, or a dotted path. By default {', '.join(columns.TRACE)}."),
]
PromptColumnOption = Annotated[
    str | None,
    typer.Option(
        "--prompt-column", help=f"The column of prompts, or a dotted path. By default {', '.join(columns.PROMPT)}."
    ),
]
RewardOption = Annotated[
    list[str] | None,
    typer.Option(
        "--reward",
        help=f"A reward to show beside TRACE; repeatable: {', '.join(REWARD_NAMES)}, or your own as "
        "import.path:name. By default a run's own.",
    ),
]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]


def require_extra(extra: str, *modules: str) -> None:
    """Stop with the command that installs `extra`, if one of its `modules` is missing."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise ValueError(
            f"This command needs {', '.join(missing)}. In the project's folder, run: pip install '.[{extra}]'"
        )


def check_output(output: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output that would destroy something. Call it before the work, so that a refusal costs nothing."""
    if output.is_dir():
        raise IsADirectoryError(f"{output} is a folder. Name a file to write.")
    if not output.exists():
        return
    if any(source.exists() and output.samefile(source) for source in inputs):
        raise ValueError(f"{output} is also the input. Name another file to write.")
    if not overwrite:
        raise FileExistsError(f"{output} exists. Pass --overwrite to replace it, or name another file.")
