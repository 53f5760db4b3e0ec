"""Options that several commands share. Their defaults are `None`, except `DtypeOption`'s, which is `"auto"`."""

import json
from collections.abc import Iterable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from ..files import columns
from ..rewards.registry import REWARD_NAMES

_TAGGER_HELP = "The model that labels sentences: paper, compact, a hub id or a folder. By default $TRACE_REWARD_TAGGER"
RUN_TAGGER_HELP = f"{_TAGGER_HELP}, else the tagger of the training run that is read, else paper."
_SEGMENTER_HELP = (
    "A spaCy pipeline that splits sentences, by name or folder. By default that of the training run that is read, "
    "else the built-in rules."
)
_DEVICE_HELP = "Where the tagger runs: cpu, cuda, cuda:1 or mps. By default $TRACE_REWARD_DEVICE, else a GPU if any."
_DTYPE_HELP = (
    "The tagger's precision: float32, bfloat16, int8 (x86 CPUs only; it changes a few labels), or auto, which is "
    "bfloat16 where the hardware has it and else float32."
)
_COLUMN_HELP = "The column of {}, or a dotted path such as {}. By default the first present of: {}."
REWARD_CHOICES = f"a built-in one ({', '.join(REWARD_NAMES)}), or your own as package.module.function"

scorer_option = partial(typer.Option, rich_help_panel="Scorer")
TaggerOption = Annotated[str | None, scorer_option(help=f"{_TAGGER_HELP}, else paper.")]
RunTaggerOption = Annotated[str | None, scorer_option(help=RUN_TAGGER_HELP)]
SegmenterOption = Annotated[str | None, scorer_option(help=_SEGMENTER_HELP)]
DeviceOption = Annotated[str | None, scorer_option(help=_DEVICE_HELP)]
DtypeOption = Annotated[str, scorer_option(help=_DTYPE_HELP)]
ColumnOption = Annotated[
    str | None, typer.Option(help=_COLUMN_HELP.format("traces", "choices.0.message", ", ".join(columns.TRACE)))
]
PromptColumnOption = Annotated[
    str | None, typer.Option(help=_COLUMN_HELP.format("prompts", "doc.question", ", ".join(columns.PROMPT)))
]
CorrectColumnOption = Annotated[
    str | None,
    typer.Option(
        help="The column of verdicts, which say whether each answer is right (true, false, 1, 0 or empty). By default "
        f"the first present of: {', '.join(columns.VERDICT)}. Without one, answers are graded against the gold answer."
    ),
]
ReasoningTagsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--reasoning-tags",
        "--reasoning_tags",
        parser=lambda tag: json.loads(tag) if tag.startswith('["') else tag,
        metavar="TAG",
        help='A marker that encloses reasoning, such as think or [PLAN], or a JSON pair such as ["Plan:", "Reply:"]. '
        "May be repeated. By default those of the run or evaluation that is read, else the usual ones.",
    ),
]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace the output if it exists, which is otherwise an error.")
]


def only_input(sources: list[Path]) -> Path:
    """Return the one `--input`. Of an option that is given twice, the parser would keep the last in silence."""
    if len(sources) > 1:
        raise ValueError(f"--input is given {len(sources)} times. Run the command once for each, or join the files.")
    return sources[0]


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
