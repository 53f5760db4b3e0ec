"""Sum up scored records, model by model."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from ...files import columns, fields
from ...files.records import Record
from ...files.row import Row
from ..run_settings import reward_name


@dataclass
class Means:
    """Running means of named figures, each over the rows that have it."""

    rows: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    sums: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, figures: dict[str, float]) -> None:
        self.rows += 1
        for name, value in figures.items():
            if not math.isnan(value):
                self.counts[name] += 1
                self.sums[name] += value

    def __getitem__(self, name: str) -> float:
        return self.sums[name] / self.counts[name] if self.counts[name] else math.nan


def summarize(records: Iterable[Record]) -> tuple[Means, dict[tuple[str, str], Means]]:
    """Return the means over all records, and over those of each model and benchmark."""
    overall, cells = Means(), defaultdict(Means)  # type: ignore[var-annotated]
    for record in records:
        row = Row("", record)
        figures = _figures(row)
        model, benchmark = (row.get(name) for name in ("model", "benchmark"))
        overall.add(figures)
        cells[fields.as_key(model or ""), fields.as_key(benchmark or "")].add(figures)
    return overall, dict(sorted(cells.items()))


def _figures(row: Row) -> dict[str, float]:
    """A trace with no sentence is left out of the mean score, as in the authors' scorer."""
    figures = {"TRACE": row["score"] if row["num_sentences"] else math.nan, "sentences": row["num_sentences"]}
    found = {"accuracy": row.find(*columns.VERDICT)}
    found |= {reward_name(column): column for column in row.values if column.lower().endswith("_reward")}
    for name, column in found.items():
        with suppress(ValueError):  # The scores are written by now, and a column of words is no fault of theirs.
            figures["trace_reward" if name == "trace" else name] = fields.number(row, column)
    return figures
