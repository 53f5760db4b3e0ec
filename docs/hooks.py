"""MkDocs hooks: they add the pages that live outside docs/, and write the command reference from the commands."""

import dataclasses
import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
OUTSIDE = {
    "README.md": "index.md",
    "CONTRIBUTING.md": "contributing.md",
    "trace_reward/tagging/compact/README.md": "model-card.md",
}
_LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")


def on_files(files: Files, config: Any) -> Files:
    for source, page in OUTSIDE.items():
        files.append(File.generated(config, page, content=(ROOT / source).read_text("utf-8")))
    return files


def on_page_markdown(markdown: str, page: Any, **kwargs: Any) -> str:
    """Make the links, which are written for the repository, point to the site's pages."""
    name = page.file.src_uri
    folder = next((posixpath.dirname(source) for source in OUTSIDE if OUTSIDE[source] == name), "docs")

    def on_site(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(folder, link[0]))
        return OUTSIDE.get(target, target.removeprefix("docs/"))

    return _LINK.sub(on_site, markdown) + ("\n".join(_command_reference()) if name == "commands.md" else "")


def _command_reference() -> Iterator[str]:
    import typer

    from trace_reward.cli import app
    from trace_reward.experiments.ablation.ablate import argument_parser
    from trace_reward.experiments.evaluation.arguments import EvalArguments
    from trace_reward.experiments.tagger_training import TaggerArguments
    from trace_reward.experiments.training.arguments import RecipeArguments

    # These commands parse their own flags. Those of TRL and transformers are left to their docs.
    own_flags = {
        "train": _fields(RecipeArguments),
        "evaluate": _fields(EvalArguments),
        "ablate": [(action.option_strings, action.default, action.help) for action in argument_parser()._actions[1:]],
        "train-tagger": _fields(TaggerArguments),
    }
    group: Any = typer.main.get_command(app)
    for name, command in group.commands.items():
        yield f"\n## trace-reward {name}\n\n{_text(command.help)}\n\n| Flag | Default | Meaning |\n| --- | --- | --- |"
        for flags, default, meaning in own_flags.get(name) or [(p.opts, p.default, p.help) for p in command.params]:
            shown = f"`{default}`" if isinstance(default, str | int | float | os.PathLike) and default else ""
            yield f"| `{'`, `'.join(flags)}` | {shown} | {' '.join(_text(meaning).split())} |"


def _fields(arguments: Any) -> list[Any]:
    return [([f"--{field.name}"], field.default, field.metadata.get("help")) for field in dataclasses.fields(arguments)]


def _text(help_text: str | None) -> str:
    return (help_text or "").replace("%%", "%").replace("<", "&lt;").replace("|", "&#124;")
