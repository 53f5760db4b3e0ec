"""Rewards that are made of other rewards, and log those under their own name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from ..monitoring.trends import known_mean
from ..signature import Signature
from .base import Reward, RewardResult
from .batch import Batch
from .functions import RewardFunction, as_reward
from .rollout import Rollout


@dataclass(frozen=True)
class CombinedResult(RewardResult):
    """A result with those of the rewards behind it. `counts` says whether it enters their logged figures."""

    parts: Sequence[RewardResult] = ()
    counts: bool = True


class CompositeReward(Reward):
    """Base class of a reward with `parts` and `gates`. It needs what they need, and logs `<part>/<term>`."""

    def __init__(self, name: str, parts: Sequence[Reward], gates: Sequence[Reward] = ()) -> None:
        super().__init__(name)
        self.parts = list(parts)
        inner = (gate for part in parts for gate in part.gates)
        self.gates = list({gate.__name__: gate for gate in (*gates, *inner) if gate not in parts}.values())
        rewards = [*gates, *parts]
        for need in ("needs_tokens", "needs_cut_off", "needs_group"):
            setattr(self, need, any(getattr(reward, need) for reward in rewards))
        self.gold_columns = tuple(dict.fromkeys(column for reward in rewards for column in reward.gold_columns))

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        return self.results(Batch(rollouts))

    def summarize(self, results: Sequence[RewardResult]) -> dict[str, float]:
        by_part = self._by_part([result for result in results if cast(CombinedResult, result).counts])
        return {f"{part.__name__}/{key}": value for part, own in by_part for key, value in part.summarize(own).items()}

    def tabulate(self, results: Sequence[RewardResult]) -> dict[str, list[Any]]:
        by_part = self._by_part(results)
        return {f"{part.__name__}/{key}": cells for part, own in by_part for key, cells in part.tabulate(own).items()}

    def _by_part(self, results: Sequence[RewardResult]) -> list[tuple[Reward, list[RewardResult]]]:
        combined = cast(Sequence[CombinedResult], results)
        return [(part, [result.parts[index] for result in combined]) for index, part in enumerate(self.parts)]

    def _combined(self, value: float | None, results: Sequence[RewardResult], counts: bool = True) -> CombinedResult:
        """Return `value` with the parts' terms and notes, each under its reward's name."""
        named = [(part.__name__, result) for part, result in zip(self.parts, results, strict=True)]
        terms = {f"{name}/{key}": term for name, result in named for key, term in result.terms.items()}
        notes = {f"{name}/{key}": note for name, result in named for key, note in result.notes.items()}
        return CombinedResult(value, terms, notes, results, counts)

    def _start(self, batch: Batch) -> None:
        for reward in (*self.gates, *self.parts):
            reward._start(batch)

    def _fingerprint(self) -> str:
        return self.kind  # The parts are pickled with theirs.


class SummedReward(CompositeReward):
    """Gives the weighted sum of several rewards, and logs each. As in TRL, None counts as 0 unless all give None."""

    kind = "summed"

    def __init__(self, name: str, rewards: Sequence[RewardFunction], weights: Sequence[float]) -> None:
        if len(rewards) != len(weights):
            raise ValueError(f"A mix has {len(rewards)} rewards and {len(weights)} weights. Give each a weight.")
        super().__init__(name, list(map(as_reward, rewards)))
        self.weights = list(weights)

    def _compute(self, batch: Batch, wanted: Sequence[bool] | None) -> list[RewardResult]:
        self._start(batch)
        columns = []
        for part, weight in zip(self.parts, self.weights, strict=True):
            if part.needs_tokens and not weight and not batch.has_tokens:  # It would only be logged.
                columns.append([RewardResult(None)] * len(batch))
            else:
                columns.append(part._final_results(batch, wanted))
        return list(map(self._total, zip(*columns, strict=True)))

    def summarize(self, results: Sequence[RewardResult]) -> dict[str, float]:
        means = {name: known_mean(values) for name, values in self._values(results).items()}
        return means | super().summarize(results)

    def tabulate(self, results: Sequence[RewardResult]) -> dict[str, list[Any]]:
        return self._values(results) | super().tabulate(results)

    @property
    def signature(self) -> Signature:
        return Signature.of_sum(self.weights, (part.signature for part in self.parts))

    def _total(self, results: Sequence[RewardResult]) -> RewardResult:
        """Add up the parts' results for one rollout. Each part's value becomes a term too."""
        pairs = zip(self.weights, results, strict=True)
        scored = [weight * result.value for weight, result in pairs if result.value is not None]
        total = self._combined(sum(scored) if scored else None, results)
        values = {part.__name__: result.value or 0.0 for part, result in zip(self.parts, results, strict=True)}
        return replace(total, terms={**values, **total.terms})

    def _values(self, results: Sequence[RewardResult]) -> dict[str, list[Any]]:
        return {part.__name__: [result.value for result in own] for part, own in self._by_part(results)}


class BorrowedReward(CompositeReward):
    """Stands for a user's Reward in a mix. That object may serve elsewhere too, so the mix leaves it as it is."""

    def __init__(self, reward: Reward) -> None:
        super().__init__(reward.__name__, [reward])
        self.reward = reward

    def _compute(self, batch: Batch, wanted: Sequence[bool] | None) -> list[RewardResult]:
        return self.reward.results(batch, wanted)

    def summarize(self, results: Sequence[RewardResult]) -> dict[str, float]:
        return self.reward.summarize(results)

    def tabulate(self, results: Sequence[RewardResult]) -> dict[str, list[Any]]:
        return self.reward.tabulate(results)

    @property
    def signature(self) -> Signature:
        return self.reward.signature
