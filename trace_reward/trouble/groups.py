"""What the advantages within one group of rollouts teach. A verdict lies in [0, 1], and is NaN where unknown."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean, median

_CLEARLY_BETTER = 0.5  # The gap between two verdicts that makes one answer right and the other wrong.
_SHORT = 0.5  # Of the group's median length.
_REPETITIVE = 0.5  # Of the sentences.
_ROUNDING = 1e-6


def favours_wrong(advantages: Sequence[float], verdicts: Sequence[float]) -> float:
    """Return 1 if the group's wrong answers have the higher mean advantage, else 0, or NaN unless it has both kinds."""
    graded = [(advantage, v) for advantage, v in zip(advantages, verdicts, strict=True) if not math.isnan(v)]
    known = [verdict for _, verdict in graded]
    if not known or max(known) - min(known) < _CLEARLY_BETTER:
        return math.nan
    mean = fmean(known)
    return float(sum(advantage * (verdict - mean) for advantage, verdict in graded) < -_ROUNDING)


def faults(
    advantages: Sequence[float], verdicts: Sequence[float], lengths: Sequence[float], repetition: Callable[[int], float]
) -> list[list[str]]:
    """Return, for each rollout with a positive advantage, the reasons why the policy should not learn from it.

    `repetition` gives the repeated share of the rollout at an index. It is slow, so it is asked only where needed.
    """
    right = [advantage for advantage, verdict in zip(advantages, verdicts, strict=True) if verdict >= _CLEARLY_BETTER]
    worst_right, usual = min(right, default=math.inf), median(lengths)

    def reasons(index: int) -> list[str]:
        wrong = verdicts[index] < _CLEARLY_BETTER
        tests = {
            "wrong": wrong,
            "outranks a right answer": wrong and advantages[index] > worst_right + _ROUNDING,
            "short": lengths[index] < _SHORT * usual,
            "repetitive": repetition(index) > _REPETITIVE,
        }
        return [reason for reason, applies in tests.items() if applies]

    return [reasons(index) if advantage > _ROUNDING else [] for index, advantage in enumerate(advantages)]
