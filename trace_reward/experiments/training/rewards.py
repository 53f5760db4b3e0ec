"""The recipe's rewards, from their settings: the package's own, a shuffled control, and two of TRL's."""

import os
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from trl import GRPOConfig
from trl.rewards import get_soft_overlong_punishment

from ...chat.delimiters import REASONING_TAGS
from ...ranks import gather
from ...rewards.base import Reward, RewardResult
from ...rewards.batch import Batch
from ...rewards.composite import BorrowedReward
from ...rewards.functions import RewardFunction
from ...rewards.gated import GatedReward
from ...rewards.guarded import MIN_CONTRIBUTION, guard_arguments
from ...rewards.length import LengthReward
from ...rewards.mixes import mix_judges
from ...rewards.registry import REWARD_NAMES, RewardBuilder, checked_names
from ...rewards.trace import TraceReward
from ...scorer import TraceScorer
from ...tagging.hub import content_digest
from ...user_code.loading import import_object


@dataclass
class ScorerArguments:
    tagger: str | None = field(
        default=None, metadata={"help": "paper, compact, a hub id or a folder. Default: $TRACE_REWARD_TAGGER or paper."}
    )
    segmenter: str | None = field(default=None, metadata={"help": "A spaCy pipeline. Default: the built-in rules."})
    tagger_dtype: str = field(default="auto", metadata={"help": "auto, float32, bfloat16 or int8."})
    reasoning_tags: list[str] | None = field(
        default=None, metadata={"help": "The markers that enclose reasoning, such as think. Default: the usual ones."}
    )
    verifier: str | None = field(
        default=None, metadata={"help": "package.module.function: your own check of an answer, in place of accuracy."}
    )


@dataclass
class RewardArguments(ScorerArguments):
    reward_funcs: list[str] = field(default_factory=list, metadata={"help": "Rewards by name: see docs/training.md."})
    strict_accuracy: bool = field(default=False, metadata={"help": "Accept only a marked answer, such as a box."})
    length_min_tokens: int | None = field(
        default=None,
        metadata={"help": "The fewest tokens for a full length reward. Default: 64, or a quarter of the maximum."},
    )
    length_max_tokens: int | None = field(
        default=None, metadata={"help": "The length reward is 0 from here. Default: max_completion_length."}
    )
    length_soft_tokens: int | None = field(
        default=None, metadata={"help": "The width of the fall before the maximum. Default: a quarter of it."}
    )
    guards_off: list[str] | None = field(
        default=None, metadata={"help": "Guards to switch off, such as derivation or arithmetic: see docs/gaming.md."}
    )
    guard_min_contribution: int = field(
        default=MIN_CONTRIBUTION,
        metadata={"help": "The guards' min_contribution: how many new words the reasoning must add to the prompt."},
    )

    def __post_init__(self) -> None:
        if not isinstance(self.reward_funcs, list) or not self.reward_funcs:
            raise ValueError(f"reward_funcs must be a list such as [trace, accuracy], got {self.reward_funcs!r}.")
        guard_arguments(vars(self))


class ShuffledTraceReward(TraceReward):
    """Deals the batch's TRACE scores out at random: a control with TRACE's values and none of its information."""

    kind = "shuffled_trace"

    def __init__(self, scorer: TraceScorer | None, seed: int, **parsing: Any) -> None:
        super().__init__(scorer, name="shuffled_trace_reward", **parsing)
        self.seed = seed

    def _compute(self, batch: Batch, wanted: Sequence[bool] | None) -> list[RewardResult]:
        assert batch.call is not None  # Only the recipe builds this reward.
        results = super()._compute(batch, wanted)
        slices, rank = gather([result.value for result in results])
        dealt = [value for part in slices for value in part]
        # Every rank shuffles alike, and so does a resumed run.
        random.Random(f"{self.seed}/{batch.call.step}").shuffle(dealt)
        values = dealt[sum(map(len, slices[:rank])) :][: len(results)]
        return [replace(result, value=value) for result, value in zip(results, values, strict=True)]


def _repetition_penalty() -> RewardFunction:
    try:
        from trl.rewards import get_repetition_penalty_reward
    except ImportError as error:
        raise ValueError(
            "The reward repetition_penalty needs TRL 1.7 or later. Upgrade it, or drop the reward."
        ) from error
    return get_repetition_penalty_reward()


# What only a training has: these need its seed, or are TRL's.
_ADDED: dict[str, Callable[[RewardBuilder, GRPOConfig], RewardFunction]] = {
    "shuffled_trace": lambda b, training: ShuffledTraceReward(b.scorer, training.seed, **b.parsing),
    "repetition_penalty": lambda *_: _repetition_penalty(),
    "soft_overlong_punishment": lambda b, _: get_soft_overlong_punishment(b.length.max_tokens, b.length.soft_tokens),
}
RECIPE_REWARDS = (*REWARD_NAMES, *_ADDED)


def reward_names(given: Sequence[str]) -> list[str]:
    """Check names against all the rewards that a training knows."""
    return checked_names(given, RECIPE_REWARDS)


def recipe_rewards(
    recipe: RewardArguments, training: GRPOConfig, load_scorer: Callable[[], TraceScorer]
) -> list[RewardFunction]:
    """Build the rewards in the order of `reward_funcs`. `load_scorer` is called only if one needs it."""
    names = reward_names(recipe.reward_funcs)
    length = _length_reward(recipe, training.max_completion_length)
    builder = RewardBuilder(load_scorer, length, recipe.strict_accuracy, guards=guard_arguments(vars(recipe)))
    builder.reasoning_tags = recipe.reasoning_tags or REASONING_TAGS
    if recipe.verifier:
        if not any(name == "accuracy" or name.startswith("gated_") for name in names):
            raise ValueError("These rewards have no accuracy for the verifier to replace. Use the mix gated or paper.")
        builder.verifier = import_object(recipe.verifier)
    if has_own_reward(names, recipe.verifier):
        builder.gold_column = "solution"  # The rows' other columns come along, and may be named like golds.
    rewards = [_ADDED[name](builder, training) if name in _ADDED else builder.build(name) for name in names]
    if not recipe.verifier:  # Every problem has a gold, and so every rollout a verdict.
        return rewards
    members = dict(zip(names, map(builder.rules.member_for, rewards), strict=True))
    weights = dict(zip(names, training.reward_weights or [1] * len(names), strict=True))
    nearest_mix = "paper" if "trace" in names else "gated"  # Any reward beyond its own counts as added by the user.
    judges = mix_judges(nearest_mix, weights, members | {"accuracy": builder.build("accuracy")})
    builder.rules.accuracy, builder.rules.graders = judges
    return list(members.values())


def has_own_reward(names: Sequence[str], verifier: str | None) -> bool:
    """Whether any of the rewards is the user's, and so may read any column of the data."""
    return bool(verifier) or not {*reward_names(names)} <= {*RECIPE_REWARDS}


def own_module_digest(import_path: str, run: Path) -> str | None:
    """Digest the file that a path would import, if it lies on PYTHONPATH or in the working directory, outside a run."""
    module = checked_names([import_path])[0].partition(":")[0].replace(".", "/")
    roots = [*os.getenv("PYTHONPATH", "").split(os.pathsep), "."]
    files = (Path(root, f"{module}.py").resolve() for root in roots)
    file = next(filter(Path.is_file, files), None)
    return content_digest([file]) if file and run.resolve() not in file.parents else None


def needs_gold(rewards: Sequence[RewardFunction]) -> bool:
    """Whether any of the rewards reads a gold answer."""
    return any(isinstance(reward, Reward) and reward.gold_columns for reward in rewards)


def signatures(rewards: Iterable[RewardFunction]) -> dict[str, str]:
    """Return the signature of each of our rewards, by its name in the logs."""
    return {reward.__name__: reward.signature for reward in rewards if isinstance(reward, Reward)}


def scorer_of(rewards: Sequence[RewardFunction]) -> TraceScorer | None:
    """Return the scorer that the rewards share, if any uses one."""
    ungated = (reward.reward if isinstance(reward, GatedReward | BorrowedReward) else reward for reward in rewards)
    return next((reward.scorer for reward in ungated if isinstance(reward, TraceReward)), None)


def _length_reward(recipe: RewardArguments, max_completion_length: int | None) -> LengthReward:
    longest = max_completion_length if recipe.length_max_tokens is None else recipe.length_max_tokens
    if longest is None:
        raise ValueError("Set max_completion_length: the length rewards take their bounds from it.")
    return LengthReward.for_limit(longest, recipe.length_min_tokens, recipe.length_soft_tokens)
