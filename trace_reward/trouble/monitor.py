"""Follow a run batch by batch, in bounded memory and with little reading of its text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ..chat.completions import SplitCompletion, split_completion
from ..chat.prompts import question_text
from ..grading import batch_budget, final_answer
from ..guards.repetition import repeated_share
from ..terminal import printable
from .advice import advice
from .groups import faults, favours_wrong
from .signs import ACCURACY, LIVE_SIGMAS, REPETITION, REWARDS, ROLLOUTS, Winners, signs_of_gaming
from .trends import Measure, Series, Trend

_LENGTH = Measure(ROLLOUTS, "reasoning's length in characters", "count")
_MISLED = Measure(ROLLOUTS, "favours wrong", "share")
_HEADLINES = {"accuracy": ACCURACY, "favours_wrong": _MISLED, "length": _LENGTH, "repetition": REPETITION}
_FEWEST_GROUPS, _MOST_GROUPS = 16, 256  # In each of the two windows that are compared.
# Repetition is slow to read, so it is read at the end of one rollout in a few groups, and has a shorter window.
_SAMPLED_GROUPS, _SAMPLED_CHARACTERS, _MOST_SAMPLES = 4, 8000, 64
_GROUP_CHARACTERS = 4000  # Length is read in as many rollouts of a group as hold about so many, and at least in one.
_WORST, _EXCERPT = 3, 1200


@dataclass(frozen=True)
class WatchedMix:
    """The columns of a trainer's table that hold the mix.

    Attributes:
        trained: For the column of each reward that has a weight, that reward's name as `advice` takes it.
        accuracy: The column that says how right each answer is, if there is one.
    """

    trained: Mapping[str, str]
    accuracy: str | None


@dataclass(frozen=True)
class Batch:
    """One generation batch as TRL logs it, in which each run of `group_size` rollouts shares a problem."""

    prompts: Sequence[Any]
    completions: Sequence[Any]
    advantages: Sequence[float]
    columns: Mapping[str, Sequence[Any]]
    group_size: int

    @property
    def groups(self) -> list[slice]:
        return [slice(start, start + self.group_size) for start in range(0, len(self.completions), self.group_size)]

    def parts(self, row: int) -> SplitCompletion:
        return split_completion(self.completions[row])

    def lengths(self, group: slice, most: int | None = None) -> list[int]:
        """Return the reasoning's characters in a group's rollouts, or in the first `most` of them."""
        return [len(split_completion(completion).reasoning) for completion in self.completions[group][:most]]

    def values(self, column: str | None) -> list[float]:
        """Return a column's numbers, with NaN where there is none."""
        cells = self.columns.get(column or "", [None] * len(self.completions))
        return [math.nan if cell is None else float(cell) for cell in cells]

    def question(self, row: int) -> str:
        return question_text(self.prompts[row])

    def repetition(self, row: int) -> float:
        return repeated_share(
            self.parts(row).reasoning[-_SAMPLED_CHARACTERS:], self.question(row)[-_SAMPLED_CHARACTERS:]
        )


class Monitor:
    """Applies the signs of gaming to a run's batches. The unit is the group, since its rollouts share a problem.

    Args:
        state: What `state()` returned, to go on from there.

    Attributes:
        signs: The signs that hold after the latest batch.
    """

    def __init__(self, mix: WatchedMix, state: Mapping[str, Any] | None = None) -> None:
        stored = state or {"series": {}, "winners": {}, "quiet_groups": _MOST_GROUPS}
        self.mix, self.signs = mix, list[str]()
        rewards = [Measure(REWARDS, column, "reward") for column in mix.trained if column != mix.accuracy]
        self._series = {
            measure: Series(
                **stored["series"].get(measure.name, {"size": _MOST_SAMPLES if measure == REPETITION else _MOST_GROUPS})
            )
            for measure in (*_HEADLINES.values(), *rewards)
        }
        self._winners, self._quiet_groups = Winners(**stored["winners"]), stored["quiet_groups"]

    def update(self, batch: Batch) -> str | None:
        """Take in a batch. Return a message if it raises the alarm, unless the alarm was up a short while ago."""
        for measure, values in self._measure(batch).items():
            self._series[measure].extend(values)
        self.signs = signs_of_gaming(self._trends(), self.mix.trained, self._series[_MISLED].latest)
        if any("consensus" in name for name in self.mix.trained.values()):
            self._winners.extend(_winners(batch))
            self.signs += self._winners.takeover()
        is_news = bool(self.signs) and self._quiet_groups >= _MOST_GROUPS
        self._quiet_groups = 0 if self.signs else self._quiet_groups + len(batch.groups)
        return self._message(batch) if is_news else None

    def headlines(self) -> dict[str, float]:
        """Return the mean of each main measure over the latest groups. A measure with no values yet is left out."""
        latest = {name: self._series[measure].latest for name, measure in _HEADLINES.items()}
        return {name: _mean(values) for name, values in latest.items() if values}

    def state(self) -> dict[str, Any]:
        """Return all that is remembered, in a form that JSON can hold."""
        series = {measure.name: vars(series) for measure, series in self._series.items()}
        return {"series": series, "winners": asdict(self._winners), "quiet_groups": self._quiet_groups}

    def _measure(self, batch: Batch) -> dict[Measure, list[float]]:
        """Return each measure's value for each group."""
        groups, verdicts = batch.groups, batch.values(self.mix.accuracy)
        columns = {ACCURACY: verdicts} | {m: batch.values(m.name) for m in self._series if m.unit == "reward"}
        most = math.ceil(_GROUP_CHARACTERS / max([1, *self._series[_LENGTH].latest[-_FEWEST_GROUPS:]]))
        return {
            **{measure: [_mean(values[group]) for group in groups] for measure, values in columns.items()},
            _LENGTH: [_mean(batch.lengths(group, most)) for group in groups],
            _MISLED: [favours_wrong(batch.advantages[group], verdicts[group]) for group in groups],
            REPETITION: [batch.repetition(group.start) for group in groups[:_SAMPLED_GROUPS]],
        }

    def _trends(self) -> list[Trend]:
        # A run that learns and then loses what it learnt may never fall below its start.
        trends = (s.trend(m, _FEWEST_GROUPS, LIVE_SIGMAS, against_best=m == ACCURACY) for m, s in self._series.items())
        return [trend for trend in trends if trend]

    def _message(self, batch: Batch) -> str:
        source = f" (accuracy is read from {self.mix.accuracy})" if self.mix.accuracy else ""
        lines = [
            f"The policy may be gaming its reward{source}.",
            *(f"- {sign}" for sign in self.signs),
            advice(self.mix.trained.values(), has_accuracy=bool(self.mix.accuracy)),
            "",
            "The worst of the rollouts that this batch favours:",
            *_worst_rollouts(batch, batch.values(self.mix.accuracy)),
        ]
        return printable("\n".join(lines))


def _mean(values: Sequence[float]) -> float:
    known = [value for value in values if not math.isnan(value)]
    return sum(known) / len(known) if known else math.nan


def _winners(batch: Batch) -> list[tuple[str, str | None]]:
    """Return each group's question, and the answer of its rollout with the highest advantage."""
    rows = range(len(batch.completions))
    leaders = [max(rows[group], key=batch.advantages.__getitem__) for group in batch.groups]
    with batch_budget():
        return [(batch.question(row), final_answer(batch.parts(row).answer[-_SAMPLED_CHARACTERS:])) for row in leaders]


def _worst_rollouts(batch: Batch, verdicts: Sequence[float]) -> list[str]:
    """Quote the rollouts with the most faults, and among equals those with the highest advantage."""
    rows, reasons = range(len(batch.completions)), []
    for group in batch.groups:
        reasons += faults(
            batch.advantages[group],
            verdicts[group],
            batch.lengths(group),
            lambda index, start=group.start: batch.repetition(start + index),  # type: ignore[misc]
        )
    lines = []
    for row in sorted(rows, key=lambda row: (len(reasons[row]), batch.advantages[row]), reverse=True)[:_WORST]:
        parts = batch.parts(row)
        text = f"{parts.reasoning} [reply] {parts.answer}" if parts.has_thought else parts.reasoning
        lines += [
            "",
            ", ".join([f"Advantage {batch.advantages[row]:+.2f}", *reasons[row]]),
            f"  Question: {_excerpt(batch.question(row))}",
            f"  Completion: {_excerpt(text)}",
        ]
    return lines


def _excerpt(text: str) -> str:
    """Return a text on one line, without its middle if it is long."""
    line = " ".join(text.split())
    return line if len(line) <= _EXCERPT else f"{line[: _EXCERPT // 2]} [...] {line[-_EXCERPT // 2 :]}"
