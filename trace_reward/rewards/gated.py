"""Pay a shaping reward only for right answers."""

from collections.abc import Callable, Sequence
from typing import Any

from .base import WANTED, Reward, RewardResult
from .call import LOGGERS
from .rollout import Rollout


class GatedReward(Reward):
    """Pays `reward` where the answer is right, 0 where it is wrong, and None where the gold is unusable.

    Advantages are scaled per group, so where every answer is wrong an ungated shaping reward trains at full strength,
    whatever its weight. Gated, such a group teaches nothing. `reward` is not computed for a wrong answer, so the
    figures that it logs are taken over the right ones.

    Args:
        reward: The shaping reward. It should not be negative, or being wrong would pay.
        accuracy: The gate. Pass the instance that also stands in `reward_funcs`; then nothing is graded twice. Any
            reward in [0, 1] can be one, and multiplies `reward`: without gold, take `consensus_reward`.
        name: By default `gated_` and the reward's name.

    Example:
        >>> from trace_reward import accuracy_reward, length_reward
        >>> gated = GatedReward(length_reward, accuracy_reward)
        >>> gated(["#### 4", "#### 5"], solution=[4, 4], completion_ids=[[7] * 100] * 2, truncated=[False] * 2)
        [1.0, 0.0]
    """

    kind = "gated"

    def __init__(
        self, reward: Callable[..., Sequence[float | None]], accuracy: Reward, name: str | None = None
    ) -> None:
        super().__init__(name or f"gated_{_name_of(reward)}")
        self.reward, self.accuracy = reward, accuracy
        parts = [part for part in (accuracy, reward) if isinstance(part, Reward)]
        for keys in ("term_names", "note_names", "counted_terms"):
            setattr(self, keys, tuple(f"{part.__name__}/{key}" for part in parts for key in getattr(part, keys)))
        for need in ("needs_tokens", "needs_cut_off", "needs_group"):
            setattr(self, need, any(getattr(part, need) for part in parts))
        self.gold_columns = getattr(accuracy, "gold_columns", ())

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        if not isinstance(self.reward, Reward):
            raise TypeError(f"{_name_of(self.reward)} takes TRL's keywords, so it can be gated only under TRL.")
        names = self.accuracy.__name__, self.reward.__name__
        gates = self.accuracy.evaluate(rollouts)
        shapings = self.reward.evaluate_where(rollouts, [bool(gate.value) for gate in gates])
        return [
            combined_result(gated_value(gate.value, shaping.value), dict(zip(names, (gate, shaping), strict=True)))
            for gate, shaping in zip(gates, shapings, strict=True)
        ]

    def __call__(self, completions: Sequence[Any], **kwargs: Any) -> list[float | None]:
        """Call the two parts as TRL would, since either may be any TRL reward function."""
        kwargs |= {name: _PrefixedLogger(kwargs[name], self.__name__) for name in LOGGERS if kwargs.get(name)}
        gates = self.accuracy(completions=completions, **kwargs)
        if isinstance(self.reward, Reward):
            kwargs[WANTED] = list(map(bool, gates))
        values = self.reward(completions=completions, **kwargs)
        return [gated_value(gate, value) for gate, value in zip(gates, values, strict=True)]

    def settings(self) -> dict[str, object]:
        parts = {"gate": self.accuracy, "pays": self.reward}
        return {role: f"({getattr(part, 'signature', _name_of(part))})" for role, part in parts.items()}


def gated_value(gate: float | None, value: float | None) -> float | None:
    """Return what is paid of `value` through a gate in [0, 1]."""
    if gate is None:  # The gold is unusable, so the rollout is skipped.
        return None
    if gate == 0:  # A wrong answer earns nothing, even where the shaping reward has no value.
        return 0.0
    return None if value is None else gate * value


def combined_result(value: float | None, parts: dict[str, RewardResult]) -> RewardResult:
    """Return `value` with the terms and notes of the rewards behind it, each under its reward's name."""
    return RewardResult(
        value,
        {f"{name}/{key}": term for name, part in parts.items() for key, term in part.terms.items()},
        {f"{name}/{key}": note for name, part in parts.items() for key, note in part.notes.items()},
    )


class _PrefixedLogger:
    """Logs under a prefix. It keeps a gate's parts apart from their own logs: a column logged twice breaks TRL."""

    def __init__(self, log: Callable[[str, Any], None], prefix: str) -> None:
        self._log, self._prefix = log, prefix
        self.__self__ = getattr(log, "__self__", None)

    def __call__(self, key: str, value: Any) -> None:
        self._log(f"{self._prefix}/{key}", value)


def _name_of(reward: object) -> str:
    return getattr(reward, "__name__", type(reward).__name__)
