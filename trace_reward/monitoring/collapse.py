"""The sign of a collapse that a TRACE reward looks for by itself, in a run that has no RewardWatch."""

from collections.abc import Sequence

from .signs import REPETITION, REWARDS, ROLLOUTS, collapse
from .trends import Measure, Series, Trend

_WINDOW = 64  # Completions, or one batch if that is more.
_MEASURES = (Measure(REWARDS, "TRACE", "reward"), Measure(ROLLOUTS, "number of sentences", "count"), REPETITION)


class CollapseWatch:
    """Compares the latest completions with the first that it saw."""

    def __init__(self) -> None:
        self._series: list[Series] = []

    def update(self, scores: Sequence[float], sentences: Sequence[float], repetition: Sequence[float]) -> str | None:
        """Return the sign of a collapse, if TRACE rose with it."""
        self._series = self._series or [Series(max(_WINDOW, len(scores))) for _ in _MEASURES]
        trends: list[Trend] = []
        for measure, series, values in zip(_MEASURES, self._series, (scores, sentences, repetition), strict=True):
            series.extend(values)
            # A reward does not see the groups, which a test of chance would need. The sign's size must do.
            trends += filter(None, [series.trend(measure, fewest=series.size, sigmas=0)])
        return collapse(trends, risen=trends[:1]) if trends and trends[0].drift == "rose" else None
