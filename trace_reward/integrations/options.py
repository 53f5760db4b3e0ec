"""The reward's options under a trainer other than TRL's, from its config or `$TRACE_REWARD_MIX`."""

import os
from collections.abc import Mapping, MutableSequence
from dataclasses import dataclass, fields
from typing import Any

import yaml

from ..chat.completions import REASONING_TAGS
from ..rewards.length import LengthReward
from ..rewards.mixes import RewardMix, checked_weights, reward_mix
from ..rewards.registry import RewardBuilder
from ..scorer import TraceScorer
from ..user_code.loading import import_object

MIX_VARIABLE = "TRACE_REWARD_MIX"
DEFAULT_MIX = "gated"


@dataclass(frozen=True)
class Options:
    """The options of an adapter.

    Attributes:
        mix: A mix's name; by default `gated`.
        weights: Weights by reward name. They are laid over `mix`, and without it are a mix of their own.
        verifier: `package.module.function` of a TRL reward function, which replaces the accuracy reward.
        max_completion_length: The limit that the length reward fits, where it is not the trainer's or is unknown.
        tokenizer: The policy's folder or hub id, to count tokens where the trainer passes only text.
        reasoning_tags: The markers that enclose reasoning.
        gold_column: Where the gold is, under a trainer that passes columns.
        eval_temperature: OpenRLHF's `--eval.temperature`. At that temperature the executor returns accuracy alone.
        tagger, device, dtype: As for `TraceScorer`.
    """

    mix: str | None = None
    weights: Mapping[str, float] | None = None
    max_completion_length: int | None = None
    tokenizer: str | None = None
    reasoning_tags: Any = REASONING_TAGS
    gold_column: str | None = None
    tagger: str | None = None
    device: str | None = None
    dtype: str = "auto"
    verifier: str | None = None
    eval_temperature: float | None = None

    def __post_init__(self) -> None:
        if self.weights is not None and not checked_weights(self.weights) and self.mix is None:
            raise ValueError("weights must be such as {accuracy: 1, trace: 0.5}, and they are empty.")
        limit = self.max_completion_length
        if limit is not None and (not isinstance(limit, int) or limit < 1):
            raise ValueError(f"max_completion_length must be a number of tokens, got {limit!r}.")
        if not isinstance(self.eval_temperature, int | float | None):
            raise ValueError(f"eval_temperature must be a number, got {self.eval_temperature!r}.")

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> "Options":
        """Return the variable's options, overridden by those `given` in the trainer's config."""
        options = _from_variable()
        given = {name: value for name, value in given.items() if value is not None}
        if given.keys() & {"mix", "weights"}:
            options |= {"mix": None, "weights": None}
        options |= given
        known = [field.name for field in fields(cls)]
        if unknown := [name for name in options if name not in known]:
            raise ValueError(
                f"Unknown option {unknown[0]!r}. The options are: {', '.join(known)}. For example: "
                f"{MIX_VARIABLE}='{{weights: {{accuracy: 1, trace: 0.5}}, max_completion_length: 2048}}'"
            )
        if not isinstance(tags := options.get("reasoning_tags", ""), str):  # verl's config has lists of its own type.
            options["reasoning_tags"] = [list(tag) if isinstance(tag, MutableSequence) else tag for tag in tags]
        return cls(**options)

    def build_mix(self) -> RewardMix:
        """Build the rewards. Without options of its own, the scorer is the one that the process shares."""
        has_own_scorer = self.tagger or self.device or self.dtype != "auto"
        scorer = TraceScorer(self.tagger, device=self.device, dtype=self.dtype) if has_own_scorer else None
        reading = {"reasoning_tags": self.reasoning_tags, "gold_column": self.gold_column}
        reading["verifier"] = None if self.verifier is None else import_object(self.verifier)
        limit = self.max_completion_length
        if self.weights is None or self.mix is not None:
            return reward_mix(self.mix or DEFAULT_MIX, limit, weights=self.weights, scorer=scorer, **reading)
        builder = RewardBuilder(lambda: scorer, LengthReward.for_limit(limit) if limit else LengthReward(), **reading)
        weights = checked_weights(self.weights)
        return RewardMix(list(map(builder.build, weights)), {"reward_weights": list(weights.values())})


def _from_variable() -> dict[str, Any]:
    """The variable holds a mix's name, or options as YAML or JSON."""
    text = os.environ.get(MIX_VARIABLE, "")
    try:
        value = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(f"{MIX_VARIABLE} must be a mix's name, or options as YAML or JSON; got {text!r}.") from error
    return value if isinstance(value, dict) else {"mix": value}
