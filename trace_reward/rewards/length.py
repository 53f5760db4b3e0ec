"""Pay for a length that is neither too short nor too long."""

from collections.abc import Sequence
from typing import Any

from .base import Reward, check_batch


class LengthReward(Reward):
    """A trapezoid over the completion's length in tokens. It is two-sided because TRACE pays for stopping early.

    The reward rises from 0 to 1 at `min_tokens`, and falls back to 0 over the last `soft_tokens` before `max_tokens`.
    That side is one plus DAPO's overlong punishment (TRL's `get_soft_overlong_punishment`).

    Example:
        >>> LengthReward(min_tokens=4, max_tokens=10, soft_tokens=4)(completion_ids=[[7] * n for n in (1, 5, 8)])
        [0.25, 1.0, 0.5]
    """

    def __init__(
        self,
        *,
        min_tokens: int = 64,
        max_tokens: int = 1024,
        soft_tokens: int | None = None,
        name: str = "length_reward",
    ) -> None:
        super().__init__(name)
        soft_tokens = max(1, max_tokens // 4) if soft_tokens is None else soft_tokens
        if not (soft_tokens > 0 and 0 <= min_tokens <= max_tokens - soft_tokens):
            raise ValueError(
                "A length reward needs soft_tokens > 0 and 0 <= min_tokens <= max_tokens - soft_tokens, got "
                f"{min_tokens=}, {max_tokens=}, {soft_tokens=}."
            )
        self.min_tokens, self.max_tokens, self.soft_tokens = min_tokens, max_tokens, soft_tokens

    def __call__(
        self,
        completions: Sequence[Any] | None = None,
        completion_ids: Sequence[Sequence[int]] | None = None,
        **kwargs: Any,
    ) -> list[float]:
        if completion_ids is None:
            raise ValueError(
                f"{self.__name__} counts tokens, so it needs `completion_ids`. TRL's trainers pass them; elsewhere, "
                'pass completion_ids=tokenizer(completions)["input_ids"].'
            )
        check_batch(completion_ids if completions is None else completions, completion_ids=completion_ids)
        lengths = [len(ids) for ids in completion_ids]
        self._warn_if_most(
            (length > self.max_tokens for length in lengths),
            f"are longer than {self.max_tokens} tokens, where this reward is flat",
            "Use LengthReward(max_tokens=...) with your max_completion_length.",
        )
        return [self._reward(length) for length in lengths]

    def _reward(self, length: int) -> float:
        if length < self.min_tokens:
            return length / self.min_tokens
        return max(0.0, min(1.0, (self.max_tokens - length) / self.soft_tokens))
