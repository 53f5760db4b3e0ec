"""A row's numbers, verdicts and keys, whether the file stores them as such or as text."""

import json
import math
from typing import Any

from ..completions import SplitCompletion, split_completion
from .tables import Row

_MISSING = ("", "none", "null", "nan", "na", "n/a")
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def number(row: Row, column: str | None) -> float:
    """NaN for no column or an empty cell."""
    text = "" if column is None else str(row[column]).strip().lower()
    if text in _MISSING:
        return math.nan
    try:
        value = _TRUTH[text] if text in _TRUTH else float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{row.place}: {column!r} is {text[:40]!r}. Write a number such as 0.5, true or false.")
    return value


def verdict(row: Row, column: str | None) -> float:
    """1 for right, 0 for wrong, NaN for no verdict."""
    value = number(row, column)
    if value not in (0, 1) and not math.isnan(value):
        raise ValueError(f"{row.place}: {column!r} is {value}. A verdict is true, false, 1, 0 or empty.")
    return value


def key(row: Row, column: str | None) -> str:
    """A value to group or join by: the same for 7 and "7", and empty for no column."""
    if column is None:
        return ""
    value: Any = row[column]
    text = value.strip() if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
    if value is None or not text:
        raise ValueError(f"{row.place}: {column!r} is empty, so this row cannot be grouped. Fill it, or drop the row.")
    return text


def completion(row: Row, column: str) -> SplitCompletion:
    try:
        return split_completion(row[column])
    except TypeError as error:
        raise ValueError(f"{row.place}, column {column!r}: {error}") from error


def chosen(row: Row, given: str | None, *defaults: str) -> str | None:
    """The column that the user named, which must exist, or else the first default that does."""
    return row.column(given) if given else row.find(*defaults)
