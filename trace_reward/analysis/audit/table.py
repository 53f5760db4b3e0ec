"""Read and reward saved rollouts into a table of numbers. Only a few groups are held parsed at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import pandas as pd

from ...files import fields
from ...files.columns import logged_note
from ...files.traces import Trace
from ...rewards.base import Reward
from ...rewards.rollout import Rollout, with_groups
from ...runs.rollouts import LoggedRollouts, step_number
from ..saved import SavedRollout

_CHUNK_ROWS, _CHUNK_CHARACTERS = 256, 1_000_000
_SAMPLE_CHARACTERS = 10_000_000

Parse = Callable[[Trace], SavedRollout]


def whole_text(trace: Trace) -> str:
    if isinstance(trace.completion, str):
        return trace.completion
    parts = trace.parts
    return f"{parts.reasoning}\n\n{parts.answer}".strip() if parts.has_thought else parts.reasoning


def sample_stride(characters: pd.Series) -> int:
    """Return the least n such that every nth of these texts makes a sample that the guards can read in a minute."""
    return int(characters.sum()) // _SAMPLE_CHARACTERS + 1


def chunks(groups: Iterable[Sequence[Trace]], parse: Parse) -> Iterator[list[Rollout]]:
    """Yield the rollouts of whole groups, of which each knows its group, in lists of bounded size."""
    chunk: list[Rollout] = []
    for group in groups:
        chunk += with_groups(list(map(parse, group)), [0] * len(group))
        if (
            len(chunk) >= _CHUNK_ROWS
            or sum(len(each.reasoning) + len(each.reply) for each in chunk) >= _CHUNK_CHARACTERS
        ):
            yield chunk
            chunk = []
    if chunk:
        yield chunk


def read_table(
    logged: LoggedRollouts, parse: Parse, verdicts: Reward, rewards: Mapping[str, Reward], vote: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return what is known of each rollout, and each reward's values.

    `credit` is the verdict with any partial credit, and `correct` counts that as wrong. `labels` are the initials that
    a TRACE reward logged or has just noted. The final `answer` is read only for a `vote`.
    """
    facts, values = [], []
    for rollouts in chunks(logged.groups, parse):
        credits, *results = (each.results(rollouts) for each in (verdicts, *rewards.values()))
        for rollout, credit, *own in zip(rollouts, credits, *results, strict=True):
            trace = logged.traces[len(facts)]
            noted = (note for result in own for key, note in result.notes.items() if key.split("/")[-1] == "labels")
            values.append([result.value for result in own])
            facts.append(
                {
                    "credit": credit.value,
                    "tokens": rollout.tokens,
                    "words": len(whole_text(trace).split()),
                    "characters": len(rollout.reasoning),
                    "cut_off": bool(rollout.cut_off),
                    "labels": str(trace.row.values.get(logged_note(trace.row, "labels") or "") or next(noted, "")),
                    "answer": rollout.reading.answer if vote else None,
                    "problem": hash(fields.as_key(rollout.question or trace.row.get("problem_id") or trace.prompt)),
                }
            )
    table = pd.DataFrame(facts).astype({"credit": float, "tokens": float})
    table["correct"] = table.credit // 1
    table["group"] = [number for number, group in enumerate(logged.groups) for _ in group]
    table["batch"] = [step for step, groups in logged.steps.items() for group in groups for _ in group]
    table["step"], table["logged_advantage"] = table.batch.map(step_number), logged.column("advantage")
    return table, pd.DataFrame(values, columns=list(rewards), dtype=float)
