"""Measure, from the problems that have a gold, how often a group's commonest answer is right."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd
from scipy import stats

from ...files import columns, fields
from ...files.tables import read_rows
from ...files.traces import question_in
from ...rewards.consensus import majority_answer
from ...rewards.rollout import Rollout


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
        low, high = self.interval
        return (
            f"The majority is right in {self.right:,} of {self.decided:,} groups ({self.right / self.decided:.0%}, 95% "
            f"interval {low:.0%} to {high:.0%}), and a single rollout in {self.rollout_accuracy:.0%}. "
            f"Another {self.groups - self.decided:,} groups with verdicts have a tie or no answer."
        )


def measure_majority(table: pd.DataFrame) -> Majority | None:
    """Judge each group's majority by the verdicts on the rollouts that give it. None if there are no verdicts."""
    graded = table[table.correct.groupby(table.group).transform("count") > 0]
    if graded.empty:
        return None
    right, decided = 0, []
    for _, group in graded.groupby("group"):
        answers = [rollout.reading.answer for rollout in group.rollout]
        if (leader := majority_answer(answers)) is not None:
            verdicts = group.correct[[answer == leader for answer in answers]].dropna()
            if len(verdicts):
                right += bool(verdicts.mean() > 0.5)
                decided.append(group.correct.mean())
    if not decided:
        return Majority(graded.group.nunique(), 0, 0, (math.nan, math.nan), math.nan)
    low, high = stats.binomtest(right, len(decided)).proportion_ci(method="wilson")
    return Majority(graded.group.nunique(), len(decided), right, (low, high), sum(decided) / len(decided))


def match_golds(path: Path, rollouts: Sequence[Rollout]) -> list[object]:
    """Return each rollout's gold from a table of questions and answers, or None where that lacks its question."""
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

    found = [gold_of(rollout.question) for rollout in rollouts]
    if not any(found):
        raise ValueError(f"No question of {path} occurs in the rollouts. Give the questions as the prompts hold them.")
    return found
