"""Rewards, weights and trainer settings that belong together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from ..chat.completions import REASONING_TAGS
from ..scorer import TraceScorer
from .base import Reward, RewardResult
from .gated import combined_result
from .length import LengthReward
from .registry import RewardBuilder
from .rollout import Rollout


@dataclass(frozen=True)
class MixDefinition:
    """Weights by reward name, and the `GRPOConfig` settings that give them their meaning."""

    weights: Mapping[str, float]
    settings: Mapping[str, Any]


MIXES = {
    "paper": MixDefinition(
        {"trace": 0.5, "accuracy": 1.0, "length": 0.25},
        {"scale_rewards": "group", "multi_objective_aggregation": "sum_then_normalize"},
    ),
    # A wrong answer earns at most 0.1, and a right one at least 1. Unscaled advantages keep small weights small.
    "gated": MixDefinition(
        {"accuracy": 1.0, "gated_guarded_trace": 0.25, "length": 0.1},
        {"scale_rewards": "none", "multi_objective_aggregation": "sum_then_normalize"},
    ),
    # Experimental. Agreement leads: in a group of 8, one vote is worth more than the whole guarded score.
    "no_gold": MixDefinition(
        {"worked_consensus": 1.0, "guarded_trace": 0.1, "length": 0.05},
        {"scale_rewards": "none", "multi_objective_aggregation": "sum_then_normalize"},
    ),
}


@dataclass(frozen=True)
class RewardMix:
    """`reward_funcs` goes to the trainer, and `config`, which holds `reward_weights`, into its `GRPOConfig`."""

    reward_funcs: list[Reward]
    config: dict[str, Any]

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        """Return each rollout's weighted sum, with every reward's value and terms. As in TRL, None counts as 0."""
        names = [reward.__name__ for reward in self.reward_funcs]
        results = []
        for parts in zip(*(reward.evaluate(rollouts) for reward in self.reward_funcs), strict=True):
            values = [part.value or 0.0 for part in parts]
            total = sum(weight * value for weight, value in zip(self.config["reward_weights"], values, strict=True))
            inner = combined_result(total, dict(zip(names, parts, strict=True)))
            results.append(RewardResult(total, {**dict(zip(names, values, strict=True)), **inner.terms}, inner.notes))
        return results

    @property
    def signature(self) -> str:
        """One line that names each reward's weight and signature."""
        parts = zip(self.config["reward_weights"], self.reward_funcs, strict=True)
        return " + ".join(f"{weight:g} * ({reward.signature})" for weight, reward in parts)


def mix_definition(name: str) -> MixDefinition:
    """Return the mix of this name."""
    if (definition := MIXES.get(str(name).strip().lower())) is None:
        raise ValueError(f"Unknown reward mix {name!r}. The mixes are: {', '.join(MIXES)}.")
    return definition


def reward_mix(
    name: str,
    max_completion_length: int | None = None,
    *,
    scorer: TraceScorer | None = None,
    tokenizer: Any = None,
    reasoning_tags: Iterable[Any] = REASONING_TAGS,
    gold_column: str | None = None,
) -> RewardMix:
    """Return the rewards, weights and trainer settings of a named mix.

    Args:
        name: `"gated"`, where a right answer always outranks a wrong one; `"paper"`, the paper's three rewards; or the
            experimental `"no_gold"`, which needs no answer column. docs/mixes.md says where each fails.
        max_completion_length: The trainer's limit, which is then part of `config`. By default the length reward reads
            it from the trainer.
        scorer, tokenizer, reasoning_tags, gold_column: As for the rewards.

    Example:
        >>> mix = reward_mix("paper", max_completion_length=2048)
        >>> [reward.__name__ for reward in mix.reward_funcs], mix.config["reward_weights"]
        (['trace_reward', 'accuracy_reward', 'length_reward'], [0.5, 1.0, 0.25])
    """
    definition = mix_definition(name)
    config = {"reward_weights": list(definition.weights.values()), **definition.settings}
    if max_completion_length is None:
        length = LengthReward(tokenizer=tokenizer)
    elif not isinstance(max_completion_length, Integral) or int(max_completion_length) < 1:
        raise ValueError(f"max_completion_length must be a positive number of tokens, got {max_completion_length!r}.")
    else:
        length = LengthReward.for_limit(max_completion_length, tokenizer=tokenizer)
        config["max_completion_length"] = max_completion_length
    builder = RewardBuilder(
        lambda: scorer, length, gold_column=gold_column, reasoning_tags=reasoning_tags, tokenizer=tokenizer
    )
    return RewardMix([builder.build(reward) for reward in definition.weights], config)
