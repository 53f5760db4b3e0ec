"""Decide which column says that an answer is right. RewardWatch and every command ask here."""

import math
import re
from collections.abc import Mapping, Sequence

from . import columns, fields
from .row import Row

_SAYS_RIGHT = re.compile(r"accura|correct", re.IGNORECASE)
# Our shaping rewards and TRL's. A penalty is often 0 throughout a batch.
_SHAPES = re.compile(r"trace|consensus|gated|length|format|penalty|punishment", re.IGNORECASE)


def verdict_columns(rows: Sequence[Row], own: Mapping[str, float] | None = None) -> list[str]:
    """Return the column that says how right each answer is, in [0, 1]: none, one, or several that are equally likely.

    Args:
        own: The weights of the user's own rewards, by column. Where the rows hold no verdict and no gold, one of
            these is taken: by its name, else by its weight, else because it is always 0 or 1.
    """
    first = rows[0]
    if found := first.find(*columns.VERDICT) or columns.checker_column(first):
        return [found]
    ranks = {}
    for column, weight in own.items() if own and not columns.gold_columns(first) else ():
        values = set() if _SHAPES.search(column.rpartition("/")[2]) else _values(rows, column)
        # Outside a training run, a column of fractions is more likely a score than partial credit.
        if values and (values <= {0, 1} or (first.find("step") and min(values) >= 0 and max(values) <= 1)):
            ranks[column] = (bool(_SAYS_RIGHT.search(column)), weight, values <= {0, 1})
    return [column for column, rank in ranks.items() if rank == max(ranks.values())]


def _values(rows: Sequence[Row], column: str) -> set[float]:
    """Return a column's distinct numbers, or none if it holds anything else."""
    try:
        return {value for row in rows if not math.isnan(value := fields.number(row, row.find(column)))}
    except ValueError:
        return set()


def credit(row: Row, column: str | None) -> float:
    """Return 1 for right, 0 for wrong, and NaN for no verdict. Only a run or an evaluation gives partial credit."""
    value = fields.number(row, column)
    is_partial = 0 < value < 1 and (row.find("step", "strict_accuracy") or column == columns.checker_column(row))
    if value not in (0, 1) and not is_partial and not math.isnan(value):
        raise ValueError(f"{row.place}: {column!r} is {value}. A verdict is true, false, 1, 0 or empty.")
    return value
