"""Write docs/api.md from the docstrings, and docs/commands.md from the commands: `python docs/make_reference.py`.

The pages are committed, so that they can be read on GitHub. A test fails when they no longer match the code.
"""

import dataclasses
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import griffe
import typer

from trace_reward.cli import app
from trace_reward.experiments.ablation.ablate import argument_parser
from trace_reward.experiments.evaluation.arguments import EvalArguments
from trace_reward.experiments.tagger_training import TaggerArguments
from trace_reward.experiments.training.arguments import RecipeArguments

DOCS = Path(__file__).parent
NOTICE = "<!-- Do not edit this page. Change the code, and run `python docs/make_reference.py`. -->"
LINE_LENGTH = 100

API_OPENING = """\
# API

This page lists every public function and class, with its arguments. [The glossary](glossary.md) explains our terms.
Import `RewardWatch` from `trace_reward.integrations.trl`, and the other names from `trace_reward`. Always write
`from ... import`, because `import trace_reward.x` rebinds the name `trace_reward` to the module. You do not import
`RewardMix` or `GuardReport`: functions return them.

`trace_reward`, `guarded_trace_reward`, `accuracy_reward`, `consensus_reward` and `length_reward` are ready to use.
Each is an instance of the class with the matching name, with its default settings."""

# Under each heading, the names to show, each with the members to show.
API: dict[str, dict[str, list[str]]] = {
    "Mixes and the watch": {
        "reward_mix": [],
        "rewards.mixes.RewardMix": ["summed", "evaluate", "signature"],
        "integrations.trl.RewardWatch": [],
    },
    "Rewards": {
        "TraceReward": ["scorer"],
        "GuardedTraceReward": ["explain"],
        "rewards.guard_report.GuardReport": [],
        "AccuracyReward": [],
        "ConsensusReward": [],
        "LengthReward": ["for_limit"],
        "GatedReward": [],
    },
    "Your own reward": {
        "Reward": ["evaluate", "settings", "signature"],
        "Rollout": ["from_completion"],
        "RewardResult": [],
    },
    "Scoring": {
        "TraceScorer": ["score", "tag", "signature"],
        "TraceResult": [],
        "Signature": ["fields", "short"],
        "Element": [],
        "Rules": [],
        "Tagger": ["tag"],
        "score_labels": [],
    },
    "Reading text": {"split_completion": [], "split_sentences": [], "check_steps": []},
}

COMMANDS_OPENING = """\
# Commands

This page lists every command with its flags, as `trace-reward COMMAND --help` does. Run one as, for example,
`trace-reward audit --input runs/mine`. [The glossary](glossary.md) explains our terms."""

# Each command in the order in which it is shown, with what its help leaves out.
COMMANDS = {
    "train": "It also takes every field of TRL's `GRPOConfig` and `ModelConfig`, such as `--model_name_or_path`, "
    "`--output_dir`, `--max_completion_length` and `--reward_weights`. See [Train with the recipe](training.md).",
    "evaluate": "See [Evaluate](experiments.md#evaluate).",
    "compare": "See [Compare](experiments.md#compare).",
    "ablate": "It also takes the flags of `train`, and those of `evaluate` as in `--eval.max_problems 200`. See "
    "[Write your own ablation](experiments.md#write-your-own-ablation).",
    "audit": "See [Check your rewards, and watch a run](watch.md).",
    "explain": "See [One rollout](watch.md#one-rollout-explain).",
    "score": "See [Score or filter a data set](score.md).",
    "validate": "See [Repeat the paper's studies](score.md#repeat-the-papers-studies).",
    "serve": "See [Serve one tagger](trainers.md#serve-one-tagger).",
    "train-tagger": "It also takes every field of transformers' `TrainingArguments`. See "
    "[Train a tagger](train-tagger.md).",
    "check": "See [Check a tagger](train-tagger.md#check-a-tagger).",
}

Flag = tuple[Sequence[str], Any, bool, str | None]  # Its spellings, its default, whether it is required, and its help.


def pages() -> dict[Path, str]:
    """Return the text that each generated page should have."""
    blocks = {"api.md": _api_blocks(), "commands.md": _command_blocks()}
    return {DOCS / name: "\n\n".join([NOTICE, *own]) + "\n" for name, own in blocks.items()}


def _api_blocks() -> Iterator[str]:
    package = griffe.load("trace_reward", search_paths=[DOCS.parent])
    yield API_OPENING
    yield _table(["Topic", "Names"], [[topic, ", ".join(map(_link, names))] for topic, names in API.items()])
    for topic, names in API.items():
        yield f"## {topic}"
        for path, members in names.items():
            item = package[path]
            yield f"### {item.name}"
            yield from _describe(item)
            for member in members:
                yield f"#### {item.name}.{member}"
                yield from _describe(item[member])


def _link(path: str) -> str:
    name = path.rpartition(".")[2]
    return f"[`{name}`](#{name.lower()})"


def _describe(item: Any) -> Iterator[str]:
    """Yield a function's or a class's signature, and then its docstring."""
    if item.is_function or (item.is_class and item.parameters):
        yield f"```py\n{_signature(item)}\n```"
    for section in item.docstring.parse("google", warnings=False):
        if section.kind.value == "text":
            yield from map(_paragraph, section.value.split("\n\n"))
        elif section.kind.value == "examples":
            yield from (_paragraph(text) for _, text in section.value)
        elif section.kind.value == "returns":
            yield f"**Returns:** {_prose(section.value[0].description)}"
        else:
            header = [section.kind.value.removesuffix("s").capitalize(), "Meaning"]
            yield _table(header, [[f"`{entry.name}`", entry.description] for entry in section.value])


def _signature(item: Any) -> str:
    parts = []
    for parameter in item.parameters:
        if parameter.kind is griffe.ParameterKind.keyword_only and "*" not in parts:
            parts.append("*")
        if parameter.name not in ("self", "cls"):
            default = "" if parameter.default is None else f" = {parameter.default}"
            parts.append(f"{parameter.name}: {parameter.annotation}{default}")
    returns = f" -> {item.returns}" if item.is_function else ""
    line = f"{item.name}({', '.join(parts)}){returns}"
    if len(line) <= LINE_LENGTH:
        return line
    return "\n".join([f"{item.name}(", *(f"    {part}," for part in parts), f"){returns}"])


def _paragraph(text: str) -> str:
    if text.startswith(">>>"):
        return f"```pycon\n{text}\n```"
    return text.replace("```python", "```py") if text.startswith("```") else _prose(text)


def _command_blocks() -> Iterator[str]:
    group: Any = typer.main.get_command(app)
    commands = sorted(group.commands.items(), key=lambda item: list(COMMANDS).index(item[0]))
    # These commands parse their own flags. Those of TRL and transformers are left to their docs.
    own_flags = {
        "train": [(["--config"], None, False, "A YAML file, or a shipped config's name."), *_fields(RecipeArguments)],
        "evaluate": _fields(EvalArguments),
        "ablate": [(a.option_strings, a.default, a.required, a.help) for a in argument_parser()._actions[1:]],
        "train-tagger": _fields(TaggerArguments),
    }
    yield COMMANDS_OPENING
    yield _table(["Command", "Purpose"], [[_link(name), command.help.split("\n\n")[0]] for name, command in commands])
    for name, command in commands:
        flags = own_flags.get(name) or [(p.opts, p.default, p.required, p.help) for p in command.params]
        yield f"## {name}"
        yield from map(_prose, command.help.split("\n\n"))
        yield COMMANDS[name]
        yield _table(["Flag", "Default", "Meaning"], list(map(_flag_row, flags)))


def _fields(arguments: Any) -> list[Flag]:
    flags: list[Flag] = []
    for field in dataclasses.fields(arguments):
        is_required = field.default is field.default_factory is dataclasses.MISSING
        flags.append(([f"--{field.name}"], field.default, is_required, field.metadata["help"]))
    return flags


def _flag_row(flag: Flag) -> list[str]:
    spellings, default, is_required, meaning = flag
    has_default = isinstance(default, str | int | float | os.PathLike) and default is not False
    shown = "required" if is_required else f"`{default}`" if has_default else ""
    return [", ".join(f"`{spelling}`" for spelling in spellings), shown, (meaning or "").replace("%%", "%")]


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([_prose(cell).replace("|", r"\|") for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _prose(text: str) -> str:
    """Put a paragraph on one line. Outside code, a tag must not be read as HTML, and a page's path becomes a link."""
    text = re.sub(r"`[^`]*`|<", lambda found: "&lt;" if found[0] == "<" else found[0], " ".join(text.split()))
    return re.sub(r"\bdocs/([\w-]+\.md)", r"[\1](\1)", text)


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
