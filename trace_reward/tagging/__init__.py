"""Sentences in, eight probabilities each out. Only the submodules import torch."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Probabilities = NDArray[np.float32]


@runtime_checkable
class Tagger(Protocol):
    """Anything that labels sentences. Give it a `name` attribute to identify it in signatures."""

    def tag(self, sentences: Sequence[str]) -> Probabilities:
        """Return an array `[len(sentences), 8]`, its columns in the order of `Element`."""
