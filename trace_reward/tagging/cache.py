"""Tag each distinct sentence once."""

import hashlib
from collections.abc import Sequence

import numpy as np
from cachetools import LRUCache

from ..elements import ELEMENTS
from . import Probabilities, Tagger


class CachedTagger:
    """Keys are digests, so the cache's size does not depend on how long the sentences were."""

    def __init__(self, tagger: Tagger, size: int) -> None:
        self._tagger = tagger
        self._rows: LRUCache[bytes, bytes] = LRUCache(size)

    def tag(self, sentences: Sequence[str]) -> Probabilities:
        keys = {sentence: _digest(sentence) for sentence in dict.fromkeys(sentences)}
        rows = {sentence: self._rows[key] for sentence, key in keys.items() if key in self._rows}
        if missing := [sentence for sentence in keys if sentence not in rows]:
            fresh = np.asarray(self._tagger.tag(missing), dtype=np.float32)
            if fresh.shape != (len(missing), len(ELEMENTS)):
                raise ValueError(
                    f"The tagger returned shape {fresh.shape} for {len(missing)} sentences. It must return one row of "
                    f"{len(ELEMENTS)} probabilities per sentence."
                )
            rows.update(zip(missing, map(np.ndarray.tobytes, fresh), strict=True))
            if self._rows.maxsize:
                self._rows.update((keys[sentence], rows[sentence]) for sentence in missing)
        joined = bytearray().join(rows[sentence] for sentence in sentences)
        return np.frombuffer(joined, dtype=np.float32).reshape(-1, len(ELEMENTS))


def _digest(sentence: str) -> bytes:
    return hashlib.blake2b(sentence.encode(errors="surrogatepass"), digest_size=16).digest()
