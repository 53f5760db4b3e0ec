"""Saved rollouts, and their rewards: read where the file has them, computed where it does not."""

import math
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, cast

from ..files import columns, fields
from ..files.columns import gold_columns, logged_note
from ..files.questions import has_options, row_gold
from ..files.row import Row
from ..files.sources import is_scored
from ..files.traces import Trace
from ..files.verdicts import credit, verdict_columns
from ..grading.gold import GOLD_COLUMNS
from ..rewards.base import Reward, RewardResult
from ..rewards.batch import Batch
from ..rewards.functions import NO_COLUMN
from ..rewards.gated import GatedReward
from ..rewards.guarded import GuardedTraceReward
from ..rewards.registry import REWARD_NAMES, RewardBuilder, checked_names
from ..rewards.rollout import Rollout
from ..runs.settings import RunSettings, reward_name
from ..scorer import TraceScorer
from .numbers import counted


class _SavedColumns(dict[str, Any]):
    """A saved rollout's columns, with the row that they were read from."""

    def __init__(self, row: Row) -> None:
        super().__init__(row.values)
        self.row = row

    def __missing__(self, name: str) -> Any:
        raise ValueError(f"A reward reads the column {name!r}, which these rollouts do not have. {NO_COLUMN}")


def saved_rollout(trace: Trace, gold_column: str | None = None) -> Rollout:
    """Rebuild the Rollout that a trainer would have given its rewards."""
    row = trace.row
    gold = fields.gold(row, gold_column)
    if gold and has_options(row):  # An index or a label means nothing without the options.
        column = next(iter(gold))
        option = row_gold(row, gold_column)
        gold = {column: option.text if option else None}
    return Rollout.from_completion(
        trace.completion,
        reasoning_tags=trace.tags,
        question=trace.question,
        prompt=trace.prompt,
        gold=gold,
        tokens=fields.token_count(row),
        cut_off=fields.flag(row, row.find("truncated", "cut_off") or logged_note(row, "cut_off")),
        columns=_SavedColumns(row),
    )


def asked_name(spelling: str, first: Row) -> str:
    """Return a reward's name as the user gave it. With a dot, it is a path to a column or else one to import."""
    return checked_names([spelling])[0] if "." in spelling and not first.find(spelling) else reward_name(spelling)


def logged_rewards(row: Row) -> list[str]:
    """Return the names of the rewards that a row holds."""
    return [reward_name(column) for column in columns.reward_columns(row)]


class ColumnReward(Reward):
    """Reads a saved rollout's reward from its row."""

    kind = "column"

    def __init__(self, name: str, column: str) -> None:
        super().__init__(f"{name.removesuffix('_reward')}_reward")
        self.column = column
        self.gold_columns = GOLD_COLUMNS if name == "accuracy" else ()

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        return [RewardResult(_or_none(fields.number(_row(rollout), self.column))) for rollout in rollouts]


class Verdicts(Reward):
    """Reads how right a saved rollout's answer is from its row, and grades it where the row does not say.

    `names` are the columns to try, and none means that every answer is graded. By default each row's own is found.
    """

    kind = "verdicts"

    def __init__(self, run: RunSettings, names: Sequence[str] | None = None) -> None:
        self.grader = RewardBuilder(**run.for_builder).build("accuracy")
        super().__init__(self.grader.__name__)
        self.gold_columns = self.grader.gold_columns
        self._names = names
        self._unusable: dict[str, str] = {}  # By place, the cell that gave no verdict.

    def column_of(self, row: Row) -> str | None:
        return row.find(*(verdict_columns([row]) if self._names is None else self._names))

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        to_grade = [each.gold is not None and not self.column_of(_row(each)) for each in rollouts]
        grades = self.grader.results(Batch(rollouts), to_grade)
        results = []
        for row, is_graded, grade in zip(map(_row, rollouts), to_grade, grades, strict=True):
            column = self.column_of(row)
            value = grade.value if is_graded else _or_none(credit(row, column))
            results.append(RewardResult(value))
            cells = [column] if column else gold_columns(row)
            if value is None and cells:
                self._unusable[row.place] = row.describe(cells[0])
        return results

    def is_right(self, trace: Trace) -> float:
        """Return 1, 0 or NaN. Partial credit is not a right answer."""
        with warnings.catch_warnings(action="ignore"):  # The grader's warnings give advice on training.
            [verdict] = self.evaluate([saved_rollout(trace)])
        return math.nan if verdict.value is None else verdict.value // 1

    @property
    def notes(self) -> list[str]:
        """A sentence on the rows so far whose cell held no verdict or no usable gold, if there were any."""
        first = next(iter(self._unusable.values()), None)
        rows = counted(len(self._unusable), "row")
        return [f"Accuracy leaves out {rows} with no verdict or usable gold. The first is {first}."] if first else []

    def settings(self) -> dict[str, object]:
        return {"grader": self.grader.signature}


class SavedRewards(RewardBuilder):
    """Builds the rewards of a file's rollouts. `sources` says where each one's values come from.

    A reward that `first`, the file's first rollout, holds in a column is read from there, also inside a gate, unless
    it is among `recomputed`. `accuracy` is otherwise the verdict. Only the names in `importable`, which the user gave,
    are ever imported.
    """

    def __init__(
        self,
        first: Rollout,
        run: RunSettings,
        load_scorer: Callable[[], TraceScorer],
        verdicts: Sequence[str] | None = None,
        recomputed: Iterable[str] = (),
        importable: Collection[str] = (),
    ) -> None:
        super().__init__(load_scorer, **run.for_builder)
        self._computing = RewardBuilder(lambda: self.scorer, **run.for_builder)
        self._unloaded = RewardBuilder()  # Shows what a reward is made of, and loads no tagger.
        self._first = first
        self._row = _row(first)
        self._importable = importable
        self._recomputed = set(recomputed)
        # What `score` once computed may be of another text or release, and costs little to redo from its labels.
        # A trainer's own rewards, which stand beside its advantages, are kept.
        if is_scored(self._row) and not self._row.find("advantage"):
            self._recomputed.update(name for name in REWARD_NAMES if "trace" in name)
        self.verdicts = Verdicts(run, verdicts)
        self.sources: dict[str, str] = {}

    def build(self, name: str) -> Reward:
        name = reward_name(name)
        row = self._row
        may_import = ":" in name and name in self._importable
        if name not in REWARD_NAMES and not may_import:
            logged_as = name.rpartition(":")[2]
            hint = f"The built-in rewards are: {', '.join(REWARD_NAMES)}."
            return self._read(name, row.find(name, logged_as, f"{logged_as}_reward") or row.column(name, hint=hint))
        kind = self._unloaded.build(name)
        column = row.find(f"{name}_reward") or logged_note(row, f"{name}_reward")
        if column and name not in self._recomputed:
            return self._read(name, column)
        if kind.gold_columns and self.verdict_source == "none":
            raise ValueError(f"The reward {name} needs verdicts on the answers. Give a column `correct` or `gold`.")
        if name == "accuracy":
            self.sources[name] = self.verdict_source
            return self.verdicts
        if kind.needs_tokens and self._first.tokens is None:
            raise ValueError(
                f"The reward {name} counts tokens. Give them in a column `tokens`, or name the policy's tokenizer "
                "with audit's --tokenizer."
            )
        if isinstance(kind, GuardedTraceReward) and not self._first.question and self._first.prompt is None:
            raise ValueError(
                f"{row.place}: the guarded reward compares the reasoning with its question, and there is none. Name "
                "its column with --prompt-column, or give a --text its --question."
            )
        reward = super().build(name)
        self.sources[name] = f"computed as {reward.signature}"
        if isinstance(reward, GatedReward):
            gated, gate = (reward_name(part.__name__) for part in (reward.reward, reward.accuracy))
            self.sources[name] = f"{gated}, gated on {gate}"
        return reward

    @property
    def verdict_source(self) -> str:
        """Say where the verdicts come from."""
        if column := self.verdicts.column_of(self._row):
            return f"column {column}"
        gold = self._first.gold
        golds = list(gold) if isinstance(gold, dict) else gold_columns(self._row)
        return f"graded against {golds[0]!r}" if golds else "none"

    def guarded(self, names: Iterable[str]) -> GuardedTraceReward | None:
        """Return the guarded reward, to be computed, if one of the named rewards is it or gates it."""
        if not {"guarded_trace", "gated_guarded_trace"} & set(map(reward_name, names)):
            return None
        return cast(GuardedTraceReward, self._computing.build("guarded_trace"))

    def _read(self, name: str, column: str) -> Reward:
        self.sources[name] = f"column {column}"
        return ColumnReward(name, column)


def rewards_alone(
    first: Rollout, run: RunSettings, scorer: TraceScorer, asked: Sequence[str], otherwise: Iterable[str] = ()
) -> tuple[SavedRewards, dict[str, Reward]]:
    """Build the rewards `asked` for, which are always computed, or else `otherwise`. None may need a group."""
    row = _row(first)
    asked = [asked_name(name, row) for name in asked]
    has_gold = bool(gold_columns(row))
    if "accuracy" in asked and not has_gold and (verdicts := verdict_columns([row])):
        raise ValueError(
            f"--reward accuracy grades the answers, and {row.place} has no gold. Give it in a column named "
            f"{' or '.join(columns.GOLD)}, or leave the reward out to keep the column {verdicts[0]!r}."
        )
    recomputed = set(REWARD_NAMES if asked else ())
    if first.tokens is None and row.find("advantage"):  # TRL logs the length reward, and not the length.
        recomputed.discard("length")
    verdict_names: list[str] | None = [] if asked and has_gold else None  # With no names, every answer is graded.
    builder = SavedRewards(first, run, lambda: scorer, verdict_names, recomputed, asked)
    rewards = {reward_name(name): builder.build(name) for name in asked or otherwise}
    if grouped := [name for name, reward in rewards.items() if reward.needs_group]:
        raise ValueError(f"The reward {grouped[0]} compares the rollouts of a group. Compute it with `audit`.")
    return builder, rewards


def _row(rollout: Rollout) -> Row:
    return cast(_SavedColumns, rollout.columns).row


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else value
