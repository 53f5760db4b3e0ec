"""A batch of rollouts, and what its advantages teach. A verdict lies in [0, 1], and is NaN where unknown."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, starmap
from statistics import fmean, median
from typing import Any

from ..chat.completions import REASONING_TAGS, SplitCompletion, split_completion
from ..chat.prompts import question_text
from ..guards.repetition import repeated_share

SAMPLED_CHARACTERS = 8000  # What is slow to read is read in so much of a text's end.
_CLEARLY_BETTER = 0.5  # The gap between two verdicts that makes one answer right and the other wrong.
_SHORT = 0.5  # Of the group's median length.
_REPETITIVE = 0.5  # Of the sentences.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class LoggedStep:
    """Rollouts as TRL logs them: one group after another, each of which shares a problem."""

    prompts: Sequence[Any]
    completions: Sequence[Any]
    advantages: Sequence[float]
    columns: Mapping[str, Sequence[Any]]
    group_sizes: Sequence[int]
    reasoning_tags: Sequence[Any] = REASONING_TAGS

    @property
    def groups(self) -> list[slice]:
        return list(starmap(slice, pairwise(accumulate(self.group_sizes, initial=0))))

    def parts(self, row: int) -> SplitCompletion:
        return split_completion(self.completions[row], reasoning_tags=self.reasoning_tags)

    def text(self, row: int) -> str:
        parts = self.parts(row)
        return f"{parts.reasoning} [reply] {parts.answer}" if parts.has_thought else parts.reasoning

    def lengths(self, group: slice, most: int | None = None) -> list[int]:
        """Return the reasoning's characters in a group's rollouts, or in the first `most` of them."""
        return [len(self.parts(row).reasoning) for row in range(group.start, group.stop)[:most]]

    def values(self, column: str | None) -> list[float]:
        """Return a column's numbers, with NaN where there is none."""
        cells = self.columns.get(column or "", [None] * len(self.completions))
        return [math.nan if cell is None else float(cell) for cell in cells]

    def question(self, row: int) -> str:
        return question_text(self.prompts[row])

    def repetition(self, row: int) -> float:
        return repeated_share(self.parts(row).reasoning[-SAMPLED_CHARACTERS:], self.question(row)[-SAMPLED_CHARACTERS:])

    def by_faults(self, verdicts: Sequence[float]) -> list[tuple[int, list[str]]]:
        """Return each row with the reasons not to favour it, if it is favoured. The most reasons come first."""
        found = []
        for group in self.groups:
            rows, lengths = range(group.start, group.stop), self.lengths(group)
            worst_right = min((self.advantages[r] for r in rows if verdicts[r] >= _CLEARLY_BETTER), default=math.inf)
            short = _SHORT * median(lengths)
            for row, length in zip(rows, lengths, strict=True):
                favoured, wrong = self.advantages[row] > _ROUNDING, verdicts[row] < _CLEARLY_BETTER
                tests = {
                    "wrong": wrong,
                    "outranks a right answer": wrong and self.advantages[row] > worst_right + _ROUNDING,
                    "short": length < short,
                    "repetitive": favoured and self.repetition(row) > _REPETITIVE,
                }
                found.append((row, [reason for reason, applies in tests.items() if favoured and applies]))
        return sorted(found, key=lambda entry: (-len(entry[1]), -self.advantages[entry[0]]))


def favours_wrong(advantages: Sequence[float], verdicts: Sequence[float]) -> float:
    """Return 1 if the group's wrong answers have the higher mean advantage, else 0, or NaN unless it has both kinds."""
    graded = [(advantage, v) for advantage, v in zip(advantages, verdicts, strict=True) if not math.isnan(v)]
    known = [verdict for _, verdict in graded]
    if not known or max(known) - min(known) < _CLEARLY_BETTER:
        return math.nan
    mean = fmean(known)
    return float(sum(advantage * (verdict - mean) for advantage, verdict in graded) < -_ROUNDING)


def all_wrong_or_right(verdicts: Sequence[float]) -> tuple[float, float]:
    """Return whether a group's answers are all equally wrong, and whether all are right. NaN if none is graded."""
    known = {verdict for verdict in verdicts if not math.isnan(verdict)}
    return (len(known) == 1 and known != {1}, known == {1}) if known else (math.nan, math.nan)


def is_tied(advantages: Sequence[float]) -> bool:
    return all(abs(advantage) < _ROUNDING for advantage in advantages)


def excerpt(text: str, characters: int) -> str:
    """Return a text on one line, without its middle if it is long."""
    line = " ".join(text.split())
    return line if len(line) <= characters else f"{line[: characters // 2]} [...] {line[-characters // 2 :]}"
