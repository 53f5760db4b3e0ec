"""Choose the mix to audit: the user's, else the run's, else the logged rewards at weight 1."""

from dataclasses import replace
from enum import StrEnum

from ...files.columns import VERL_SCORE
from ...files.row import Row
from ...rewards.mixes import mix_definition
from ...runs.settings import RunSettings
from ..saved import logged_rewards

GUESSED = "the logged rewards, at weight 1"

Scaling = StrEnum("Scaling", ["group", "batch", "none"])
Aggregation = StrEnum("Aggregation", ["sum_then_normalize", "normalize_then_sum"])


def with_mix(run: RunSettings, asked: dict[str, float], name: str | None, first: Row) -> RunSettings:
    """Put in the weights that were `asked` for, or the mix `name` with those laid over its own."""
    if name:
        named = mix_definition(name)
        return replace(run, weights={**named.weights, **asked}, **named.settings, origin=f"--mix {name}")
    if asked:
        return replace(run, weights=asked, origin="--reward")
    if run.weights:
        return run
    if not (logged := logged_rewards(first)):
        raise ValueError(
            "No column holds a logged reward. Name the mix, such as --mix gated, or --reward accuracy --reward "
            "trace=0.1."
        )
    # verl's score is the whole reward. Any that are logged beside it are its parts.
    return replace(run, weights=dict.fromkeys([VERL_SCORE] if VERL_SCORE in logged else logged, 1.0), origin=GUESSED)
