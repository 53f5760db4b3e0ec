"""Read a row's numbers, verdicts, golds, keys and messages. Every command reads a cell through this module."""

import ast
import json
import math
import re
from typing import Any

from ..chat.completions import Completion
from ..grading.gold import GOLD_COLUMNS
from ..surrogates import spelled_out
from . import columns
from .decimals import decimal_marks, with_decimal_point
from .row import Row

_MISSING = ("", "none", "null", "nan", "na", "n/a", "skipped")
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0, "right": 1.0, "wrong": 0.0, "partly right": 0.5}
_WHOLE = re.compile(r"(\d+|[1-9]\d{0,2}(?:[,\s]\d{3})+)(?:\.0+)?")
_ROLES = ("system", "developer", "user", "assistant", "tool")
_SPELLED_MESSAGES = re.compile(r"""\s*\[?\s*\{\s*(["'])(role|content|reasoning_content)\1\s*:""")


def number(row: Row, column: str | None) -> float:
    """Return a cell as a number; NaN for no column or an empty cell."""
    text = "" if column is None else str(row[column]).strip().lower().replace("−", "-")
    if text in _MISSING:
        return math.nan
    try:
        value = float(_TRUTH.get(text, with_decimal_point(text) if decimal_marks(text) == "," else text))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{row.place}: {column!r} is {text[:40]!r}. Write a number such as 0.5, true or false.")
    return value


def token_count(row: Row) -> int | None:
    """Return a completion's length from a count or a list of tokens, or None if the row gives neither."""
    column = next(filter(lambda found: found and not is_blank(row[found]), map(row.find, columns.TOKENS)), None)
    if column is None:
        return None
    tokens = row[column]
    if isinstance(tokens, str) and re.fullmatch(r"\[[\d,\s]*\]", tokens):  # A list, as a CSV file holds it.
        tokens = re.findall(r"\d+", tokens)
    if isinstance(tokens, list):
        return len(tokens)
    count = number(Row(row.place, {column: as_whole(tokens)}), column)
    if count < 0 or count % 1 > 0:
        raise ValueError(f"{row.place}: {column!r} is {tokens!r}. Write a count of tokens as a whole number.")
    return None if math.isnan(count) else int(count)


def flag(row: Row, column: str | None) -> bool | None:
    """Return a cell as true or false; None for no column or an empty cell."""
    return None if math.isnan(value := number(row, column)) else bool(value)


def gold(row: Row, given: str | None = None) -> dict[str, Any] | None:
    """Return a row's gold as a Rollout holds it, by column; None if it has none.

    `gold` is taken alone, since an `answer` beside it may be the model's. Among the others, the grader chooses.
    """
    filled = [column for column in columns.gold_columns(row, given) if not is_blank(row[column])]
    if not filled:
        return None
    of_data_set = [name for name in GOLD_COLUMNS if row.find(name) in filled]
    names = of_data_set if filled[0] in map(row.find, of_data_set) else filled[:1]
    return {name: row[name] for name in names}


def key(row: Row, column: str | None) -> str:
    """Return a value to group or join by: the same for 7, 7.0 and "7", and empty for no column."""
    if column is None:
        return ""
    if is_blank(row[column]):
        raise ValueError(f"{row.place}: {column!r} is empty, so this row cannot be grouped. Fill it, or drop the row.")
    return as_key(row[column])


def as_key(value: Any) -> str:
    """Return any value as text that a table can hold and compare."""
    value = as_whole(value)
    return spelled_out(value.strip()) if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)


def as_whole(value: Any) -> Any:
    """Undo what pandas or a spreadsheet made of a whole number, such as 1100.0 or "1,100". Other values stay."""
    if isinstance(value, str) and (whole := _WHOLE.fullmatch(value.strip())):
        return re.sub(r"\D", "", whole[1])
    return int(value) if isinstance(value, float) and value.is_integer() else value


def is_blank(value: object) -> bool:
    """Whether a cell is null or holds only white space."""
    return value is None or (isinstance(value, str) and not value.strip())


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
            literal = value.strip().replace("}\n {", "}, {")  # pandas writes an array with line breaks for commas.
            decoded = json.loads(value) if spelled[1] == '"' else ast.literal_eval(literal)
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
