"""Read numbers as a spreadsheet writes them, with a decimal point (1,234.5) or a decimal comma (1.234,5)."""

import re
from collections.abc import Iterable

from . import columns
from .row import Row, folded

_GROUPING = r"\s'’"
_NUMBER = r"[-+−$€£\s]*(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d+)(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?[%$€£\s]*"
_NUMBERS = {mark: re.compile(_NUMBER.format(mark=mark, group=other + _GROUPING)) for mark, other in (".,", ",.")}
_TEXTS = frozenset(map(folded, (*columns.TRACE, *columns.PROMPT)))
_GOLDS = frozenset(map(folded, columns.GOLD))
EITHER = ".,"


def decimal_marks(text: str) -> str:
    """Return each decimal mark under which a text with a point or comma is a number. `1,625` is one under `EITHER`."""
    return "".join(mark for mark in EITHER if ("." in text or "," in text) and _NUMBERS[mark].fullmatch(text))


def with_decimal_point(text: str) -> str:
    """Turn `1.234,5` into `1234.5`."""
    return re.sub(f"[.{_GROUPING}]", "", text).replace(",", ".")


def file_decimal_mark(rows: Iterable[Row], separator: str) -> str:
    """Return the decimal mark that a table's numbers show, or `EITHER` if they leave it open.

    A spreadsheet with a decimal comma saves with semicolons. Between commas, a gold such as `1,2` is a list.
    """
    skipped = _TEXTS | _GOLDS if separator == "," else _TEXTS
    shown = {decimal_marks(cell) for row in rows for name, cell in row.values.items() if folded(name) not in skipped}
    shown -= {"", EITHER}
    if separator == ";":
        return shown.pop() if len(shown) == 1 else EITHER
    return EITHER if shown == {","} else "."


def with_decimal_points(row: Row, mark: str) -> Row:
    """Return a row of a file with this decimal mark as a file with decimal points would hold it."""
    values = dict(row.values)
    for name, cell in row.values.items():
        marks = "" if folded(name) in _TEXTS else decimal_marks(cell)
        if mark == "," and "," in marks:
            values[name] = with_decimal_point(cell)
        elif mark == EITHER and (marks == EITHER or (marks == "," and folded(name) in _GOLDS)):
            raise ValueError(
                f"{row.place}: {name!r} is {cell!r}, and the file's other numbers do not show how to read that. Save "
                "the file with decimal points, no thousands separators, and commas between the cells."
            )
    return Row(row.place, values)
