"""Saved rollouts in their groups, and their rewards: read where the file has them, computed where it does not."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from ...completions import split_completion
from ...files import fields
from ...files.row import Row
from ...files.tables import read_rows
from ...rewards.accuracy import AccuracyReward
from ...rewards.base import Reward
from ...rewards.length import LengthReward
from ...rewards.registry import REWARD_NAMES, RewardBuilder
from ...scorer import TraceScorer
from ..baselines import Tokenize

_CHUNK = 256  # Rollouts per call of a reward.


def parse_mix(entries: Sequence[str]) -> dict[str, float]:
    """`["trace=0.1", "accuracy"]` as weights by name."""
    weights: dict[str, float] = {}
    for entry in entries:
        name, given, weight = (part.strip() for part in entry.partition("="))
        if name.lower().removesuffix("_reward") in REWARD_NAMES:
            name = name.lower().removesuffix("_reward")
        if name in weights:
            raise ValueError(f"The reward {name!r} is listed twice. List it once, with its weight.")
        try:
            weights[name] = float(weight) if given else 1.0
        except ValueError:
            weights[name] = math.nan
        if not name or not math.isfinite(weights[name]):
            raise ValueError(f"Write one --reward for each, as NAME or NAME=WEIGHT (trace=0.1), not {entry!r}.")
    return weights


class SavedRollouts:
    """`table` is what `audit_rewards` reads. `sources` says where the verdicts and each reward came from."""

    def __init__(
        self,
        path: Path,
        *,
        column: str | None = None,
        group_by: Sequence[str] = (),
        num_generations: int | None = None,
        correct_column: str | None = None,
        gold_column: str | None = None,
        tokenize: Tokenize | None = None,
    ) -> None:
        if correct_column and gold_column:
            raise ValueError("Give --correct-column to read verdicts or --gold-column to grade, not both.")
        self._rows = list(read_rows(path))
        if not self._rows:
            raise ValueError(f"{path} has no rows.")
        first = self._rows[0]
        names = [column] if column else ["completion", "response", "text", "think", "reasoning"]
        self._completion = first.column(*names, cure="Name the completions' column with --column.")
        self._prompt, self._tokenize = first.find("prompt", "question"), tokenize
        self._ids = first.find("completion_ids")
        self.length_unit = "tokens" if tokenize or self._ids else "words"
        self.sources: dict[str, str] = {}
        step, logged = first.find("step"), first.find("advantage")
        self.table = pd.DataFrame(
            {
                "place": [row.place for row in self._rows],
                "text": [self._text(row) for row in self._rows],
                "length": [len(self._tokens(row)) for row in self._rows],
                "batch": [fields.key(row, step) for row in self._rows],
                "logged_advantage": [fields.number(row, logged) for row in self._rows],
            }
        )
        self.table["group"] = self._groups(group_by, num_generations)
        self.table["correct"] = self._verdicts(correct_column, gold_column)

    def logged_mix(self) -> dict[str, float]:
        if names := [name for name in self._rows[0].values if name.lower().endswith("_reward")]:
            return parse_mix(names)
        raise ValueError(
            "No column's name ends in _reward. Name the mix, such as --reward accuracy --reward trace=0.1."
        )

    def rewards(
        self, names: Sequence[str], load_scorer: Callable[[], TraceScorer], length: LengthReward
    ) -> pd.DataFrame:
        first, scorer = self._rows[0], cache(load_scorer)

        @cache
        def plan(name: str) -> Callable[[], pd.Series]:
            """Finds every mistake before the first slow reward starts."""
            if name == "accuracy" and not first.find("accuracy_reward"):
                self._need_verdicts(name)
                self.sources[name] = "the verdicts"
                return lambda: self.table.correct
            column = first.find(f"{name}_reward") if name in REWARD_NAMES else first.find(name, f"{name}_reward")
            if column or name not in REWARD_NAMES:
                column = column or first.column(name, cure=f"The built-in rewards are: {', '.join(REWARD_NAMES)}.")
                self.sources[name] = f"column {column}"
                return lambda: pd.Series([fields.number(row, column) for row in self._rows])
            if name.startswith("gated_"):  # By the verdicts, because a trainer's log has no gold to grade again.
                self._need_verdicts(name)
                inner = plan(name.removeprefix("gated_"))
                self.sources[name] = f"{name.removeprefix('gated_')} where the verdict is right"
                return lambda: inner().where(self.table.correct == 1, self.table.correct)
            if name == "length" and self.length_unit != "tokens":
                raise ValueError("The length reward counts tokens. Name the policy's tokenizer with --tokenizer.")
            if name == "guarded_trace":
                first.column("prompt", "question", cure="The guarded reward compares the reasoning with its prompt.")
            reward = RewardBuilder(scorer, length).build(name)
            self.sources[name] = "computed" + ("" if name == "length" else f" with {scorer().signature}")
            return cache(lambda: self._compute(reward))

        plans = {name: plan(name) for name in names}
        return pd.DataFrame({name: values() for name, values in plans.items()})

    def _text(self, row: Row) -> str:
        parts = split_completion(fields.completion(row, self._completion))
        if isinstance(text := row[self._completion], str):
            return text
        return f"{parts.reasoning}\n\n{parts.answer}".strip() if parts.has_thought else parts.reasoning

    def _tokens(self, row: Row) -> Sequence[Any]:
        if self._tokenize:
            return self._tokenize(self._text(row))
        if not self._ids:
            return self._text(row).split()
        if not isinstance(ids := row[self._ids], list):
            raise ValueError(f"{row.place}: {self._ids!r} is not a list. Count tokens with --tokenizer instead.")
        return ids

    def _groups(self, group_by: Sequence[str], size: int | None) -> pd.Series:
        first, batches = self._rows[0], self.table.batch
        if size and group_by:
            raise ValueError("Give --group-by or --num-generations, not both.")
        if size:
            for step, count in batches.value_counts().items():
                if count % size:
                    where = f"Step {step}" if step else "The file"
                    raise ValueError(f"{where} has {count} rollouts, which --num-generations {size} does not divide.")
            keys = list(batches.groupby(batches).cumcount() // size)
        else:
            cure = "Name the columns that a group shares with --group-by, or give --num-generations."
            columns = [first.column(name) for name in group_by] or [first.column("prompt", "question", cure=cure)]
            keys = [tuple(fields.key(row, column) for column in columns) for row in self._rows]
        return pd.Series(pd.factorize(pd.Series(list(zip(batches, keys, strict=True))))[0])

    def _verdicts(self, correct_column: str | None, gold_column: str | None) -> pd.Series:
        first = self._rows[0]
        if not gold_column and (column := fields.chosen(first, correct_column, "correct", "accuracy_reward")):
            self.sources["verdicts"] = f"column {column}"
            return pd.Series([fields.verdict(row, column) for row in self._rows])
        if gold := fields.chosen(first, gold_column, "gold", "solution", "answer"):
            self.sources["verdicts"] = f"graded against column {gold}"
            return self._compute(AccuracyReward(), solution=gold)
        self.sources["verdicts"] = "none"
        return pd.Series(math.nan, self.table.index)

    def _need_verdicts(self, name: str) -> None:
        if self.table.correct.isna().all():
            raise ValueError(f"The reward {name} needs verdicts. Name them with --correct-column or --gold-column.")

    def _compute(self, reward: Reward, **columns: str) -> pd.Series:
        columns |= {"completions": self._completion} | ({"prompts": self._prompt} if self._prompt else {})
        values: list[float | None] = []
        for start in range(0, len(self._rows), _CHUNK):
            batch = {
                name: [row[column] for row in self._rows[start : start + _CHUNK]] for name, column in columns.items()
            }
            ids = [range(length) for length in self.table.length[start : start + _CHUNK]]  # Only their count is read.
            values += reward(**batch, completion_ids=ids if reward.needs_tokens else None)
        return pd.Series(values, dtype=float)
