"""Tag each distinct sentence once, and check what the tagger returns."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, tee
from typing import Any

import numpy as np

from ..elements import ELEMENTS
from . import Probabilities, Tagger


class CachedTagger:
    """Wraps a tagger with an LRU cache of sentence probabilities.

    Its keys are digests, so its memory does not depend on how long the sentences were. With `size` 0 it keeps
    nothing between calls, and threads may then call it at once.
    """

    def __init__(self, tagger: Tagger, size: int) -> None:
        self._tagger = tagger
        self._size = size
        self._rows: OrderedDict[bytes, bytes] = OrderedDict()  # The least recently used comes first.

    def tag(self, sentences: Iterable[str]) -> Probabilities:
        """Tag the sentences that are not cached. A tagger that `takes_iterators` gets each as soon as it is made."""
        sentences, ahead = tee(sentences)
        keys: dict[str, bytes] = {}

        def uncached() -> Iterator[str]:
            for sentence in ahead:
                if sentence not in keys:
                    keys[sentence] = hashlib.blake2b(repr(sentence).encode(), digest_size=16).digest()
                    if keys[sentence] not in self._rows:
                        yield sentence

        fresh = np.empty((0, len(ELEMENTS)), dtype=np.float32)
        if first := list(islice(rest := uncached(), 1)):
            given: Any = chain(first, rest) if getattr(self._tagger, "takes_iterators", False) else [*first, *rest]
            fresh = np.asarray(self._tagger.tag(given), dtype=np.float32)
        rows = {sentence: self._rows[key] for sentence, key in keys.items() if key in self._rows}
        missing = [sentence for sentence in keys if sentence not in rows]
        _check_probabilities(fresh, missing)
        rows.update(zip(missing, map(np.ndarray.tobytes, fresh), strict=True))
        if self._size:
            for sentence, row in rows.items():
                self._rows[keys[sentence]] = row
                self._rows.move_to_end(keys[sentence])
            while len(self._rows) > self._size:
                self._rows.popitem(last=False)
        joined = bytearray().join(rows[sentence] for sentence in sentences)
        return np.frombuffer(joined, dtype=np.float32).reshape(-1, len(ELEMENTS))


def _check_probabilities(probabilities: Probabilities, sentences: Sequence[str]) -> None:
    if probabilities.shape != (len(sentences), len(ELEMENTS)):
        raise ValueError(
            f"The tagger returned shape {probabilities.shape} for {len(sentences)} sentences. It must return one row "
            f"of {len(ELEMENTS)} probabilities per sentence."
        )
    valid = (probabilities >= 0) & (probabilities <= 1)  # False for NaN, which would pass for "no label".
    if not valid.all():
        row, column = np.argwhere(~valid)[0]
        raise ValueError(
            f"The tagger returned {probabilities[row, column]:g} for {sentences[row][:60]!r}, and a probability lies "
            "in [0, 1]. NaN usually means damaged weights: run `trace-reward check`. A tagger of your own must "
            "apply a sigmoid to its logits."
        )
