"""Choose the mix to audit: the user's, else the run's, else the logged rewards at weight 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from ...files.row import Row
from ...rewards.mixes import mix_definition
from ..run_settings import RunSettings, reward_name
from ..saved import logged_rewards

GUESSED = "the logged rewards, at weight 1"

Scaling = StrEnum("Scaling", ["group", "batch", "none"])
Aggregation = StrEnum("Aggregation", ["sum_then_normalize", "normalize_then_sum"])


@dataclass(frozen=True)
class Mix:
    """Weights by reward name, the trainer's settings that turn them into advantages, and where they come from."""

    weights: dict[str, float]
    scale_rewards: str
    aggregation: str
    origin: str


def choose_mix(rewards: Sequence[str], name: str | None, run: RunSettings, first: Row) -> Mix:
    """Return the mix that `rewards` list or `name` names. `rewards` beside a name add to it, or change its weights."""
    if name:
        named = mix_definition(name)
        return Mix(
            {**named.weights, **parse_weights(rewards)},
            named.settings.get("scale_rewards", run.scale_rewards),
            named.settings.get("multi_objective_aggregation", run.aggregation),
            f"--mix {name}",
        )
    if rewards:
        weights, origin = parse_weights(rewards), "--reward"
    elif run.weights:
        weights, origin = run.weights, str(run.record)
    elif logged := logged_rewards(first):
        weights, origin = parse_weights(logged), GUESSED
    else:
        raise ValueError(
            "No column holds a logged reward. Name the mix, such as --mix gated, or --reward accuracy --reward "
            "trace=0.1."
        )
    return Mix(weights, run.scale_rewards, run.aggregation, origin)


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
