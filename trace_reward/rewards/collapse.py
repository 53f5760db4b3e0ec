"""Notice when the score climbs while the reasoning shrinks or loops."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from ..scorer import TraceResult

_WINDOW = 64  # Completions.
_RISE, _SHRINKAGE, _MORE_REPETITION = 0.03, 0.5, 0.25


class CollapseWatch:
    """Compares the latest completions with the first that it saw."""

    def __init__(self) -> None:
        self._first: list[tuple[float, int, float]] = []
        self._latest: deque[tuple[float, int, float]] = deque(maxlen=_WINDOW)

    def update(self, results: Sequence[TraceResult], repetitions: Sequence[float]) -> str | None:
        """A description of the collapse, if there is one."""
        rows = [(r.score, len(r.sentences), share) for r, share in zip(results, repetitions, strict=True)]
        if len(self._first) < _WINDOW:
            self._first += rows
            return None
        self._latest.extend(rows)
        latest = rows if len(rows) >= _WINDOW else list(self._latest)
        if len(latest) < _WINDOW:
            return None
        (score, sentences, repeats), (new_score, new_sentences, new_repeats) = (
            np.mean(window, axis=0) for window in (self._first, latest)
        )
        signs = []
        if new_sentences <= sentences * _SHRINKAGE:
            signs.append(f"sentences from {sentences:.1f} to {new_sentences:.1f}")
        if new_repeats >= repeats + _MORE_REPETITION:
            signs.append(f"repetition from {repeats:.0%} to {new_repeats:.0%}")
        if new_score < score + _RISE or not signs:
            return None
        return f"TRACE rose from {score:.2f} to {new_score:.2f} while the reasoning collapsed: {', and '.join(signs)}."
