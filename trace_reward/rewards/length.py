"""Reward a length that is neither too short nor too long."""

from collections.abc import Sequence
from typing import Any

from .base import Reward, RewardResult
from .rollout import Rollout

_MIN_TOKENS = 64
_GIVE_THE_LIMIT = (
    "Give your max_completion_length to reward_mix, as LengthReward(max_tokens=...), or to audit as --max-tokens. "
    "If you call this reward from your own function, it is enough to pass on all the **kwargs."
)


class LengthReward(Reward):
    """Rewards a completion that is neither too short nor too long.

    The reward rises from 0 to 1 at `min_tokens`, and falls back to 0 over the last `soft_tokens` before `max_tokens`.
    The rising side is there because TRACE alone favours stopping early. The falling side is DAPO's penalty for overlong
    completions (TRL's `get_soft_overlong_punishment`), which runs from 0 to -1, plus 1.

    Args:
        min_tokens: The length at which the reward reaches 1. By default 64. If `max_tokens` comes from the trainer,
            the default is at most a quarter of it.
        max_tokens: The length at which the reward is 0 again. By default the trainer's `max_completion_length`.
            Where neither is known, the reward warns, and has no falling side.
        soft_tokens: The number of tokens over which the reward falls. By default a quarter of `max_tokens`.
        name: The reward's name in the trainer's logs.
        tokenizer: The policy's tokenizer. Under a trainer that passes no logger, it keeps padding from being counted.

    Examples:
        >>> LengthReward(min_tokens=4, max_tokens=10, soft_tokens=4)(completion_ids=[[7] * n for n in (1, 5, 8)])
        [0.25, 1.0, 0.5]
    """

    kind = "length"
    version = 2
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
        if max_tokens is not None:
            min_tokens = _MIN_TOKENS if min_tokens is None else min_tokens
            min_tokens, soft_tokens = _slopes(max_tokens, min_tokens, soft_tokens)
        shortest, soft = _slopes(0, min_tokens, soft_tokens)  # The least that they can be.
        if soft <= 0 or shortest < 0 or (max_tokens is not None and shortest > max_tokens - soft):
            raise ValueError(
                "A length reward needs soft_tokens > 0 and 0 <= min_tokens <= max_tokens - soft_tokens, got "
                f"min_tokens={min_tokens}, max_tokens={max_tokens}, soft_tokens={soft_tokens}."
            )
        self.min_tokens = min_tokens
        self.max_tokens = max_tokens
        self.soft_tokens = soft_tokens

    @classmethod
    def for_limit(
        cls, limit: int, min_tokens: int | None = None, soft_tokens: int | None = None, tokenizer: Any = None
    ) -> "LengthReward":
        """Build the reward as it would be under a trainer whose `max_completion_length` is `limit`."""
        shortest, soft = _slopes(limit, min_tokens, soft_tokens)
        return cls(min_tokens=shortest, max_tokens=limit, soft_tokens=soft, tokenizer=tokenizer)

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        return [RewardResult(self._value(each.tokens, self.max_tokens or each.token_limit)) for each in rollouts]

    def settings(self) -> dict[str, object]:
        bounds = {"min_tokens": self.min_tokens, "max_tokens": self.max_tokens, "soft_tokens": self.soft_tokens}
        return super().settings() | {name: "from_limit" if value is None else value for name, value in bounds.items()}

    def _value(self, tokens: int | None, limit: int | None) -> float:
        if tokens is None:
            raise ValueError(f"{self.__name__} needs each length in tokens. Supply `tokens`, or give it the weight 0.")
        shortest, soft = _slopes(limit or 4 * _MIN_TOKENS, self.min_tokens, self.soft_tokens)
        if limit is None:
            self._warn_once("limit", f"The token limit is unknown, so long completions lose nothing. {_GIVE_THE_LIMIT}")
        elif self.max_tokens and tokens > limit:
            falls = f"this reward is 0 from {limit} tokens on"
            self._warn_once("limit", f"A completion has {tokens} tokens, but {falls}. {_GIVE_THE_LIMIT}")
        rise = tokens / shortest if shortest else 1.0
        fall = 1.0 if limit is None else (limit - tokens) / soft
        return max(0.0, min(1.0, rise, fall))


def _slopes(limit: int, min_tokens: int | None, soft_tokens: int | None) -> tuple[int, int]:
    """Return over how many tokens the reward rises, and over how many it falls."""
    rise = min(_MIN_TOKENS, limit // 4) if min_tokens is None else min_tokens
    return rise, max(1, limit // 4) if soft_tokens is None else soft_tokens
