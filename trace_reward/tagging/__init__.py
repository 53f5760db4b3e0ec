"""Turn sentences into eight probabilities each. Importing this package loads no torch; most of its modules do."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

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


class Identity(NamedTuple):
    """What a tagger contributes to a signature. Two taggers with equal identities give equal probabilities."""

    name: str
    dtype: str
    signature_fields: dict[str, str]


def identify(tagger: Tagger) -> Identity:
    """Read a tagger's optional attributes `name`, `dtype` and `signature_fields`."""
    dtype = str(getattr(tagger, "dtype", "unknown")).removeprefix("torch.")
    return Identity(getattr(tagger, "name", type(tagger).__name__), dtype, getattr(tagger, "signature_fields", {}))
