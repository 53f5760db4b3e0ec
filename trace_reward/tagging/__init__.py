"""Turn sentences into eight probabilities each. Importing this package loads no torch; most of its modules do."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Probabilities = NDArray[np.float32]

MEMORY_BUDGET_MB = 1400


@runtime_checkable
class Tagger(Protocol):
    """The interface of a sentence labeller of your own, which `TraceScorer` accepts as its `tagger`.

    Only `tag` is required. If the object has a `name`, a `dtype` or a dict `signature_fields`, they become part of
    the scorer's signature.
    """

    def tag(self, sentences: Sequence[str]) -> Probabilities:
        """Return probabilities in [0, 1]: a row for each sentence, and a column for each `Element` in order."""
