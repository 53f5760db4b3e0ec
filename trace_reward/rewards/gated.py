"""Give a shaping reward only to right answers."""

from collections.abc import Sequence

from ..signature import Signature
from ..user_code.calling import check_unit_interval, name_of
from .base import Reward, RewardResult
from .batch import Batch, BatchCache
from .composite import CompositeReward
from .functions import RewardFunction, Verifier, as_reward


class GatedReward(CompositeReward):
    """Gives `reward` where the answer is right, 0 where it is wrong, and None where the gate skips the rollout.

    GRPO scales advantages within each group. Where every answer is wrong, an ungated shaping reward therefore trains
    at full strength, whatever its weight. With a gate, such a group teaches nothing. A shaping `Reward` is not
    computed for a wrong answer, so the figures that it logs are taken over the right ones. A plain function gets every
    completion, as it would from TRL.

    Args:
        reward: The shaping reward: a `Reward` or any TRL reward function. It should not be negative, or a wrong answer
            would earn more than a right one.
        accuracy: The gate, which multiplies `reward`: `accuracy_reward`, `consensus_reward`, or a TRL reward function
            of your own, plain or async, with values in [0, 1]. To train on the gate too, put this object's `accuracy`
            in `reward_funcs`. It then runs only once for each rollout.
        name: The name in the trainer's logs. By default it is `gated_` and the reward's name.

    Examples:
        >>> from trace_reward import accuracy_reward, length_reward
        >>> gated = GatedReward(length_reward, accuracy_reward)
        >>> gated(["#### 4", "#### 5"], solution=[4, 4], completion_ids=[[7] * 100] * 2, truncated=[False] * 2)
        [1.0, 0.0]
    """

    kind = "gated"

    def __init__(self, reward: RewardFunction, accuracy: RewardFunction, name: str | None = None) -> None:
        self.reward = reward
        self._shaping = as_reward(reward)
        self.accuracy = accuracy if isinstance(accuracy, Reward) else Verifier(accuracy)
        super().__init__(name or f"gated_{name_of(reward)}", [self._shaping], gates=[self.accuracy])
        self._cache = self.accuracy._cache or BatchCache()
        self.accuracy._cache = self._cache
        self._cache.clear()  # A new gate takes no verdict that was given before it.

    def _compute(self, batch: Batch, wanted: Sequence[bool] | None) -> list[RewardResult]:
        self._start(batch)
        gates = check_unit_interval(self.accuracy.__name__, [result.value for result in self.accuracy.results(batch)])
        shapings = self._shaping.results(batch, wanted=list(map(bool, gates)))
        return [
            self._combined(_gated(gate, shaping.value), [shaping], counts=bool(gate))
            for gate, shaping in zip(gates, shapings, strict=True)
        ]

    def settings(self) -> dict[str, object]:
        return {"gate": Signature(self.accuracy.signature), "pays": Signature(self._shaping.signature)}


def _gated(gate: float | None, value: float | None) -> float | None:
    if gate == 0:  # A wrong answer earns nothing, even where the shaping reward has no value.
        return 0.0
    return None if gate is None or value is None else gate * value
