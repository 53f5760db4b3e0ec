"""Choose the mix to audit: the user's, else the run's, else the logged rewards at weight 1."""

import math
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from ...files.row import Row
from ...rewards.mixes import mix_definition
from ...runs.settings import RunSettings, reward_name
from ..saved import logged_rewards

GUESSED = "the logged rewards, at weight 1"

Scaling = StrEnum("Scaling", ["group", "batch", "none"])
Aggregation = StrEnum("Aggregation", ["sum_then_normalize", "normalize_then_sum"])


def with_mix(run: RunSettings, rewards: Sequence[str], name: str | None, first: Row) -> RunSettings:
    """Put in the mix that `rewards` list or `name` names. `rewards` beside a name add to it, or change its weights."""
    if name:
        named = mix_definition(name)
        return replace(
            run, weights={**named.weights, **parse_weights(rewards)}, **named.settings, origin=f"--mix {name}"
        )
    if rewards:
        return replace(run, weights=parse_weights(rewards), origin="--reward")
    if not (run.weights or logged_rewards(first)):
        raise ValueError(
            "No column holds a logged reward. Name the mix, such as --mix gated, or --reward accuracy --reward "
            "trace=0.1."
        )
    return run if run.weights else replace(run, weights=parse_weights(logged_rewards(first)), origin=GUESSED)


def parse_weights(entries: Sequence[str]) -> dict[str, float]:
    """Read entries such as `trace=0.1` and `accuracy` as weights by name."""
    weights: dict[str, float] = {}
    for entry in entries:
        spelling, given, weight = entry.partition("=")
        if (name := reward_name(spelling)) in weights:
            raise ValueError(f"The reward {name!r} is listed twice. List it once, with its weight.")
        try:
            weights[name] = float(weight) if given else 1.0
        except ValueError:
            weights[name] = math.nan
        if not name or not math.isfinite(weights[name]):
            raise ValueError(f"Write one --reward for each, as NAME or NAME=WEIGHT (trace=0.1), not {entry!r}.")
    return weights
