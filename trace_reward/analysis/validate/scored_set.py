"""A scored file, and a judge's verdicts on pairs of its rows, as tables."""

import random
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from ...files import fields
from ...files.tables import read_rows
from ...files.traces import read_traces

_SCORE_PARTS = ("state_validity", "transition_coherence", "num_sentences")
_WINNERS = {
    **dict.fromkeys(("a", "model_a", "a>b", "a>>b", "b<a", "b<<a"), "a"),
    **dict.fromkeys(("b", "model_b", "b>a", "b>>a", "a<b", "a<<b"), "b"),
    **dict.fromkeys(("tie", "a=b", "b=a"), "tie"),
}


def read_scored(
    path: Path,
    *,
    column: str | None = None,
    correct: str | None = None,
    model: str | None = None,
    benchmark: str | None = None,
    domain: str | None = None,
    problem: str | None = None,
) -> pd.DataFrame:
    """One row per trace. The keywords name columns; without a problem's column, each trace is its own problem."""
    records: list[dict[str, object]] = []
    for trace in read_traces(path, column):
        row = trace.row
        if not records:
            row.column("score", cure="Write it with: trace-reward score --input FILE --output scored.jsonl")
            correct = fields.chosen(row, correct, "correct", "accuracy_reward")
            benchmark = fields.chosen(row, benchmark, "benchmark")
            keys = {
                "model": fields.chosen(row, model, "model"),
                "benchmark": benchmark,
                "domain": fields.chosen(row, domain, "domain") or benchmark,
                "problem": fields.chosen(row, problem, "problem_id", "question", "prompt"),
                "signature": row.find("signature"),
            }
            numbers = {name: row.find(name) for name in ("score", *_SCORE_PARTS)}
        record: dict[str, object] = {name: fields.key(row, found) for name, found in keys.items()}
        record |= {name: fields.number(row, found) for name, found in numbers.items()}
        if pd.isna(record["score"]):
            raise ValueError(f"{row.place}: the score is empty. Score the file again, or drop the row.")
        if records and record["signature"] != records[0]["signature"]:
            raise ValueError(
                f"{row.place} was scored with {record['signature']!r}, and the first row with "
                f"{records[0]['signature']!r}. Such scores cannot be compared: score all rows alike."
            )
        record["problem"] = record["problem"] or str(len(records))
        records.append(
            record | {"id": str(trace.id).strip(), "text": trace.reasoning, "correct": fields.verdict(row, correct)}
        )
    traces = pd.DataFrame(records)
    # Two benchmarks may both number their problems from 0.
    traces["problem"] = traces.groupby(["benchmark", "problem"]).ngroup()
    return traces


def read_pairs(path: Path, traces: pd.DataFrame) -> pd.DataFrame:
    """The rows of `traces` that the judge put ahead (`winner`) and behind (`loser`). Its ties are left out."""
    rows_by_id = traces.groupby("id").indices
    pairs = []
    for row in read_rows(path):
        sides = {}
        for side in "ab":
            name = fields.key(row, row.column(side, f"id_{side}"))
            if len(found := rows_by_id.get(name, ())) != 1:
                raise ValueError(
                    f"{row.place}: {len(found)} scored rows have the id {name!r}; a pair needs exactly one."
                )
            sides[side] = found[0]
        verdict = fields.key(row, row.column("winner", "verdict"))
        if (winner := _WINNERS.get(verdict.lower().replace(" ", "").strip("[]"))) is None:
            raise ValueError(f"{row.place}: the winner is {verdict[:40]!r}. Write a, b or tie, or a label such as A>B.")
        if winner != "tie":
            pairs.append({"winner": sides.pop(winner), "loser": sides.popitem()[1]})
    if not pairs:
        raise ValueError(f"{path} has no pair with a winner.")
    return pd.DataFrame(pairs)


def measure_sample(traces: pd.DataFrame, measure: Callable[[str], float], problems: int | None, seed: int) -> pd.Series:
    """`measure` of the traces of so many problems per benchmark, and NaN for the rest."""
    chosen: list[int] = []
    for _, ids in traces.groupby("benchmark").problem:
        unique = sorted(set(ids))
        chosen += random.Random(seed).sample(unique, min(problems or len(unique), len(unique)))
    return traces.text[traces.problem.isin(chosen)].map(measure).reindex(traces.index)
