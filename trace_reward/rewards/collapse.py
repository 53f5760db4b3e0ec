"""The warnings of gaming that a reward gives by itself, in a run that has no RewardWatch."""

from collections.abc import Sequence

from ..scorer import TraceResult
from ..trouble.advice import advice
from ..trouble.signs import REPETITION, REWARDS, ROLLOUTS, collapse
from ..trouble.trends import Measure, Series, Trend
from .base import Reward

_WINDOW = 64  # Completions, or one batch if that is more.
_MEASURES = (Measure(REWARDS, "TRACE", "reward"), Measure(ROLLOUTS, "sentences", "count"), REPETITION)


class CollapseWatch:
    """Compares the latest completions with the first that it saw."""

    def __init__(self) -> None:
        self._series: list[Series] = []

    def update(self, results: Sequence[TraceResult], repetitions: Sequence[float]) -> str | None:
        """Return the sign of a collapse, if TRACE rose with it."""
        self._series = self._series or [Series(max(_WINDOW, len(results))) for _ in _MEASURES]
        scores, lengths = [result.score for result in results], [len(result.sentences) for result in results]
        columns: list[Sequence[float]] = [scores, lengths, repetitions]
        trends: list[Trend] = []
        for measure, series, values in zip(_MEASURES, self._series, columns, strict=True):
            series.extend(values)
            # A reward does not see the groups, which a test of chance would need. The sign's size must do.
            trends += filter(None, [series.trend(measure, fewest=series.size, sigmas=0)])
        return collapse(trends, risen=trends[:1]) if trends and trends[0].drift == "rose" else None


def warn_of_gaming(reward: Reward, name: str, sign: str, has_accuracy: bool | None = None) -> None:
    """Warn once, with advice for the built-in reward `name`, unless RewardWatch is there to do so."""
    if not reward.is_watched:
        reward._warn_once("gaming", f"{sign} {advice(['gated_' * reward.is_gated + name], has_accuracy)}")
