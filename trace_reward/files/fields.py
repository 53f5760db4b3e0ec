"""Read a row's numbers, verdicts, keys and messages, whether the file stores them as such or as text."""

import ast
import json
import math
import re
from typing import Any

from ..chat.completions import Completion
from .row import Row

_MISSING = ("", "none", "null", "nan", "na", "n/a")
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_DECIMAL_COMMA = re.compile(r"-?(?![1-9]\d{0,2},\d{3}$)\d+,\d+")  # Not 1,234, which may be over a thousand.
_ROLES = ("system", "developer", "user", "assistant", "tool")
_SPELLED_MESSAGES = re.compile(r"""\s*\[?\s*\{\s*(["'])(role|content|reasoning_content)\1\s*:""")


def number(row: Row, column: str | None) -> float:
    """Return a cell as a number; NaN for no column or an empty cell."""
    text = "" if column is None else str(row[column]).strip().lower()
    if text in _MISSING:
        return math.nan
    if _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    try:
        value = _TRUTH[text] if text in _TRUTH else float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{row.place}: {column!r} is {text[:40]!r}. Write a number such as 0.5, true or false.")
    return value


def verdict(row: Row, column: str | None) -> float:
    """Return 1 for right, 0 for wrong, and NaN for no verdict."""
    value = number(row, column)
    if value not in (0, 1) and not math.isnan(value):
        raise ValueError(f"{row.place}: {column!r} is {value}. A verdict is true, false, 1, 0 or empty.")
    return value


def key(row: Row, column: str | None) -> str:
    """Return a value to group or join by: the same for 7 and "7", and empty for no column."""
    if column is None:
        return ""
    if is_blank(row[column]):
        raise ValueError(f"{row.place}: {column!r} is empty, so this row cannot be grouped. Fill it, or drop the row.")
    return as_key(row[column])


def as_key(value: Any) -> str:
    """Return any value as text that a table can hold and compare."""
    return encodable(value.strip()) if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)


def encodable(text: str) -> str:
    """Spell out half a surrogate pair, which JSON can hold and a tokenizer or pandas cannot."""
    return text.encode(errors="backslashreplace").decode()


def is_blank(value: object) -> bool:
    """Whether a cell is null or holds only white space."""
    return value is None or (isinstance(value, str) and not value.strip())


def chosen(row: Row, given: str | None, *defaults: str) -> str | None:
    """Return the column that the user named, which must exist, or else the first default that does."""
    return row.column(given) if given else row.find(*defaults)


def is_completion(value: object) -> bool:
    """Whether a value is null, text, or chat messages."""
    if value is None or isinstance(value, str):
        return True
    messages = value if isinstance(value, list) else [value]
    return all(isinstance(message, dict) and message.keys() & {"role", "content"} for message in messages)


def completion(row: Row, column: str) -> Completion:
    """Return a cell's text or messages. Messages that it spells out, as a CSV file must, are read as messages."""
    value = row[column]
    if isinstance(value, str) and (spelled := _SPELLED_MESSAGES.match(value)):
        try:
            # pandas writes Python's notation, and an array's with line breaks for commas.
            decoded = json.loads(value) if spelled[1] == '"' else _literal(value)
            if all(message.get("role") in _ROLES for message in (decoded if "[" in spelled[0] else [decoded])):
                return decoded
        except (ValueError, SyntaxError, TypeError, AttributeError, RecursionError, MemoryError) as error:
            if "[" in spelled[0]:  # A model's own reply may begin like a single message.
                raise ValueError(
                    f"{row.place}: {column!r} begins like a list of chat messages, but cannot be read as one. Save "
                    "the table as JSON Lines."
                ) from error
    if not is_completion(value):
        raise ValueError(f"{row.place}, column {column!r}: it must hold text or chat messages, not {value!r:.60}.")
    return value


def labelled_sentences(row: Row) -> list[tuple[str, list[str]]]:
    """Return each sentence with its labels, from the column `label` of a scored row."""
    try:
        return [(text, list(labels)) for sentence in row["label"] for text, labels in sentence.items()]
    except (AttributeError, TypeError) as error:
        raise ValueError(f"{row.place}: 'label' is not the list of sentences that `score` writes.") from error


def _literal(text: str) -> Any:
    return ast.literal_eval(text.strip().replace("}\n {", "}, {"))
