"""How a measure orders right against wrong answers, over all such pairs that share a stratum."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class PairCounts:
    """`gap` is the mean over pairs of the right answer's value less the wrong one's; NaN with no pair."""

    pairs: float
    right_ahead: float
    tied: float
    gap: float

    @property
    def wrong_ahead(self) -> float:
        return self.pairs - self.right_ahead - self.tied

    @property
    def auroc(self) -> float:
        return (self.right_ahead + self.tied / 2) / self.pairs if self.pairs else float("nan")


class Ranking:
    """Sorts once, so that each count takes linear time, however many pairs there are. Values must be finite."""

    def __init__(self, values: ArrayLike, strata: ArrayLike) -> None:
        self._values = np.asarray(values, dtype=float)
        self._strata = pd.factorize(np.asarray(strata))[0]
        # Rounded, so that equal scores reached by different sums still tie.
        keys = np.column_stack([self._strata, self._values.round(9) + 0.0])
        levels, self._levels = np.unique(keys, axis=0, return_inverse=True)
        self._stratum_start = np.searchsorted(levels[:, 0], levels[:, 0])

    def count(self, right: Floats, wrong: Floats) -> PairCounts:
        """`right` and `wrong` say how many times each row counts as such: 0 or 1, or more in a resample."""
        rights, wrongs = (np.bincount(self._levels, weights) for weights in (right, wrong))
        below = np.cumsum(wrongs) - wrongs
        below -= below[self._stratum_start]
        right_count, wrong_count, right_sum, wrong_sum = (
            np.bincount(self._strata, weights) for weights in (right, wrong, right * self._values, wrong * self._values)
        )
        pairs = float(right_count @ wrong_count)
        gap = float(right_sum @ wrong_count - wrong_sum @ right_count) / pairs if pairs else float("nan")
        return PairCounts(pairs, float(rights @ below), float(rights @ wrongs), gap)
