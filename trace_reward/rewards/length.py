"""Reward a length that is neither too short nor too long."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .base import Reward, RewardResult
from .rollout import Rollout

_MIN_TOKENS, _MAX_TOKENS = 64, 1024


class _Bounds(NamedTuple):
    min_tokens: int
    max_tokens: int
    soft_tokens: int


class LengthReward(Reward):
    """Rewards a completion that is neither too short nor too long.

    The reward rises from 0 to 1 at `min_tokens`, and falls back to 0 over the last `soft_tokens` before `max_tokens`.
    The rising side is there because TRACE alone favours stopping early. The falling side is one plus DAPO's overlong
    punishment (TRL's `get_soft_overlong_punishment`).

    Args:
        min_tokens: The length at which the reward reaches 1. By default 64. If `max_tokens` comes from the trainer,
            the default is at most a quarter of it.
        max_tokens: The length at which the reward is 0 again. By default the trainer's `max_completion_length`, or
            1,024 where that is unknown.
        soft_tokens: The number of tokens over which the reward falls. By default a quarter of `max_tokens`.
        name: The reward's name in the trainer's logs.
        tokenizer: The policy's tokenizer. Under a trainer that passes no logger, it keeps padding from being counted.

    Examples:
        >>> LengthReward(min_tokens=4, max_tokens=10, soft_tokens=4)(completion_ids=[[7] * n for n in (1, 5, 8)])
        [0.25, 1.0, 0.5]
    """

    kind = "length"
    needs_tokens = True

    def __init__(
        self,
        *,
        min_tokens: int | None = None,
        max_tokens: int | None = None,
        soft_tokens: int | None = None,
        name: str = "length_reward",
        tokenizer: Any = None,
    ) -> None:
        super().__init__(name, tokenizer=tokenizer)
        self._given = {"min_tokens": min_tokens, "max_tokens": max_tokens, "soft_tokens": soft_tokens}
        self.max_tokens = _MAX_TOKENS if max_tokens is None else max_tokens
        self.min_tokens = _MIN_TOKENS if min_tokens is None else min_tokens
        self.soft_tokens = max(1, self.max_tokens // 4) if soft_tokens is None else soft_tokens
        if not (self.soft_tokens > 0 and 0 <= self.min_tokens <= self.max_tokens - self.soft_tokens):
            raise ValueError(
                "A length reward needs soft_tokens > 0 and 0 <= min_tokens <= max_tokens - soft_tokens, got "
                f"min_tokens={self.min_tokens}, max_tokens={self.max_tokens}, soft_tokens={self.soft_tokens}."
            )

    @classmethod
    def for_limit(
        cls, limit: int, min_tokens: int | None = None, soft_tokens: int | None = None, tokenizer: Any = None
    ) -> "LengthReward":
        """Build the reward as it would be under a trainer whose `max_completion_length` is `limit`."""
        return cls(**_fitted(limit, min_tokens, soft_tokens)._asdict(), tokenizer=tokenizer)

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        results = []
        for rollout in rollouts:
            if rollout.tokens is None:
                raise ValueError(
                    f"{self.__name__} needs each completion's length in tokens. Supply it, or drop the reward."
                )
            shortest, longest, soft = self._bounds(rollout.token_limit)
            rise = rollout.tokens / shortest if shortest else 1.0
            results.append(RewardResult(max(0.0, min(1.0, rise, (longest - rollout.tokens) / soft))))
            if rollout.tokens > longest and not (self._follows_limit and rollout.token_limit):
                self._warn_once(
                    "limit",
                    f"A completion has {rollout.tokens} tokens, and this reward falls from {longest - soft} to 0 at "
                    f"{longest}. Give your max_completion_length to reward_mix, as LengthReward(max_tokens=...), or "
                    "to audit as --max-tokens.",
                )
        return results

    def settings(self) -> dict[str, object]:
        if self._follows_limit:
            return {name: "from_limit" if value is None else value for name, value in self._given.items()}
        return {**self._bounds(None)._asdict()}

    @property
    def _follows_limit(self) -> bool:
        return self._given["max_tokens"] is None

    def _bounds(self, limit: int | None) -> _Bounds:
        if limit is None or not self._follows_limit:
            return _Bounds(self.min_tokens, self.max_tokens, self.soft_tokens)
        return _fitted(limit, self._given["min_tokens"], self._given["soft_tokens"])


def _fitted(limit: int, min_tokens: int | None, soft_tokens: int | None) -> _Bounds:
    return _Bounds(
        min(_MIN_TOKENS, limit // 4) if min_tokens is None else min_tokens,
        limit,
        max(1, limit // 4) if soft_tokens is None else soft_tokens,
    )
