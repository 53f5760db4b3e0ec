"""One row of a user's table, whose columns are found however their names were typed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

_ABSENT = object()


@dataclass(frozen=True)
class Row:
    """A row's values, and its `place`, such as `a.jsonl, line 7`. The values of a CSV file are all strings.

    A column's name may differ in letter case, spaces, hyphens and underscores. It may also be a dotted path into
    nested values, such as `choices.0.message`.
    """

    place: str
    values: dict[str, Any]

    def find(self, *names: str) -> str | None:
        """Return this row's spelling of the first of `names` that it has."""
        for name in names:
            if name in self.values:
                return name
            matches = self._spellings.get(folded(name), [])
            if len(matches) > 1:
                raise ValueError(f"{self.place}: {name!r} could be {listed(matches, ' or ')}. Rename one of them.")
            if matches:
                return matches[0]
            if self._follow(name) is not _ABSENT:
                return name
        return None

    def column(self, *names: str, hint: str = "") -> str:
        """Like `find`, but a missing column is an error that lists those present and ends on `hint`."""
        if (column := self.find(*names)) is None:
            present = listed(self.values, ", ") or "none"
            message = f"{self.place}: there is no column {listed(names, ' or ')}. Its columns: {present}. {hint}"
            raise ValueError(message.strip())
        return column

    def __getitem__(self, name: str) -> Any:
        column = self.column(name)
        return self.values[column] if column in self.values else self._follow(column)

    def get(self, *names: str) -> Any:
        """Return the first value under `names` that is not null, or None."""
        values = (self[name] for name in names if self.find(name))
        return next((value for value in values if value is not None), None)

    def describe(self, column: str) -> str:
        """Name a cell and its value, for a message."""
        return f"{self.place}, where {column!r} is {self[column]!r:.40}"

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for column in self.values:
            spellings.setdefault(folded(column), []).append(column)
        return spellings

    def _follow(self, path: str) -> Any:
        """Return the value at a dotted path. All that lies under a null is null."""
        first, *steps = re.split(r"\]?[.\[]", path.removesuffix("]"))
        if not steps or (column := self.find(first)) is None:
            return _ABSENT
        value = self.values[column]
        for step in steps:
            if isinstance(value, dict) and (key := Row(self.place, value).find(step)) is not None:
                value = value[key]
            elif isinstance(value, list) and re.fullmatch(r"-?\d{1,9}", step) and -len(value) <= int(step) < len(value):
                value = value[int(step)]
            elif value is not None:
                return _ABSENT
        return value


def listed(names: Iterable[str], separator: str) -> str:
    """Quote names for a message."""
    return separator.join(repr(name[:60]) for name in names)


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """Return what all spellings of a column's name have in common."""
    return re.sub(r"[\s_-]+", "", name.casefold())
