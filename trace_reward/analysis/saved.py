"""Saved rollouts, and their rewards: read where the file has them, computed where it does not."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from ..files import columns, fields
from ..files.columns import gold_columns, logged_note
from ..files.row import Row
from ..files.traces import Trace
from ..rewards.base import Reward, RewardResult
from ..rewards.functions import NO_COLUMN
from ..rewards.gated import GatedReward
from ..rewards.guarded import GuardedTraceReward
from ..rewards.registry import REWARD_NAMES, RewardBuilder
from ..rewards.rollout import Rollout
from ..scorer import TraceScorer
from .numbers import counted
from .run_settings import RunSettings, reward_name


@dataclass(frozen=True)
class SavedRollout(Rollout):
    """A Rollout with the row that it was read from."""

    row: Row = field(default=Row("", {}), repr=False, compare=False)


class _SavedColumns(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise ValueError(f"A reward reads the column {name!r}, which these rollouts do not have. {NO_COLUMN}")


def saved_rollout(trace: Trace, run: RunSettings, gold_column: str | None = None) -> SavedRollout:
    """Rebuild the Rollout that a trainer would have given its rewards."""
    row = trace.row
    rollout = Rollout.from_completion(
        trace.completion,
        question=question_of(trace, run),
        prompt=trace.prompt,
        gold=fields.gold(row, gold_column),
        tokens=fields.token_count(row),
        cut_off=fields.flag(row, row.find("truncated", "cut_off") or logged_note(row, "cut_off")),
        columns=_SavedColumns(row.values),
    )
    return SavedRollout(**vars(rollout), row=row)


def question_of(trace: Trace, run: RunSettings) -> str:
    """Return a trace's question. TRL logs only the prompt, to which the recipe added its instruction."""
    return trace.question.removesuffix(f"\n\n{run.instruction}")


def logged_rewards(row: Row) -> list[str]:
    """Return the names of the rewards that a row holds."""
    return [reward_name(column) for column in columns.reward_columns(row)]


class ColumnReward(Reward):
    """Reads a saved rollout's reward from its row."""

    kind = "column"

    def __init__(self, name: str, column: str) -> None:
        super().__init__(f"{name.removesuffix('_reward')}_reward")
        self.column = column

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        return [RewardResult(_or_none(fields.number(_row(rollout), self.column))) for rollout in rollouts]

    def settings(self) -> dict[str, object]:
        return {"column": self.column}


class Verdicts(Reward):
    """Reads a saved rollout's verdict from the first of `columns` that its row has, and else grades it."""

    kind = "verdicts"

    def __init__(self, grader: Reward, columns: Sequence[str]) -> None:
        super().__init__(grader.__name__)
        self.grader, self.columns, self.gold_columns = grader, columns, grader.gold_columns
        self._unusable: dict[str, str] = {}  # By place, the cell that gave no verdict.

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        to_grade = [rollout.gold is not None and not _row(rollout).find(*self.columns) for rollout in rollouts]
        results = self.grader.results(rollouts, to_grade)
        for index, row in enumerate(map(_row, rollouts)):
            column = row.find(*self.columns)
            value = results[index].value if to_grade[index] else _or_none(fields.verdict(row, column))
            results[index] = RewardResult(value)
            if value is None and (cell := column or next(iter(gold_columns(row)), None)):
                self._unusable[row.place] = row.describe(cell)
        return results

    @property
    def notes(self) -> list[str]:
        """A sentence on the rows so far whose cell held no verdict or no usable gold, if there were any."""
        first, rows = next(iter(self._unusable.values()), None), counted(len(self._unusable), "row")
        return [f"Accuracy leaves out {rows} with no verdict or usable gold. The first is {first}."] if first else []

    def settings(self) -> dict[str, object]:
        return {"grader": f"({self.grader.signature})"}


class SavedRewards(RewardBuilder):
    """Builds the rewards of a file's rollouts. `sources` says where each one's values come from.

    A reward that `first`, the file's first rollout, holds in a column is read from there, also inside a gate.
    `accuracy` is otherwise the verdict. With `regrade`, neither it nor what it gates is read. Only the names in
    `importable`, which the user gave, are ever imported.
    """

    def __init__(
        self,
        first: SavedRollout,
        run: RunSettings,
        load_scorer: Callable[[], TraceScorer],
        verdict_columns: Sequence[str] | None = None,
        regrade: bool = False,
        importable: Collection[str] = (),
    ) -> None:
        settings = {"length": run.length, "strict": run.strict, "min_contribution": run.min_contribution}
        super().__init__(load_scorer, **settings)  # type: ignore[arg-type]
        self._computing = RewardBuilder(lambda: self.scorer, **settings)  # type: ignore[arg-type]
        self._unloaded = RewardBuilder()  # Shows what a reward is made of, and loads no tagger.
        self._first, self._regrade, self._importable = first, regrade, importable
        if verdict_columns is None:
            verdict_columns = columns.verdict_columns(first.row)
        self.verdicts = Verdicts(self._computing.build("accuracy"), verdict_columns)
        self.sources: dict[str, str] = {}

    def build(self, name: str) -> Reward:
        name, row = reward_name(name), self._first.row
        if name not in REWARD_NAMES and not (":" in name and name in self._importable):
            logged_as, cure = name.rpartition(":")[2], f"The built-in rewards are: {', '.join(REWARD_NAMES)}."
            return self._read(name, row.find(name, logged_as, f"{logged_as}_reward") or row.column(name, cure=cure))
        kind = self._unloaded.build(name)
        column = row.find(f"{name}_reward") or logged_note(row, f"{name}_reward")
        if column and not (self._regrade and kind.gold_columns):
            return self._read(name, column)
        if name == "accuracy":
            if (column := columns.verifier_column(row)) and column == row.find(*self.verdicts.columns):
                return self._read(name, column)  # Unlike a verdict, it keeps its partial credit.
            self.sources[name] = "the verdicts"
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

    def build_alone(self, names: Iterable[str]) -> dict[str, Reward]:
        """Build rewards by name, for a command that takes each rollout by itself."""
        rewards = {reward_name(name): self.build(name) for name in names}
        has_verdict = self._first.row.find(*self.verdicts.columns) or gold_columns(self._first.row)
        for name, reward in rewards.items():
            if reward.needs_group:
                raise ValueError(f"The reward {name} compares the rollouts of a group. Compute it with `audit`.")
            if reward.gold_columns and not has_verdict:
                raise ValueError(f"The reward {name} needs verdicts on the answers. Give a column `correct` or `gold`.")
        return rewards

    def compares_groups(self, name: str) -> bool:
        """Whether the reward of this name, logged or not, rewards agreement within a group."""
        return name in REWARD_NAMES and self._unloaded.build(name).needs_group

    def guarded(self, names: Iterable[str]) -> GuardedTraceReward | None:
        """Return the guarded reward, to be computed, if one of the named rewards is it or gates it."""
        if not {"guarded_trace", "gated_guarded_trace"} & set(map(reward_name, names)):
            return None
        return cast(GuardedTraceReward, self._computing.build("guarded_trace"))

    def _read(self, name: str, column: str) -> Reward:
        self.sources[name] = f"column {column}"
        return ColumnReward(name, column)


def _row(rollout: Rollout) -> Row:
    assert isinstance(rollout, SavedRollout)
    return rollout.row


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else value
