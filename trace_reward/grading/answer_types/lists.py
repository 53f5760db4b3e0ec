"""Lists and grids of numbers, whose order and repeats count. math-verify would compare some of them as sets."""

import re

from ...text.numbers import find_numbers
from ..formatting import strip_formatting

_LIST = re.compile(r"\[(?=.*,.*,)[-+\d.e/, \[\]]+\]")
_SEPARATOR = re.compile(
    r"(?:[\s,;&$()\[\]]|\\(?:[\\,; {}()\[\]]|left|right|(?:begin|end)\{\w+\})|\band\b|\b[A-Za-z]\w{0,2} ?=)++"
)


def as_list(text: str) -> str:
    """Return a list of numbers in brackets as a gold. A pair gets a last comma, since `[3, 8]` is an interval."""
    return text if is_list(text) else f"{text[:-1]},]"


def is_list(gold: str) -> bool:
    return _LIST.fullmatch(gold) is not None


def differing_items(answer: str, gold: str) -> list[tuple[str, str]] | None:
    """Return the gold's and the answer's item wherever they are not the same number; None for another shape."""
    has_other_rows = answer.count("[") > 1 and _row_lengths(answer) != _row_lengths(gold)
    if has_other_rows or len(_items(answer)) != len(_items(gold)):
        return None
    pairs = zip(_items(gold), _items(answer), strict=True)
    return [(wanted, given) for wanted, given in pairs if _value(wanted) != _value(given)]


def _items(text: str) -> list[str]:
    return [item for item in _SEPARATOR.split(text) if item]


def _value(item: str) -> object:
    text = strip_formatting(item).rstrip(".")
    return next((number.value for number in find_numbers(text) if text[number.start : number.end] == text), text)


def _row_lengths(text: str) -> list[int]:
    return [len(_items(row)) for row in re.findall(r"\[([^\[\]]*)\]", text)]
