"""Reward mixes by name, as configs and the command line give them."""

from collections.abc import Callable, Sequence
from functools import cache

from ..scorer import TraceScorer
from .accuracy import AccuracyReward
from .base import Reward
from .gated import GatedReward
from .guarded import MIN_SENTENCES, GuardedTraceReward
from .length import LengthReward
from .trace import TraceReward

REWARD_NAMES = ("trace", "guarded_trace", "gated_trace", "gated_guarded_trace", "accuracy", "length")


def checked_names(given: Sequence[str], known: Sequence[str]) -> list[str]:
    """Each known and listed once, and without the `_reward` that their logs add."""
    names = [str(name).strip().lower().removesuffix("_reward") for name in given]
    for name in names:
        if name not in known:
            raise ValueError(f"Unknown reward {name!r}. The rewards are: {', '.join(known)}.")
        if names.count(name) > 1:
            raise ValueError(f"The reward {name!r} is listed twice. List it once, with its weight.")
    return names


def build_rewards(
    names: Sequence[str],
    load_scorer: Callable[[], TraceScorer],
    accuracy: AccuracyReward,
    length: LengthReward,
    min_sentences: int = MIN_SENTENCES,
) -> list[Reward]:
    """Each reward is logged as `<name>_reward`, a spelling that `names` may use too. The scorer loads on need."""
    names = checked_names(names, REWARD_NAMES)
    scorer = cache(load_scorer)

    def build(name: str) -> Reward:
        if name.startswith("gated_"):
            return GatedReward(build(name.removeprefix("gated_")), accuracy)
        if name == "trace":
            return TraceReward(scorer(), reasoning_tags=accuracy.reasoning_tags)
        if name == "guarded_trace":
            return GuardedTraceReward(scorer(), reasoning_tags=accuracy.reasoning_tags, min_sentences=min_sentences)
        return accuracy if name == "accuracy" else length

    return [build(name) for name in names]
