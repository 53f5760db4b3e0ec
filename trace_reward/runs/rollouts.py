"""Read a run's logged rollouts into their steps and groups. This is the file to edit when TRL changes its logs."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from ..chat.delimiters import tag_names
from ..files import columns, fields
from ..files.row import Row
from ..files.scores import SUFFIXES
from ..files.sources import ReadLog, is_scored
from ..files.tables import read_rows
from ..files.traces import Trace, read_traces
from ..monitoring.logged_step import LoggedStep
from .folder import RunFolder
from .settings import RunSettings, read_run_settings

_GROUPING = "Name the columns that a group shares with --group-by, or give --num-generations."
_OVERWRITTEN = "When TRL evaluates, it overwrites the training rollouts that it logged at that step."


@dataclass(frozen=True)
class LoggedRollouts:
    """The training rollouts of a run or a file, each once.

    Attributes:
        steps: Each step's groups. Steps that are numbers come in their order.
        repeats: How many rows were left out as logged twice.
    """

    steps: dict[str, list[list[Trace]]]
    repeats: int

    @cached_property
    def groups(self) -> list[list[Trace]]:
        return [group for groups in self.steps.values() for group in groups]

    @cached_property
    def traces(self) -> list[Trace]:
        """The rollouts, group by group. A column has a value for each, in this order."""
        return [trace for group in self.groups for trace in group]

    @property
    def is_run(self) -> bool:
        """Whether the steps are numbers, and at least two."""
        return len(self.steps) > 1 and all(math.isfinite(step_number(step)) for step in self.steps)

    def column(self, name: str) -> list[float]:
        """Return a column's numbers, with NaN where there is none."""
        return [fields.number(trace.row, trace.row.find(name)) for trace in self.traces]

    def batches(
        self, values: Mapping[str, Sequence[float]], advantages: Sequence[float]
    ) -> Iterator[tuple[float, LoggedStep]]:
        """Yield each step's number and LoggedStep, with its part of the columns `values` and of the `advantages`."""
        rows = slice(0)
        for step, groups in self.steps.items():
            rows = slice(rows.stop, rows.stop + sum(map(len, groups)))
            yield step_number(step), as_batch(groups, advantages[rows], {name: values[name][rows] for name in values})


def as_batch(
    groups: list[list[Trace]], advantages: Sequence[float], values: Mapping[str, Sequence[float]]
) -> LoggedStep:
    traces = [trace for group in groups for trace in group]
    prompts, completions = [trace.prompt or trace.question for trace in traces], [trace.completion for trace in traces]
    return LoggedStep(prompts, completions, advantages, values, list(map(len, groups)), traces[0].tags)


def step_number(step: str) -> float:
    try:
        return float(step)
    except ValueError:
        return math.inf


def input_settings(source: Path, reasoning_tags: Sequence[Any] | None) -> RunSettings:
    """Return the settings of a command's input. Its tags are the user's, else those that it was scored or run with."""
    run = read_run_settings(source)
    if not reasoning_tags and source.is_file() and source.suffix.lower() in SUFFIXES:
        first = next(read_rows(source), None)
        reasoning_tags = first.get("reasoning_tags") if first and is_scored(first) else None
    return replace(run, reasoning_tags=tag_names(reasoning_tags)) if reasoning_tags else run


def read_input(source: Path, run: RunSettings, reading: ReadLog | None = None, **named: Any) -> Iterator[Trace]:
    """Yield the traces of a command's input as its run read them. `named` holds the columns that the user named."""
    traces = read_traces(source, reading=reading, tags=run.reasoning_tags, **named)
    for trace in _with_evaluations_marked(source, traces):
        # TRL logs only the prompt, in which the recipe's instruction follows the question.
        yield replace(trace, question=trace.question.removesuffix(f"\n\n{run.instruction}"))


def _with_evaluations_marked(source: Path, traces: Iterable[Trace]) -> Iterator[Trace]:
    """Mark the rows of each table that an evaluation wrote over, as our rewards do. The trainer's state tells."""
    if not (run := RunFolder.around(source)) or not run.tables:
        yield from traces
        return
    evaluated = {0} | {entry.get("step") for entry in run.log if any(key.startswith("eval_") for key in entry)}
    saved, every = run.state.get("global_step", 0), run.state.get("eval_steps")
    for trace in traces:
        step = trace.row.get("step") or 0  # No training step has the number 0.
        # The run may have gone on after its last checkpoint.
        if step in evaluated or (every and every in evaluated and step > saved and step % every == 0):
            trace = replace(trace, row=Row(trace.row.place, trace.row.values | {"trainer/state/evaluation": True}))
        yield trace


def group_rollouts(
    traces: Iterable[Trace],
    reading: ReadLog,
    run_size: int | None = None,
    group_by: Sequence[str] = (),
    consecutive: int | None = None,
) -> LoggedRollouts:
    """Group each step's rollouts: by the columns `group_by`, into so many `consecutive` rows, or else by their prompt.

    A run's own group size, `run_size`, separates two groups of a step that have one prompt. What the user should know
    is added to `reading`.
    """
    if consecutive and group_by:
        raise ValueError("Give --group-by or --num-generations, not both.")
    logged_once, repeats = _without_repeats(traces)
    if reading.runs and not (consecutive or group_by):
        raise ValueError(reading.runs)
    kept = [trace for trace in logged_once if not fields.flag(trace.row, columns.logged_note(trace.row, "evaluation"))]
    if not kept:
        raise ValueError(f"No training rollouts are left. {_OVERWRITTEN} Set eval_steps above logging_steps.")
    if left_out := len(logged_once) - len(kept):
        reading.notes.append(f"Left out {left_out:,} rows that an evaluation logged. {_OVERWRITTEN}")
    if repeats:
        reading.notes.append(f"{repeats:,} rows repeat rollouts that an earlier step logged. They count only once.")

    steps: dict[str, dict[object, list[Trace]]] = defaultdict(lambda: defaultdict(list))
    seen: Counter[object] = Counter()
    step_column, size = kept[0].row.find("step"), consecutive or (None if group_by else run_size)
    for trace in kept:
        step = fields.key(trace.row, step_column)
        shared = () if consecutive else _shared(trace, group_by, by_model=bool(reading.tools))
        steps[step][shared, seen[step, shared] // size if size else 0].append(trace)
        seen[step, shared] += 1
    for step in steps:
        if consecutive and (count := seen[step, ()]) % consecutive:
            where = f"Step {step}" if step else "The file"
            raise ValueError(f"{where} has {count} rollouts, which --num-generations {consecutive} does not divide.")
    logged = LoggedRollouts({step: list(steps[step].values()) for step in sorted(steps, key=step_number)}, repeats)
    if len(logged.groups) == len(kept):
        raise ValueError(f"Every group has one rollout, so every advantage is 0. {_GROUPING}")
    return logged


def _shared(trace: Trace, group_by: Sequence[str], by_model: bool) -> tuple[str, ...]:
    """Return what a rollout shares with its group. An evaluation tool's folder may hold several models' answers."""
    row = trace.row
    if group_by:
        return tuple(fields.key(row, row.column(name)) for name in group_by)
    model = [fields.as_key(row.get(name)) for name in ("model", "benchmark") if by_model]
    if fields.is_blank(trace.prompt):
        return (fields.key(row, row.column(*columns.PROBLEM, hint=_GROUPING)), *model)
    return (fields.as_key(trace.prompt), trace.question, *model)


def _without_repeats(traces: Iterable[Trace]) -> tuple[list[Trace], int]:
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
