"""Read saved rollouts into their steps and groups, and give them verdicts and rewards."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

import pandas as pd

from ...files import columns, fields
from ...files.row import listed
from ...files.sources import ReadLog
from ...files.traces import Trace
from ...rewards.base import Reward, RewardResult
from ...rewards.registry import REWARD_NAMES
from ...rewards.rollout import Rollout, with_groups
from ..baselines import Tokenize
from ..numbers import counted
from ..run_settings import RunSettings, reward_name
from ..saved import SavedRollout, saved_rollout

_CHUNK = 256  # Rollouts per call of a reward.
_GROUPING = "Name the columns that a group shares with --group-by, or give --num-generations."
_NAME_IT = "To choose the column, pass --correct-column."


class SavedRollouts:
    """A file's training rollouts, each counted once. What the user should know about them is added to `reading`.

    Attributes:
        table: What `audit_rewards` reads, but for the verdicts.
        repeats: How many rows were left out as logged twice.
    """

    def __init__(
        self,
        traces: Iterable[Trace],
        run: RunSettings,
        *,
        group_by: Sequence[str] = (),
        num_generations: int | None = None,
        gold_column: str | None = None,
        tokenize: Tokenize | None = None,
        reading: ReadLog,
    ) -> None:
        if num_generations and group_by:
            raise ValueError("Give --group-by or --num-generations, not both.")
        self._notes = reading.notes
        logged_once, self.repeats = without_repeats(traces)
        if reading.runs and not (num_generations or group_by):
            raise ValueError(reading.runs)
        kept = self._without_evaluations(logged_once)
        rows, texts = [trace.row for trace in kept], [_whole_text(trace) for trace in kept]
        self.rollouts = [saved_rollout(trace, run, gold_column) for trace in kept]
        if tokenize:
            self.rollouts = [replace(r, tokens=len(tokenize(t))) for r, t in zip(self.rollouts, texts, strict=True)]
        uncounted = [rollout.row.place for rollout in self.rollouts if rollout.tokens is None]
        if 0 < len(uncounted) < len(rows):
            self._notes.append(f"Lengths are in words, because {uncounted[0]} has no count of tokens.")
        self.length_unit = "words" if uncounted else "tokens"
        for row in {tuple(row.values): row for row in rows}.values():
            if unread := [name for name in columns.reward_columns(row) if not rows[0].find(name)]:
                self._notes.append(f"{listed(unread, ' and ')} in {row.place} is not read: the first row lacks it.")
        step, logged = rows[0].find("step"), rows[0].find("advantage")
        self.table = pd.DataFrame(
            {
                "place": pd.Series([row.place for row in rows], dtype=object),
                "text": pd.Series(texts, dtype=object),
                "rollout": pd.Series(self.rollouts, dtype=object),
                "length": [len(text.split()) for text in texts] if uncounted else [r.tokens for r in self.rollouts],
                "batch": [fields.key(row, step) for row in rows],
                "logged_advantage": [fields.number(row, logged) for row in rows],
            }
        )
        if num_generations:
            keys: list[object] = self._consecutive(num_generations)
        elif group_by:
            keys = [tuple(fields.key(row, row.column(name)) for name in group_by) for row in rows]
        else:
            # An evaluation tool's folder may hold several models' answers to one prompt.
            keys = _by_problem(kept, self.table.batch, run.num_generations, by_model=bool(reading.tools))
        self.table["group"] = pd.factorize(pd.Series(list(zip(self.table.batch, keys, strict=True))))[0]
        if not self.table.group.duplicated().any():
            raise ValueError(f"Every group has one rollout, so every advantage is 0. {_GROUPING}")

    def give_golds(self, golds: Sequence[object]) -> None:
        """Replace the gold of each rollout for which `golds` has one."""
        self.rollouts = [
            r if gold is None else replace(r, gold=gold) for r, gold in zip(self.rollouts, golds, strict=True)
        ]

    def verdict_columns(self) -> list[str]:
        """Return the columns of verdicts. With none and no gold, the user's only reward of 0 and 1 is taken for one."""
        row = self.first.row
        if row.find(*(usual := columns.verdict_columns(row))) or columns.gold_columns(row):
            return usual
        own = [name for name in columns.reward_columns(row) if reward_name(name) not in REWARD_NAMES]
        binary = [name for name in own if self._is_binary(name)]
        if len(binary) == 1:
            self._notes.append(f"The verdicts are {binary[0]!r}, the only reward that is always 0 or 1. {_NAME_IT}")
            return binary
        if binary:
            self._notes.append(f"No verdicts were read, because {listed(binary, ' or ')} could hold them. {_NAME_IT}")
        return usual

    def evaluate(self, reward: Reward) -> list[RewardResult]:
        """Return a reward's result for each rollout."""
        rollouts: Sequence[Rollout] = self.rollouts
        if reward.needs_group:
            rollouts = with_groups(rollouts, list(self.table.group))
        chunks = (rollouts[start : start + _CHUNK] for start in range(0, len(rollouts), _CHUNK))
        return [result for chunk in chunks for result in reward.results(chunk)]

    @property
    def first(self) -> SavedRollout:
        return self.rollouts[0]

    def _is_binary(self, name: str) -> bool:
        values = pd.Series([fields.number(rollout.row, rollout.row.find(name)) for rollout in self.rollouts]).dropna()
        return len(values) > 0 and values.isin((0, 1)).all()

    def _without_evaluations(self, traces: list[Trace]) -> list[Trace]:
        kept = [trace for trace in traces if not fields.flag(trace.row, columns.logged_note(trace.row, "evaluation"))]
        why = "An evaluation writes over TRL's table of completions for its step."
        if not kept:
            raise ValueError(f"No training rollouts are left. {why} Set eval_steps above logging_steps.")
        if left_out := len(traces) - len(kept):
            self._notes.append(f"Left out {counted(left_out, 'row')} that an evaluation logged. {why}")
        return kept

    def _consecutive(self, size: int) -> list[object]:
        batches = self.table.batch
        for step, count in batches.value_counts().items():
            if count % size:
                where = f"Step {step}" if step else "The file"
                raise ValueError(f"{where} has {count} rollouts, which --num-generations {size} does not divide.")
        return list(batches.groupby(batches).cumcount() // size)


def values_of(results: Sequence[RewardResult]) -> pd.Series:
    """Return the results' values, with NaN for None."""
    return pd.Series([result.value for result in results], dtype=float)


def without_repeats(traces: Iterable[Trace]) -> tuple[list[Trace], int]:
    """Drop the rollouts that TRL logged a second time, and count them.

    At every logged step TRL writes its latest rollouts, new or not. So a step's table begins with the end of the one
    before wherever a batch serves several steps, or an evaluation came between.
    """
    kept: list[Trace] = []
    previous: list[object] = []
    repeats = 0
    for _, step in groupby(traces, lambda trace: fields.as_key(trace.row.get("step"))):
        table = list(step)
        marks: list[object] = [(t.prompt, t.completion, t.row.get("advantage")) for t in table]
        logged_by_trl = table[0].row.find("advantage")
        starts = (start for start, mark in enumerate(previous) if logged_by_trl and mark == marks[0])
        overlap = next((len(previous) - s for s in starts if previous[s:] == marks[: len(previous) - s]), 0)
        kept += table[overlap:]
        repeats += overlap
        previous = marks
    return kept, repeats


def _by_problem(traces: list[Trace], batches: pd.Series, size: int | None, by_model: bool) -> list[object]:
    """Return what each rollout shares with its group. A run's `size` separates a step's groups with one prompt."""
    keys: list[object] = []
    seen: Counter[object] = Counter()
    for trace, batch in zip(traces, batches, strict=True):
        row = trace.row
        if fields.is_blank(trace.prompt):
            problem = fields.key(row, row.column(*columns.PROBLEM, cure=_GROUPING))
        else:
            problem = fields.as_key(trace.prompt)
        key = (batch, problem, (row.get("model"), row.get("benchmark")) if by_model else None)
        keys.append((key, seen[key] // size if size else 0))
        seen[key] += 1
    return keys


def _whole_text(trace: Trace) -> str:
    if isinstance(trace.completion, str):
        return trace.completion
    return f"{trace.reasoning}\n\n{trace.parts.answer}".strip() if trace.parts.has_thought else trace.reasoning
