"""Sum up scored records, model by model."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from ...files import columns, fields
from ...files.records import Record
from ...files.row import Row
from ...files.traces import Trace
from ...runs.settings import RunSettings, reward_name
from ..numbers import counted
from ..saved import Verdicts

Figures = dict[str, float]


def known(rows: Iterable[Figures], name: str) -> list[float]:
    """Return a figure's values in the rows that have it."""
    return [row[name] for row in rows if not math.isnan(row.get(name, math.nan))]


class Summary:
    """The figures of each record, by model and benchmark.

    A trace with no sentence is left out of the mean score, as in the authors' scorer. A cell that holds no number does
    not undo the scoring: it is left out of its mean, and named in `notes`.
    """

    def __init__(
        self, traces: Iterable[Trace], records: Iterable[Record], run: RunSettings, computed: Collection[str]
    ) -> None:
        self.cells: defaultdict[tuple[str, str], list[Figures]] = defaultdict(list)
        self._verdicts = Verdicts(run, ["accuracy_reward"] if "accuracy_reward" in computed else None)
        self._left_out: defaultdict[str, list[str]] = defaultdict(list)
        for trace, record in zip(traces, records, strict=True):
            row = Row(trace.row.place, trace.row.values | {name: record[name] for name in computed if name in record})
            sentences = record["num_sentences"]
            score = record["score"] if sentences else self._leave_out("TRACE", f"{row.place}, which has no sentence.")
            verdict = self._verdicts.column_of(row) or next(iter(columns.gold_columns(row)), None)
            found = {"accuracy": verdict} if verdict else {}
            for column in columns.reward_columns(row):
                found.setdefault(column if column == "trace_reward" else reward_name(column), row.column(column))
            figures = {"TRACE": score, "sentences": sentences}
            figures |= {name: self._read(name, replace(trace, row=row), column) for name, column in found.items()}
            self.cells[fields.as_key(row.get("model") or ""), fields.as_key(row.get("benchmark") or "")].append(figures)

    @property
    def notes(self) -> list[str]:
        return [
            f"The mean of {name} leaves out {counted(len(causes), 'row')}. The first is {causes[0]}"
            for name, causes in self._left_out.items()
        ]

    def _read(self, name: str, trace: Trace, column: str) -> float:
        try:
            value = self._verdicts.is_right(trace) if name == "accuracy" else fields.number(trace.row, column)
        except ValueError as error:
            return self._leave_out(name, str(error))
        return self._leave_out(name, f"{trace.row.describe(column)}.") if math.isnan(value) else value

    def _leave_out(self, name: str, cause: str) -> float:
        self._left_out[name].append(cause)
        return math.nan
