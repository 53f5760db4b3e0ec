"""Read a gold answer from a data set's cell."""

from collections.abc import Mapping
from dataclasses import dataclass

from . import grader


@dataclass(frozen=True)
class Gold:
    """A gold answer. `read_gold(gold.text)` gives the same gold again."""

    text: str


def read_gold(value: object) -> Gold | None:
    """The gold in a cell, or in a mapping of gold columns; None if there is no usable one."""
    cells = value.values() if isinstance(value, Mapping) else [value]
    return next((Gold(text) for text in map(grader.read_gold, cells) if text), None)
