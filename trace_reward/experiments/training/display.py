"""What the training recipe shows in the terminal. The full logs go to trainer_state.json and to `report_to`."""

import re
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text
from transformers import ProgressCallback

from ...chat.completions import split_completion
from ...chat.prompts import question_text
from ...elements import Element
from ...files.tables import read_rows
from ...runs.folder import RunFolder
from ...runs.settings import read_run_settings
from ...scorer import TraceScorer
from ...terminal import printable

_SHOWN_COMPLETIONS = 8


class RewardProgress(ProgressCallback):
    """Prints one short line a step, where the stock callback prints some fifty metrics."""

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if self.training_bar is None or "reward" not in logs:
            return
        shown = {match[1]: logs[key] for key in logs if (match := re.fullmatch(r"rewards/(.+)_reward/mean", key))}
        shown["tokens"] = logs["completions/mean_length"]
        values = "  ".join(f"{name} {value:.2f}" for name, value in shown.items() if value is not None)
        self.training_bar.write(f"step {state.global_step}  {values}")


def show_rewards(folder: Path) -> None:
    """Print each reward of the last logged step's first completions."""
    rows = _last_completions(folder)[:_SHOWN_COMPLETIONS]
    names = [name for name in rows[0] if "/" not in name and isinstance(rows[0][name], float | None)]
    table = Table("The completion's end")
    for name in names:
        table.add_column(_plain(name.removesuffix("_reward")), justify="right", overflow="fold")
    tags = read_run_settings(folder).reasoning_tags
    for row in rows:
        values = ["-" if row[name] is None else f"{row[name]:.2f}" for name in names]
        parts = split_completion(row["completion"], reasoning_tags=tags)
        table.add_row(_plain(" ".join((parts.answer or parts.reasoning).split())[-60:]), *values)
    Console(highlight=False).print(table)


def show_completion(folder: Path, scorer: TraceScorer | None) -> None:
    """Print the completion that the last logged step favoured most, if the run logged its completions."""
    if not (rows := _last_completions(folder)):
        return
    row = max(rows, key=lambda row: row["advantage"])
    console = Console(highlight=False)
    console.rule(f"The completion with the highest advantage at step {row['step']}")
    console.print(_plain(question_text(row["prompt"])), style="dim")
    parts = split_completion(row["completion"], reasoning_tags=read_run_settings(folder).reasoning_tags)
    if scorer is None:
        console.print(_plain(parts.reasoning))
    else:
        table = Table("Labels", "Sentence")
        for sentence in scorer.score([parts.reasoning])[0].sentences:
            table.add_row(
                ", ".join(label for label in Element if label in sentence.labels) or "-", _plain(sentence.text)
            )
        console.print(table)
    if parts.has_thought:
        console.print(_plain(parts.answer))
    rewards = {name: value for name, value in row.items() if name.endswith("_reward") and value is not None}
    console.print("  ".join(f"{name} {value:.2f}" for name, value in rewards.items()), style="bold")


def _last_completions(folder: Path) -> list[dict[str, Any]]:
    return [row.values for table in RunFolder(folder).tables[-1:] for row in read_rows(table)]


def _plain(text: str) -> Text:
    """Wrap a model's text so that neither Rich's markup nor the terminal's escape codes are obeyed."""
    return Text(printable(text))
