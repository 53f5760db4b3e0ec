"""Find the reasoning in each row of a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..completions import SplitCompletion, split_completion
from ..scorer import MAX_CHARACTERS
from .tables import Row, read_rows

TRACE_COLUMNS = ("think", "reasoning", "completion", "response", "text")


@dataclass(frozen=True)
class Trace:
    """`id` is the row's own or, in a table without ids, its position from 1."""

    id: Any
    parts: SplitCompletion
    column: str
    row: Row

    @property
    def reasoning(self) -> str:
        return self.parts.reasoning


def read_traces(path: Path, column: str | None = None, id_column: str | None = None) -> Iterator[Trace]:
    """The first row decides the columns, so that all traces come from the same one."""
    position = 0
    for position, row in enumerate(read_rows(path), start=1):
        column = row.column(*([column] if column else TRACE_COLUMNS), cure="Name the column of traces with --column.")
        if position == 1:
            id_column = id_column or row.find("id")
        yield Trace(row[id_column] if id_column else position, _parts(row, column), column, row)
    if not position:
        raise ValueError(f"{path} holds no rows.")


def _parts(row: Row, column: str) -> SplitCompletion:
    value = row.values[column]
    if isinstance(value, str) and column.strip().casefold() == "think":
        parts = SplitCompletion(value, "", True)  # The authors' column holds the thought alone, scored as it stands.
    elif _is_completion(value):
        parts = split_completion(value)
    else:
        raise ValueError(f"{row.place}: {column!r} must hold text or chat messages, not {value!r:.60}.")
    reasoning = parts.reasoning
    if len(reasoning) > MAX_CHARACTERS:
        raise ValueError(f"{row.place}: the trace has {len(reasoning):,} characters; the limit is {MAX_CHARACTERS:,}.")
    return parts


def _is_completion(value: object) -> bool:
    if value is None or isinstance(value, str):
        return True
    messages = value if isinstance(value, list) else [value]
    return all(isinstance(message, dict) and message.keys() & {"role", "content"} for message in messages)
