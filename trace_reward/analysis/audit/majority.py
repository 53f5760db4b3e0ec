"""Measure, from the problems that have a gold, how often a group's commonest answer is right."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

from ...files import columns, fields
from ...files.tables import read_rows
from ...files.traces import question_in
from ...rewards.consensus import majority_answer
from ..intervals import proportion


@dataclass(frozen=True)
class Majority:
    """Of `groups` with verdicts, `decided` have an answer that leads, and in `right` of those it is the right one.

    Attributes:
        interval: Wilson's 95% interval of `right / decided`.
        rollout_accuracy: How often a single rollout of the decided groups is right, for comparison.
    """

    groups: int
    decided: int
    right: int
    interval: tuple[float, float]
    rollout_accuracy: float

    def __str__(self) -> str:
        if not self.decided:
            return f"No answer has a majority in any of the {self.groups:,} groups with verdicts."
        return (
            f"The majority is right in {self.right:,} of {self.decided:,} groups, or "
            f"{proportion(self.right, self.decided):.0%}, and a single rollout in {self.rollout_accuracy:.0%}. "
            f"Another {self.groups - self.decided:,} groups with verdicts have a tie or no answer."
        )


def measure_majority(table: pd.DataFrame) -> Majority | None:
    """Judge each group's majority by the verdicts on the rollouts that give it. None if there are no verdicts."""
    graded = table[table.correct.groupby(table.group).transform("count") > 0]
    if graded.empty:
        return None
    answers = graded.answer.dropna()
    majorities = {group: majority_answer(list(own)) for group, own in answers.groupby(graded.group)}
    leading = (
        graded.correct[graded.answer.notna() & (graded.answer == graded.group.map(majorities))]
        .groupby(graded.group)
        .mean()
        .dropna()
    )
    right, accuracy = int((leading > 0.5).sum()), graded.correct.groupby(graded.group).mean()[leading.index].mean()
    return Majority(graded.group.nunique(), len(leading), right, proportion(right, len(leading))[1:], accuracy)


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
