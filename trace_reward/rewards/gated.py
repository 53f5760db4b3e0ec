"""Pay a shaping reward only for right answers."""

from collections.abc import Callable, Sequence
from typing import Any

from ..completions import Completion
from .accuracy import AccuracyReward
from .base import Reward


class GatedReward(Reward):
    """`reward` where the answer is right, 0 where it is wrong, None where the gold is unusable.

    Advantages are scaled per group, so where every answer is wrong an ungated shaping reward trains at full strength,
    whatever its weight. Gated, such a group teaches nothing.

    Args:
        reward: The shaping reward. It should not be negative, or being wrong would pay.
        accuracy: The instance that also stands in `reward_funcs`; then nothing is graded twice.
        name: By default `gated_` and the reward's name.

    Example:
        >>> from trace_reward import accuracy_reward, length_reward
        >>> gated = GatedReward(length_reward, accuracy_reward)
        >>> gated(["#### 4", "#### 5"], solution=[4, 4], completion_ids=[[7] * 100] * 2)
        [1.0, 0.0]
    """

    def __init__(
        self, reward: Callable[..., Sequence[float | None]], accuracy: AccuracyReward, name: str | None = None
    ) -> None:
        super().__init__(name or f"gated_{getattr(reward, '__name__', type(reward).__name__)}")
        self.reward, self.accuracy = reward, accuracy

    def __call__(self, completions: Sequence[Completion], **kwargs: Any) -> list[float | None]:
        for logger in ("log_metric", "log_extra"):
            if kwargs.get(logger):
                kwargs[logger] = _Prefixed(kwargs[logger], self.__name__)
        right = self.accuracy(completions=completions, **kwargs)
        shaping = self.reward(completions=completions, **kwargs)
        return [value if gate else gate for gate, value in zip(right, shaping, strict=True)]


class _Prefixed:
    """Keeps the inner rewards' logs apart from their own: a column logged twice breaks TRL's table."""

    def __init__(self, log: Callable[[str, Any], None], prefix: str) -> None:
        self._log, self._prefix = log, prefix
        self.__self__ = getattr(log, "__self__", None)

    def __call__(self, key: str, value: Any) -> None:
        self._log(f"{self._prefix}/{key}", value)
