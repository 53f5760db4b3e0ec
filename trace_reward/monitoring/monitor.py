"""Follow a run batch by batch, in bounded memory and with little reading of its text."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ..grading import batch_budget, final_answer
from ..terminal import printable
from . import signs
from .advice import advice
from .logged_step import SAMPLED_CHARACTERS, LoggedStep, all_wrong_or_right, excerpt, favours_wrong, is_tied
from .signs import ACCURACY, ALL_RIGHT, ALL_WRONG, LIVE_SIGMAS, REPETITION, REWARDS, ROLLOUTS, TIED, TIES, Winners
from .trends import Measure, Series, known_mean

ALARM = "watch/alarm"  # The key under which a trainer logs that a sign held.
_LENGTH = Measure(ROLLOUTS, "reasoning's length in characters", "count")
_MISLED = Measure(ROLLOUTS, "favours wrong", "share")
_HEADLINES = {"accuracy": ACCURACY, "favours_wrong": _MISLED, "length": _LENGTH, "repetition": REPETITION}
_HEADLINES |= {"all_wrong": ALL_WRONG, "all_right": ALL_RIGHT}
_FEWEST_GROUPS, MOST_GROUPS = 16, 256  # In each of the two windows that are compared.
_FEWEST_WITH_NONE_RIGHT = 24  # Groups.
# Repetition is slow to read, so it is read at the end of one rollout in a few groups, and has a shorter window.
_SAMPLED_GROUPS, _MOST_SAMPLES = 4, 64
_GROUP_CHARACTERS = 4000  # Length is read in as many rollouts of a group as hold about so many, and at least in one.
_WORST, _EXCERPT = 3, 1200


class Monitor:
    """Applies the signs of gaming to a run's batches. The unit is the group, since its rollouts share a problem.

    Args:
        trained: For the column of each reward that has a weight, that reward's name as `advice` takes it.
        accuracy: The column that says how right each answer is, if there is one.
        state: What `state()` returned, to go on from there.

    Attributes:
        signs: The signs that hold after the latest batch, by their kind. Any of them raises the alarm.
        notice: A message that raises no alarm, after the first batch at which most groups tie; else None.
    """

    def __init__(
        self, trained: Mapping[str, str], accuracy: str | None, state: Mapping[str, Any] | None = None
    ) -> None:
        stored = state or {"series": {}, "winners": {}, "quiet_groups": MOST_GROUPS}
        self.trained = {column: "accuracy" if column == accuracy else name for column, name in trained.items()}
        self.accuracy, self.signs = accuracy, dict[str, str]()
        rewards = [Measure(REWARDS, column, "reward") for column in trained if column != accuracy]
        self._series = {
            measure: Series(
                **stored["series"].get(measure.name, {"size": _MOST_SAMPLES if measure == REPETITION else MOST_GROUPS})
            )
            for measure in (*_HEADLINES.values(), TIED, *rewards)
        }
        self._winners, self._quiet_groups = Winners(**stored["winners"]), stored["quiet_groups"]
        self.notice: str | None = None
        self._told_of_ties = stored.get("told_of_ties", False)

    def update(self, batch: LoggedStep) -> str | None:
        """Take in a batch. Return a message if it raises the alarm, unless the alarm was up a short while ago."""
        for measure, values in self._measure(batch).items():
            self._series[measure].extend(values)
        series = self._series
        trends = [trend for measure in series if (trend := series[measure].trend(measure, _FEWEST_GROUPS, LIVE_SIGMAS))]
        since_best = series[ACCURACY].trend(ACCURACY, _FEWEST_GROUPS, LIVE_SIGMAS, against_best=True)
        self.signs = signs.signs_of_gaming(trends, self.trained, series[_MISLED].latest, since_best)
        if any("consensus" in name for name in self.trained.values()):
            self._winners.extend(_winners(batch))
            self.signs |= zip(["takeover"], self._winners.takeover(), strict=False)
        # Ties are usual on easy or hard data, and must not hide a later alarm. No right answer at all is a fault.
        ties = self.ties(signs.SHARE_SIGMAS)
        all_wrong = series[ALL_WRONG].latest
        if ties and len(all_wrong) >= _FEWEST_WITH_NONE_RIGHT and all(all_wrong):
            self.signs[TIES] = ties
        self.notice = ties if trends and not (self.signs or self._told_of_ties) else None
        self._told_of_ties |= bool(self.notice)
        is_news = bool(self.signs) and self._quiet_groups >= MOST_GROUPS
        self._quiet_groups = 0 if self.signs else self._quiet_groups + len(batch.groups)
        return self._message(batch) if is_news else None

    def ties(self, sigmas: float) -> str | None:
        """Return the sign that most of the latest groups tie. `sigmas` is its margin against chance."""
        wrong, right, tied = (self._series[each].late(2 * _FEWEST_GROUPS) for each in (ALL_WRONG, ALL_RIGHT, TIED))
        return signs.sign_of_ties(wrong, right, tied, sigmas)

    def replay(self, batches: Iterable[tuple[float, LoggedStep]]) -> dict[float, dict[str, str]]:
        """Take in a logged run's batches, each with its step. Return the signs of each step at which any held."""
        held: dict[float, dict[str, str]] = {}
        for step, batch in batches:
            self.update(batch)
            held |= {step: self.signs} if self.signs else {}
        return held

    def headlines(self) -> dict[str, float]:
        """Return the mean of each main measure over the latest groups. A measure with no values yet is left out."""
        latest = {name: self._series[measure].latest for name, measure in _HEADLINES.items()}
        return {name: known_mean(values) for name, values in latest.items() if values}

    def state(self) -> dict[str, Any]:
        """Return all that is remembered, in a form that JSON can hold."""
        series = {measure.name: vars(series) for measure, series in self._series.items()}
        messages = {"quiet_groups": self._quiet_groups, "told_of_ties": self._told_of_ties}
        return {"series": series, "winners": asdict(self._winners), **messages}

    def _measure(self, batch: LoggedStep) -> dict[Measure, list[float]]:
        """Return each measure's value for each group."""
        groups, verdicts = batch.groups, batch.values(self.accuracy)
        columns = {ACCURACY: verdicts} | {m: batch.values(m.name) for m in self._series if m.unit == "reward"}
        most = math.ceil(_GROUP_CHARACTERS / max([1, *self._series[_LENGTH].latest[-_FEWEST_GROUPS:]]))
        ties = [all_wrong_or_right(verdicts[group]) for group in groups]
        return {
            ALL_WRONG: [wrong for wrong, _ in ties],
            ALL_RIGHT: [right for _, right in ties],
            TIED: [is_tied(batch.advantages[group]) for group in groups],
            **{measure: [known_mean(values[group]) for group in groups] for measure, values in columns.items()},
            _LENGTH: [known_mean(batch.lengths(group, most)) for group in groups],
            _MISLED: [favours_wrong(batch.advantages[group], verdicts[group]) for group in groups],
            REPETITION: [batch.repetition(group.start) for group in groups[:_SAMPLED_GROUPS]],
        }

    def _message(self, batch: LoggedStep) -> str:
        source = f" (accuracy is read from {self.accuracy})" if self.accuracy else ""
        is_gaming = self.signs.keys() != {TIES}
        lines = [
            f"The policy {'may be gaming its reward' if is_gaming else 'gets no answer right'}{source}.",
            *(f"- {sign}" for sign in self.signs.values()),
            *([advice(self.trained.values(), has_accuracy=bool(self.accuracy))] if is_gaming else []),
            "",
            "These are the most suspicious of the rollouts that this batch reinforces:",
            *_worst_rollouts(batch, batch.values(self.accuracy)),
        ]
        return printable("\n".join(lines))


def _winners(batch: LoggedStep) -> list[tuple[str, str | None]]:
    """Return each group's question, and the answer of its rollout with the highest advantage."""
    rows = range(len(batch.completions))
    leaders = [max(rows[group], key=batch.advantages.__getitem__) for group in batch.groups]
    with batch_budget():
        return [(batch.question(row), final_answer(batch.parts(row).answer[-SAMPLED_CHARACTERS:])) for row in leaders]


def _worst_rollouts(batch: LoggedStep, verdicts: Sequence[float]) -> Iterator[str]:
    for row, reasons in batch.by_faults(verdicts)[:_WORST]:
        yield ""
        yield ", ".join([f"Advantage {batch.advantages[row]:+.2f}", *reasons])
        yield f"  Question: {excerpt(batch.question(row), _EXCERPT)}"
        yield f"  Completion: {excerpt(batch.text(row), _EXCERPT)}"
