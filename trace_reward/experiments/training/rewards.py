"""The recipe's rewards by name: the package's own, a shuffled control, and two of TRL's."""

import random
from collections.abc import Callable, Sequence
from typing import Any

from accelerate.utils import gather_object
from trl import GRPOConfig
from trl.rewards import get_soft_overlong_punishment

from ... import LengthReward, TraceReward, TraceScorer
from ...rewards.registry import REWARD_NAMES, RewardBuilder, checked_names
from .arguments import RecipeArguments

RewardFunction = Callable[..., Sequence[float | None]]


class ShuffledTraceReward(TraceReward):
    """A control: the batch's TRACE scores, dealt out at random. It has TRACE's values and none of its information."""

    def __init__(self, scorer: TraceScorer, seed: int, rank: int = 0) -> None:
        super().__init__(scorer, name="shuffled_trace_reward")
        self.seed, self.rank = seed, rank

    def __call__(self, completions: Sequence[Any], **kwargs: Any) -> list[float]:
        scores = gather_object(super().__call__(completions, **kwargs))
        # Seeded by the step, so that all ranks agree and a resumed run deals the same hands.
        random.Random(f"{self.seed}/{kwargs['trainer_state'].global_step}").shuffle(scores)
        return scores[self.rank * len(completions) :][: len(completions)]


def _repetition_penalty() -> RewardFunction:
    try:
        from trl.rewards import get_repetition_penalty_reward
    except ImportError as error:
        raise ValueError(
            "The reward repetition_penalty needs TRL 1.7 or later. Upgrade it, or drop the reward."
        ) from error
    return get_repetition_penalty_reward()


_ADDED: dict[str, Callable[[Callable[[], TraceScorer], GRPOConfig, LengthReward], RewardFunction]] = {
    "shuffled_trace": lambda scorer, training, _: ShuffledTraceReward(scorer(), training.seed, training.process_index),
    "repetition_penalty": lambda *_: _repetition_penalty(),
    "soft_overlong_punishment": lambda _, __, length: get_soft_overlong_punishment(
        length.max_tokens, length.soft_tokens
    ),
}


def reward_names(given: Sequence[str]) -> list[str]:
    return checked_names(given, [*REWARD_NAMES, *_ADDED])


def recipe_rewards(
    recipe: RecipeArguments, training: GRPOConfig, load_scorer: Callable[[], TraceScorer]
) -> list[RewardFunction]:
    """In the order of `reward_funcs`. `load_scorer` is called only if a reward needs it, and must cache its result."""
    names = reward_names(recipe.reward_funcs)
    length = _length_reward(recipe, training.max_completion_length)
    builder = RewardBuilder(load_scorer, length, recipe.strict_accuracy, min_sentences=recipe.guard_min_sentences)
    return [_ADDED[name](load_scorer, training, length) if name in _ADDED else builder.build(name) for name in names]


def _length_reward(recipe: RecipeArguments, max_completion_length: int | None) -> LengthReward:
    longest = max_completion_length if recipe.length_max_tokens is None else recipe.length_max_tokens
    if longest is None:
        raise ValueError("Set max_completion_length: the length rewards take their bounds from it.")
    return LengthReward.for_limit(longest, recipe.length_min_tokens, recipe.length_soft_tokens)
