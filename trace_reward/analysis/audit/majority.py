"""Measure, from the problems that have a gold, how often a group's commonest answer is right."""

import re
from collections.abc import Iterable, Iterator
from os.path import commonprefix
from pathlib import Path

import pandas as pd

from ...files import columns
from ...files.questions import row_gold
from ...files.records import Record
from ...files.tables import read_rows
from ...files.traces import question_in
from ...grading.agreement import majority_answer
from ..intervals import proportion

_SENTENCE_BREAK = re.compile(r"\n|(?<=[.?!:]) | (?=[A-Z][a-z])")
_MOST_CUTS = 300  # Sentences of a template, on each side. It bounds the time.
_OPTION_LABEL = re.compile(r"^\(?([A-J])[.):] ")


def measure_majority(table: pd.DataFrame) -> Record | None:
    """Judge each group's majority by the verdicts on the rollouts that give it. None if there are no verdicts.

    Of the `groups` with verdicts, `decided` have an answer that leads, and in `right` of those it is the right one.
    `share` is how often it is right, and `rollout_accuracy` how often a single rollout is. Both are means over the
    `problems` of the decided groups.
    """
    accuracy = table.correct.groupby(table.group).mean().dropna()
    answered = table[table.group.isin(accuracy.index)].dropna(subset="answer")
    majorities = {group: majority_answer(list(own)) for group, own in answered.groupby("group").answer}
    leading = answered[answered.answer == answered.group.map(majorities)].groupby("group").correct.mean().dropna()
    decided = pd.DataFrame({"right": leading > 0.5, "accuracy": accuracy[leading.index]})
    by_problem = decided.groupby(table.groupby("group").problem.first()).mean()
    share, *interval = proportion(by_problem.right)
    counts = {"groups": len(accuracy), "decided": len(decided), "right": int(decided.right.sum())}
    shares = {"share": share, "interval": interval, "rollout_accuracy": by_problem.accuracy.mean()}
    return counts | shares | {"problems": len(by_problem)} if len(accuracy) else None


def match_golds(path: Path, prompts: Iterable[str], notes: list[str]) -> dict[str, str]:
    """Return the gold of each prompt that asks one of a table's questions. The table is read as training reads it."""
    golds: dict[str, str] = {}
    for row in read_rows(path):
        if not (question := _plain(question_in(row)).replace("\n", " ")):
            raise ValueError(f"{row.place} has no question. Give each in a column named question, problem or prompt.")
        if not columns.gold_columns(row):
            raise ValueError(f"{row.place} has no gold answer. Give it in a column named {' or '.join(columns.GOLD)}.")
        if (gold := row_gold(row)) and golds.setdefault(question, gold.text) != gold.text:
            raise ValueError(f"{row.place} gives another gold to a question of an earlier row. Keep one of the two.")
    texts = {prompt: _plain(prompt) for prompt in set(prompts)}
    opening = commonprefix([*texts.values()])  # noqa: RUF071
    ending = commonprefix([text[::-1] for text in texts.values()])[::-1]  # noqa: RUF071
    asked = {}
    for prompt, text in texts.items():
        if known := next(filter(golds.get, _without_template(text, opening, ending)), None):
            asked[prompt] = known
    if not asked:
        raise ValueError(f"No question of {path} occurs in the rollouts. Give the questions as the prompts hold them.")
    notes.append(f"The rollouts answer {len({*asked.values()}):,} of the {len(golds):,} usable questions in {path}.")
    return {prompt: golds[question] for prompt, question in asked.items()}


def _without_template(prompt: str, opening: str, ending: str) -> Iterator[str]:
    """Yield what may be a prompt's question, longest first. Only whole sentences that all prompts share are cut off."""
    breaks = list(_SENTENCE_BREAK.finditer(prompt))
    starts = [0, *(each.end() for each in breaks if each.end() <= len(opening))]
    ends = [len(prompt), *(each.start() for each in reversed(breaks) if each.start() >= len(prompt) - len(ending))]
    return (prompt[start:end].replace("\n", " ") for start in starts[:_MOST_CUTS] for end in ends[:_MOST_CUTS])


def _plain(text: str) -> str:
    """Return a text with single spaces and line breaks, and with its options labelled as training labels them."""
    lines = (" ".join(line.split()) for line in text.splitlines() if line.strip())
    return "\n".join(_OPTION_LABEL.sub(r"\1. ", line) for line in lines)
