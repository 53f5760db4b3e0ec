"""Measure, from the problems that have a gold, how often a group's commonest answer is right."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import pandas as pd

from ...files import columns, fields
from ...files.records import Record
from ...files.tables import read_rows
from ...files.traces import question_in
from ...grading.agreement import majority_answer
from ..intervals import proportion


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


def read_golds(path: Path) -> Callable[[str], object]:
    """Read a table of questions and answers. Return a function from a prompt's question to its gold, or to None."""
    golds = {}
    for row in read_rows(path):
        if not (question := " ".join(question_in(row).split())):
            raise ValueError(f"{row.place} has no question. Give each in a column named question, problem or prompt.")
        if not columns.gold_columns(row):
            raise ValueError(f"{row.place} has no gold answer. Give it in a column named {' or '.join(columns.GOLD)}.")
        golds[question] = fields.gold(row)
    longest_first = sorted(golds, key=len, reverse=True)

    @cache
    def gold_of(question: str) -> object:
        text = " ".join(question.split())
        return golds.get(text) or next((golds[known] for known in longest_first if f" {known} " in f" {text} "), None)

    return gold_of
