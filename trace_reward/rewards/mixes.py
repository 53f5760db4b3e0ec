"""Rewards, weights and trainer settings that belong together."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from ..chat.completions import REASONING_TAGS
from ..scorer import TraceScorer
from ..signature import Signature
from .accuracy import AccuracyReward
from .base import Reward, RewardResult
from .composite import BorrowedReward, SummedReward
from .functions import RewardFunction, Verifier
from .length import LengthReward
from .registry import REWARD_NAMES, RewardBuilder, checked_names
from .rollout import Rollout


@dataclass(frozen=True)
class MixDefinition:
    """Weights by reward name, and the `GRPOConfig` settings that give them their meaning."""

    weights: Mapping[Any, float]
    settings: Mapping[str, Any]


MIXES = {
    "paper": MixDefinition(
        {"trace": 0.5, "accuracy": 1.0, "length": 0.25},
        {"scale_rewards": "group", "multi_objective_aggregation": "sum_then_normalize"},
    ),
    # A wrong answer earns at most 0.1, and a right one at least 1. Unscaled advantages keep small weights small.
    "gated": MixDefinition(
        {"accuracy": 1.0, "gated_guarded_trace": 1.0, "length": 0.1},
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
    """The rewards of a mix, with their weights and the trainer settings that belong to them.

    Attributes:
        reward_funcs: The rewards, for `GRPOTrainer`.
        config: Keywords for `GRPOConfig`. They include `reward_weights`.
        name: The name under which `summed` is logged.
    """

    reward_funcs: list[Reward]
    config: dict[str, Any]
    name: str = "mix_reward"

    def __post_init__(self) -> None:
        names = [reward.__name__ for reward in self.reward_funcs]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(
                f"Two rewards of the mix would be logged as {twice[0]}. Rename yours, or change the weight of the "
                "mix's own by its name."
            )

    @property
    def summed(self) -> SummedReward:
        """The mix as one reward, for a trainer that cannot take `config`. It logs each part under its own name."""
        return SummedReward(self.name, self.reward_funcs, self.config["reward_weights"])

    @property
    def accuracy_name(self) -> str | None:
        """The name of the reward that says whether an answer is right, if the mix has one."""
        rewards = (each.reward if isinstance(each, BorrowedReward) else each for each in self.reward_funcs)
        return next((reward.__name__ for reward in rewards if isinstance(reward, AccuracyReward | Verifier)), None)

    @property
    def signature(self) -> Signature:
        """One line that names each reward's weight and signature."""
        return self.summed.signature

    def evaluate(self, rollouts: Sequence[Rollout]) -> list[RewardResult]:
        """Return each rollout's weighted sum, with every reward's value and terms. None counts as 0."""
        return [replace(result, value=result.value or 0.0) for result in self.summed.evaluate(rollouts)]


def mix_definition(name: str, weights: Mapping[Any, float] | None = None) -> MixDefinition:
    """Return the mix of this name, with `weights` laid over its own."""
    if (definition := MIXES.get(str(name).strip().lower())) is None:
        raise ValueError(f"Unknown reward mix {name!r}. The mixes are: {', '.join(MIXES)}.")
    changes = {} if weights is None else checked_weights(weights)
    return replace(definition, weights={**definition.weights, **changes})


def checked_weights(weights: Mapping[Any, Any], known: Sequence[str] = REWARD_NAMES) -> dict[Any, float]:
    """Return weights as numbers, by the rewards' checked names. A key that is itself a reward stays as it is."""
    try:
        numbers = [float(weight) for weight in weights.values()]  # YAML reads 1e-1 as text.
    except (AttributeError, TypeError, ValueError):
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise ValueError(f"weights must be such as {{accuracy: 1, trace: 0.5}}, got {weights!r}.")
    names = iter(checked_names([key for key in weights if not callable(key)], known))
    return {key if callable(key) else next(names): number for key, number in zip(weights, numbers, strict=True)}


def reward_mix(
    name: str,
    max_completion_length: int | None = None,
    *,
    weights: Mapping[Any, float] | None = None,
    scorer: TraceScorer | None = None,
    tokenizer: Any = None,
    reasoning_tags: Iterable[Any] = REASONING_TAGS,
    gold_column: str | None = None,
    verifier: RewardFunction | None = None,
) -> RewardMix:
    """Return the rewards, weights and trainer settings of a named mix.

    Args:
        name: `"gated"`, where a right answer always outranks a wrong one; `"paper"`, the paper's three rewards; or the
            experimental `"no_gold"`, which needs no answer column. docs/mixes.md says where each fails.
        max_completion_length: The trainer's limit, which is then part of `config`. By default the length reward reads
            it from the trainer.
        weights: Changes to the mix's weights. A reward with weight 0 is only logged, and a reward that the mix lacks
            is added. A key is a reward's name, `package.module.function`, or your function itself.
        scorer: The `TraceScorer`. By default a shared one, which loads the paper's tagger at the first call.
        tokenizer: The policy's tokenizer, for a trainer that does not show its own, such as `AsyncGRPOTrainer`.
        reasoning_tags: The markers that enclose reasoning.
        gold_column: The data set's column of gold answers. By default `solution`, `answer` or `reward_model`.
        verifier: A TRL reward function of your own, plain or async, that replaces the accuracy reward. It gets every
            data set column, and returns for each completion a value in [0, 1], or None to skip it. It runs once for
            each rollout.

    Examples:
        >>> mix = reward_mix("paper", max_completion_length=2048)
        >>> [reward.__name__ for reward in mix.reward_funcs], mix.config["reward_weights"]
        (['trace_reward', 'accuracy_reward', 'length_reward'], [0.5, 1.0, 0.25])
        >>> reward_mix("gated", weights={"gated_guarded_trace": 0, "consensus": 0.2}).config["reward_weights"]
        [1.0, 0.0, 0.1, 0.2]
    """
    definition = mix_definition(name, weights)
    if verifier is not None and "accuracy" not in definition.weights:
        raise ValueError(f'The mix {name!r} has no accuracy reward for a verifier to replace. Use "gated" or "paper".')
    if verifier is not None and gold_column is not None:
        raise ValueError("Give `verifier` or `gold_column`, not both: a verifier reads the columns that it needs.")
    config = {"reward_weights": list(definition.weights.values()), **definition.settings}
    if max_completion_length is None:
        length = LengthReward(tokenizer=tokenizer)
    elif not isinstance(max_completion_length, Integral) or int(max_completion_length) < 1:
        raise ValueError(f"max_completion_length must be a positive number of tokens, got {max_completion_length!r}.")
    else:
        length = LengthReward.for_limit(max_completion_length, tokenizer=tokenizer)
        config["max_completion_length"] = max_completion_length
    builder = RewardBuilder(
        lambda: scorer,
        length,
        gold_column=gold_column,
        reasoning_tags=reasoning_tags,
        tokenizer=tokenizer,
        verifier=verifier,
    )
    rules = builder.rules
    rewards = {key: rules.member_for(key if callable(key) else builder.build(key)) for key in definition.weights}
    rules.accuracy, rules.graders = mix_judges(name, definition.weights, rewards)
    rules.weighted = list(zip(rewards.values(), definition.weights.values(), strict=True))
    # Weights that were chosen for scaling by the group keep their meaning without it.
    rules.settings = {key: value for key, value in config.items() if key != "reward_weights" and value != "group"}
    return RewardMix(list(rewards.values()), config)


def mix_judges(
    name: str, weights: Mapping[Any, float], rewards: Mapping[Any, Reward]
) -> tuple[Reward | None, list[Reward]]:
    """Return `MixRules.accuracy` and `graders` for a named mix under these weights."""
    own = mix_definition(name).weights
    trained = [key for key, weight in weights.items() if weight]
    if "accuracy" in own and {"accuracy", "gated_trace", "gated_guarded_trace"}.intersection(trained):
        return rewards["accuracy"], [rewards[key] for key in trained if key not in own]
    return None, []
