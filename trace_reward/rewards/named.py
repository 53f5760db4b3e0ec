"""Reward mixes by name, as configs and the command line give them."""

from collections.abc import Callable, Sequence
from functools import cache

from ..scorer import TraceScorer
from .accuracy import AccuracyReward
from .base import Reward
from .gated import GatedReward
from .guarded import GuardedTraceReward
from .length import LengthReward
from .trace import TraceReward

REWARD_NAMES = ("trace", "guarded_trace", "gated_trace", "gated_guarded_trace", "accuracy", "length")


def build_rewards(
    names: Sequence[str], load_scorer: Callable[[], TraceScorer], accuracy: AccuracyReward, length: LengthReward
) -> list[Reward]:
    """Each reward is logged as `<name>_reward`, a spelling that `names` may use too. The scorer loads on need."""
    names = [name.strip().lower().removesuffix("_reward") for name in names]
    if unknown := [name for name in names if name not in REWARD_NAMES]:
        raise ValueError(f"Unknown reward {unknown[0]!r}. The rewards are: {', '.join(REWARD_NAMES)}.")
    if len(set(names)) < len(names):
        raise ValueError(
            f"A reward is listed twice in {names}, and would share its logs. List it once, with its weight."
        )
    scorer = cache(load_scorer)

    def build(name: str) -> Reward:
        if name.startswith("gated_"):
            return GatedReward(build(name.removeprefix("gated_")), accuracy)
        if name.endswith("trace"):
            kind = TraceReward if name == "trace" else GuardedTraceReward
            return kind(scorer(), reasoning_tags=accuracy.reasoning_tags)
        return accuracy if name == "accuracy" else length

    return [build(name) for name in names]
