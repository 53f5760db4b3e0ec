"""Turn sentences into eight probabilities each. Importing this package loads no torch; most of its modules do."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Probabilities = NDArray[np.float32]

MEMORY_BUDGET_MB = 1400


@runtime_checkable
class Tagger(Protocol):
    """Anything that labels sentences. Its `name`, `dtype` and `signature_fields`, if any, go into signatures."""

    def tag(self, sentences: Sequence[str]) -> Probabilities:
        """Return an array `[len(sentences), 8]`, its columns in the order of `Element`."""
