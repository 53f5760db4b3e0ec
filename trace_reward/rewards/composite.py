"""Rewards that are made of other rewards, and log those under their own name."""

from collections.abc import Callable, Sequence
from typing import Any

from .base import Reward, RewardResult, mean
from .call import LOGGERS
from .functions import RewardFunction, as_reward
from .rollout import Rollout


class CompositeReward(Reward):
    """Base class of a reward with `parts`. It needs what they need, and logs their terms as `<part>/<term>`."""

    def __init__(self, name: str, parts: Sequence[Reward]) -> None:
        super().__init__(name)
        self.parts = list(parts)
        for keys in ("term_names", "note_names", "counted_terms"):
            setattr(self, keys, tuple(f"{part.__name__}/{key}" for part in parts for key in getattr(part, keys)))
        for need in ("needs_tokens", "needs_cut_off", "needs_group"):
            setattr(self, need, any(getattr(part, need) for part in parts))
        self.gold_columns = tuple(dict.fromkeys(column for part in parts for column in part.gold_columns))

    def _keywords_for_parts(self, kwargs: dict[str, Any]) -> dict[str, Any]:
        """Put this reward's name before what its parts log. A column that is logged twice breaks TRL."""
        return kwargs | {name: _PrefixedLogger(kwargs[name], self.__name__) for name in LOGGERS if kwargs.get(name)}


class SummedReward(CompositeReward):
    """Gives the weighted sum of several rewards, and logs each. As in TRL, None counts as 0 unless all give None."""

    kind = "summed"

    def __init__(self, name: str, rewards: Sequence[RewardFunction], weights: Sequence[float]) -> None:
        if len(rewards) != len(weights):
            raise ValueError(f"A mix has {len(rewards)} rewards and {len(weights)} weights. Give each a weight.")
        super().__init__(name, list(map(as_reward, rewards)))
        self.weights = list(weights)

    def __call__(self, completions: Sequence[Any], **kwargs: Any) -> list[float | None]:
        kwargs = self._keywords_for_parts(kwargs)
        columns = [part(completions, **kwargs) for part in self.parts]
        for part, values in zip(self.parts, columns, strict=True):
            if log_metric := kwargs.get("log_metric"):
                log_metric(part.__name__, mean([value for value in values if value is not None]))
            if log_extra := kwargs.get("log_extra"):
                log_extra(part.__name__, values)
        return [self._total(values) for values in zip(*columns, strict=True)]

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        results = []
        for own in zip(*(part.evaluate(rollouts) for part in self.parts), strict=True):
            values = {part.__name__: result.value or 0.0 for part, result in zip(self.parts, own, strict=True)}
            inner = combined_result(self._total([result.value for result in own]), self.parts, own)
            results.append(RewardResult(inner.value, {**values, **inner.terms}, inner.notes))
        return results

    @property
    def signature(self) -> str:
        parts = zip(self.weights, self.parts, strict=True)
        return " + ".join(f"{weight:g} * ({part.signature})" for weight, part in parts)

    def _total(self, values: Sequence[float | None]) -> float | None:
        scored = [weight * value for weight, value in zip(self.weights, values, strict=True) if value is not None]
        return sum(scored) if scored else None


def combined_result(value: float | None, parts: Sequence[Reward], results: Sequence[RewardResult]) -> RewardResult:
    """Return `value` with the terms and notes of the rewards behind it, each under its reward's name."""
    named = [(part.__name__, result) for part, result in zip(parts, results, strict=True)]
    return RewardResult(
        value,
        {f"{name}/{key}": term for name, result in named for key, term in result.terms.items()},
        {f"{name}/{key}": note for name, result in named for key, note in result.notes.items()},
    )


class _PrefixedLogger:
    def __init__(self, log: Callable[[str, Any], None], prefix: str) -> None:
        self._log, self._prefix = log, prefix
        self.__self__ = getattr(log, "__self__", None)  # The trainer, which the parts read.

    def __call__(self, key: str, value: Any) -> None:
        self._log(f"{self._prefix}/{key}", value)
