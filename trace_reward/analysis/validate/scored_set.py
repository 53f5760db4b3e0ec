"""Read a scored file, and a judge's verdicts on pairs of its rows, into tables."""

import random
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

import pandas as pd

from ...files import columns, fields
from ...files.migration import signed_by_content
from ...files.row import Row
from ...files.scores import PLACES
from ...files.sources import is_scored
from ...files.tables import read_rows
from ...files.traces import Trace
from ...rules import score_labels
from ...runs.settings import RunSettings
from ...surrogates import spelled_out
from ..saved import Verdicts
from ..stored_labels import stored_result

_by_content = cache(signed_by_content)
_SCORE_PARTS = ("state_validity", "transition_coherence")
_WINNERS = {
    **dict.fromkeys(("a", "model_a", "a>b", "a>>b", "b<a", "b<<a"), "a"),
    **dict.fromkeys(("b", "model_b", "b>a", "b>>a", "a<b", "a<<b"), "b"),
    **dict.fromkeys(("tie", "a=b", "b=a"), "tie"),
}


def read_scored(
    traces: Iterable[Trace], run: RunSettings, named: Mapping[str, str | None], notes: list[str]
) -> pd.DataFrame:
    """Return a row for each trace, and add to `notes` what the user should know.

    `named` holds the user's columns for `correct`, `model`, `benchmark`, `domain` and `problem`. Without a column of
    problems, each trace is its own. A trace with no verdict is graded, if it has a gold.
    """
    records: list[dict[str, object]] = []
    texts = []
    for trace in traces:
        row = trace.row
        if not records:
            score = row.column(*columns.SCORE, hint="Write it with: trace-reward score --input FILE")
            given = {name: row.column(column) for name, column in named.items() if column}
            verdicts = Verdicts(run, [given.pop("correct")] if "correct" in given else None)
            keys = {name: row.find(name) for name in ("model", "benchmark", "domain", "signature")}
            keys |= {"problem": row.find(*columns.PROBLEM), **given}
            keys["domain"] = keys["domain"] or keys["benchmark"]
        record: dict[str, object] = {name: fields.key(row, found) for name, found in keys.items()}
        record["signature"] = _by_content(str(record["signature"]))
        record |= {"score": fields.number(row, score), **_score_parts(row)}
        if pd.isna(record["score"]):
            raise ValueError(f"{row.place}: the score is empty. Score the file again, or drop the row.")
        if records and record["signature"] != records[0]["signature"]:
            raise ValueError(
                f"{row.place} was scored with {record['signature']!r}, and the first row with "
                f"{records[0]['signature']!r}. Such scores cannot be compared: score all rows alike."
            )
        record["problem"] = record["problem"] or str(len(records))
        if is_scored(row) and record["signature"] and trace.column != "label":
            stored_result(trace)  # It raises if the text has changed since it was scored.
        records.append(record | {"id": fields.as_key(trace.id), "correct": verdicts.is_right(trace)})
        texts.append(spelled_out(trace.reasoning))
    notes += verdicts.notes
    table = pd.DataFrame(records).assign(text=texts)
    # Two benchmarks may both number their problems from 0.
    table["problem"] = table.groupby(["benchmark", "problem"]).ngroup()
    return table


def _score_parts(row: Row) -> dict[str, float]:
    """Read what the sweep of alpha needs. The authors' format has only the labels, from which the parts follow."""
    parts = {name: fields.number(row, row.find(name)) for name in (*_SCORE_PARTS, "num_sentences")}
    if is_scored(row) and not row.find(*_SCORE_PARTS):
        score = score_labels(labels for _, labels in fields.labelled_sentences(row))
        parts |= {name: round(getattr(score, name), PLACES) for name in _SCORE_PARTS}
    return parts


def read_pairs(path: Path, traces: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `traces` that the judge put ahead (`winner`) and behind (`loser`). Its ties are left out."""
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
    """Apply `measure` to the traces of this many problems per benchmark. The rest get NaN."""
    chosen: list[int] = []
    for _, ids in traces.groupby("benchmark").problem:
        unique = sorted(set(ids))
        chosen += random.Random(seed).sample(unique, min(problems or len(unique), len(unique)))
    return traces.text[traces.problem.isin(chosen)].map(measure).reindex(traces.index)
