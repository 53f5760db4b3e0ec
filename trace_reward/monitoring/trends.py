"""Compare a measure early in a run with the same measure later."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..user_code.calling import is_number

PARTS = 3  # The first and the last of this many parts of a run are compared.
_LEAST_CHANGE = {"share": 0.05, "reward": 0.03, "count": 0.15}  # A count's change is relative.
_FORMATS = {"share": "z.0%", "reward": "z.2f", "count": ",.0f"}


class Measure(NamedTuple):
    """A quantity that can drift. Its `unit` is "share" for a percentage, "count" for a length, and else "reward"."""

    family: str
    name: str
    unit: str


@dataclass(frozen=True)
class Trend:
    """A measure's mean early and late in a run.

    It `drifted` if the two differ by enough to matter, beyond chance. `error` is their difference's standard error.
    """

    family: str
    name: str
    unit: str
    early: float
    late: float
    drifted: bool
    error: float

    @property
    def measure(self) -> Measure:
        return Measure(self.family, self.name, self.unit)

    @property
    def drift(self) -> str:
        """`rose`, `fell`, or the empty string."""
        return "" if not self.drifted else "rose" if self.late > self.early else "fell"

    @property
    def span(self) -> str:
        """The two means in words, such as `from 40% to 12%`."""
        return f"from {self.format(self.early)} to {self.format(self.late)}"

    def format(self, value: float) -> str:
        """Write a value in this measure's unit, or a dash for NaN."""
        return "-" if math.isnan(value) else format(value, _FORMATS[self.unit])


def mean(values: Sequence[float]) -> float:
    """Return the mean, or 0 for no values."""
    return sum(values) / max(len(values), 1)


def known_mean(values: Iterable[float | None]) -> float:
    """Return the mean of those that are numbers. That of none is NaN, which TRL leaves out of its log."""
    numbers = [value for value in values if is_number(value)]
    return sum(numbers) / len(numbers) if numbers else math.nan


def compare(measure: Measure, early: Sequence[float], late: Sequence[float], sigmas: float) -> Trend:
    """Return the trend between two windows of independent values. A mean of no values is NaN."""
    before, after = map(known_mean, (early, late))
    error = math.sqrt(sum(np.var(side) / len(side) for side in (early, late) if side))
    return Trend(*measure, before, after, matters(measure, before, after) and differ(early, late, sigmas), error)


def matters(measure: Measure, early: float, late: float) -> bool:
    """Whether a change is large enough to report."""
    return bool(abs(late - early) >= _LEAST_CHANGE[measure.unit] * (early if measure.unit == "count" else 1))


def differ(first: Sequence[float], second: Sequence[float], sigmas: float) -> bool:
    """Whether Welch's test finds two means as unlikely to be equal as a normal deviate of `sigmas`."""
    sizes = np.array([len(first), len(second)])
    if sizes.min() < 2:
        return False
    errors = np.array([np.var(side, ddof=1) for side in (first, second)]) / sizes
    gap = float(np.mean(second) - np.mean(first))
    if errors.sum() < 1e-18:  # With no spread to go by, count how rarely chance would sort the values so cleanly.
        return gap != 0 and math.comb(sizes.sum(), sizes[0]) > 2 / math.erfc(sigmas / math.sqrt(2))
    freedom = errors.sum() ** 2 / (errors**2 / (sizes - 1)).sum()
    # Wallace's approximation turns Student's t into a normal deviate, so that the rewards need no SciPy.
    deviate = math.sqrt(freedom * math.log1p(gap**2 / errors.sum() / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)
    return bool(deviate > sigmas)


@dataclass
class Series:
    """What is kept of one measure while a run goes on: at most `size` values in each of three windows.

    Attributes:
        best: The block of `size` values with the highest mean, among those that came before `latest`.
    """

    size: int
    count: int = 0
    first: list[float] = field(default_factory=list)
    latest: list[float] = field(default_factory=list)
    best: list[float] = field(default_factory=list)
    passed: list[float] = field(default_factory=list)  # The block that is filling with what leaves `latest`.

    def extend(self, values: Sequence[float]) -> None:
        """Add the values that are finite."""
        known = [float(value) for value in values if math.isfinite(value)]
        self.count += len(known)
        self.first += known[: self.size - len(self.first)]
        self.latest += known
        self.passed += self.latest[: -self.size]
        del self.latest[: -self.size]
        while len(self.passed) >= self.size:
            block, self.passed = self.passed[: self.size], self.passed[self.size :]
            self.best = max(self.best or block, block, key=sum)

    def late(self, fewest: int) -> list[float]:
        """Return the last part of the run so far: at most `size` values, and `fewest` if there are as many."""
        return self.latest[-max(self.count // PARTS, fewest) :]

    def trend(self, measure: Measure, fewest: int, sigmas: float, against_best: bool = False) -> Trend | None:
        """Compare the latest values with the first, or with the best. Return None until both have `fewest`."""
        if self.count < 2 * fewest:
            return None
        late = self.late(fewest)
        size = len(late)
        early = self.first[:size]
        if against_best:  # Until a whole block has passed, the run is cut into blocks as long as `late`.
            before_late = self.passed + self.latest[:-size]
            blocks = (before_late[end - size : end] for end in range(size, len(before_late) + 1, size))
            early = self.best or max(blocks, key=sum, default=early)
        return compare(measure, early, late, sigmas)
