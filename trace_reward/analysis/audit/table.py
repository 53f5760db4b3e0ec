"""Read and reward saved rollouts into a table of numbers. Only a few groups are held parsed at a time."""

from collections.abc import Callable, Mapping

import pandas as pd

from ...files import fields
from ...files.columns import logged_note
from ...files.traces import Trace
from ...rewards.base import Reward
from ...rewards.batch import Batch
from ...rewards.mix_rules import MixRules
from ...rewards.rollout import Rollout, with_groups
from ...runs.rollouts import LoggedRollouts, step_number
from ..score.records import batches

_SAMPLE_CHARACTERS = 10_000_000

Parse = Callable[[Trace], Rollout]


def whole_text(trace: Trace) -> str:
    if isinstance(trace.completion, str):
        return trace.completion
    parts = trace.parts
    return f"{parts.reasoning}\n\n{parts.answer}".strip() if parts.has_thought else parts.reasoning


def sample_stride(characters: pd.Series) -> int:
    """Return the least n such that every nth of these texts makes a sample that the guards can read in a minute."""
    return int(characters.sum()) // _SAMPLE_CHARACTERS + 1


def read_table(
    logged: LoggedRollouts, parse: Parse, verdicts: Reward, rewards: Mapping[str, Reward], rules: MixRules, vote: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return what is known of each rollout, and each reward's values.

    `credit` is the verdict with any partial credit, and `correct` counts that as wrong. `labels` are the initials that
    a TRACE reward logged or has just noted. The final `answer` is read only for a `vote`.
    """
    groups = [number for number, group in enumerate(logged.groups) for _ in group]
    facts: list[dict[str, object]] = []
    values = []
    for traces in batches(logged.groups):
        rollouts = with_groups(list(map(parse, traces)), groups[len(facts) : len(facts) + len(traces)])
        batch = Batch(rollouts)
        results = (rules.results(reward, batch) for reward in (verdicts, *rewards.values()))
        for trace, rollout, credit, *own in zip(traces, rollouts, *results, strict=True):
            noted = (note for result in own for key, note in result.notes.items() if key.split("/")[-1] == "labels")
            problem = rollout.question or trace.row.get("problem_id", "problem") or trace.prompt
            values.append([result.value for result in own])
            facts.append(
                {
                    "credit": credit.value,
                    "tokens": rollout.tokens,
                    "words": len(whole_text(trace).split()),
                    "characters": len(rollout.reasoning),
                    "cut_off": bool(rollout.cut_off),
                    "labels": str(trace.row.values.get(logged_note(trace.row, "labels") or "") or next(noted, "")),
                    "answer": rollout.parsed.answer if vote else None,
                    "problem": hash(fields.as_key(problem or ("group", groups[len(facts)]))),
                }
            )
    table = pd.DataFrame(facts).astype({"credit": float, "tokens": float})
    table["correct"], table["group"] = table.credit // 1, groups
    table["batch"] = [step for step, own in logged.steps.items() for group in own for _ in group]
    table["step"], table["logged_advantage"] = table.batch.map(step_number), logged.column("advantage")
    return table, pd.DataFrame(values, columns=list(rewards), dtype=float)
