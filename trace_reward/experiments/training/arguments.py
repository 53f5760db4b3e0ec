"""The training recipe's settings. Each overrides the one before: default.yaml, the --config file, the flags."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from trl import GRPOConfig, ModelConfig, TrlParser

from ...rewards.guarded import MIN_CONTRIBUTION
from ...rewards.mixes import MIXES, mix_definition
from ..problems import DataArguments
from ..settings import CONFIGS, Settings, read_config, with_config_path

# transformers 5.23 renamed this setting, and vLLM may need an earlier release. In a config, either name serves both.
CHECKPOINTING_NAMES = ("activation_checkpointing", "gradient_checkpointing")


@dataclass
class ScorerArguments:
    tagger: str | None = field(
        default=None, metadata={"help": "paper, compact, a hub id or a folder. Default: $TRACE_REWARD_TAGGER or paper."}
    )
    segmenter: str | None = field(default=None, metadata={"help": "A spaCy pipeline. Default: the built-in rules."})
    tagger_dtype: str = field(default="auto", metadata={"help": "auto, float32, bfloat16 or int8."})


@dataclass
class RecipeArguments(DataArguments, ScorerArguments):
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
    allow_changes: bool = field(
        default=False, metadata={"help": "Resume although a reward, the data or a setting has changed."}
    )
    guard_min_contribution: int = field(
        default=MIN_CONTRIBUTION,
        metadata={"help": "The guards' min_contribution: how many new words the reasoning must add to the prompt."},
    )
    reward_mix: str | None = field(
        default=None, metadata={"help": f"Rewards, weights and their settings by one name: {', '.join(MIXES)}."}
    )
    dry_run: bool = field(
        default=False, metadata={"help": "Take one step, keep nothing, and print the time and memory to expect."}
    )

    def __post_init__(self) -> None:
        if not isinstance(self.reward_funcs, list) or not self.reward_funcs:
            raise ValueError(f"reward_funcs must be a list such as [trace, accuracy], got {self.reward_funcs!r}.")
        if type(self.guard_min_contribution) is not int or self.guard_min_contribution < 0:
            raise ValueError(f"guard_min_contribution must be a whole number from 0, got {self.guard_min_contribution!r}.")


class _Parser(TrlParser):
    def set_defaults_with_config(self, **config: Any) -> list[str]:
        current = next(name for name in CHECKPOINTING_NAMES if name in GRPOConfig.__dataclass_fields__)
        renamed = {current if key in CHECKPOINTING_NAMES else key: value for key, value in config.items()}
        return super().set_defaults_with_config(**renamed)

    def parse_known_args(self, *args: Any, **kwargs: Any) -> tuple[argparse.Namespace, list[str]]:
        """Parse, and settle the device first: without a GPU, GRPOConfig would stop at a complaint about bfloat16."""
        settings, unknown = super().parse_known_args(*args, **kwargs)
        if not settings.use_cpu and not torch.accelerator.is_available():
            raise ValueError(
                "No GPU was found, and these settings need one. To train a small model on the CPU, pass "
                "--config recipes/configs/cpu.yaml, or just --config cpu. To force these settings onto it, add "
                "--use_cpu."
            )
        if settings.use_cpu and settings.bf16 is None:
            settings.bf16 = False  # Most CPUs emulate it, many times slower.
        if settings.dtype is None:
            settings.dtype = "float32" if settings.bf16 is False or settings.fp16 else "bfloat16"
        return settings, unknown


def default_settings() -> Settings:
    """Return the settings that every config is laid over."""
    return read_config(CONFIGS / "default.yaml")


def parse_arguments(argv: Sequence[str] | None = None) -> tuple[RecipeArguments, GRPOConfig, ModelConfig]:
    """Read the settings from `argv`, by default the command line."""
    argv, config = with_config_path(argv)
    if "arms" in config:
        raise ValueError("This config has `arms`, so it describes an ablation. Run it with `trace-reward ablate`.")
    parser = _Parser((RecipeArguments, GRPOConfig, ModelConfig))
    if unknown := parser.set_defaults_with_config(**default_settings() | named_mix(config)):
        raise ValueError(f"The installed TRL does not know these settings of default.yaml: {unknown}. Upgrade it.")
    recipe, training, model = parser.parse_args_and_config([*_mix_flags(argv), *argv])
    weights = training.reward_weights
    if weights is not None and (not isinstance(weights, list) or len(weights) != len(recipe.reward_funcs)):
        raise ValueError(
            f"reward_weights must list one weight for each of {recipe.reward_funcs}, got {weights}. Set both."
        )
    if weights is not None:
        training.reward_weights = [float(weight) for weight in weights]  # YAML reads 1e-1 as text.
    if training.eval_strategy != "no":
        raise ValueError("This recipe does not evaluate as it trains. Run gsm8k_eval.py on its checkpoints.")
    return recipe, training, model


def named_mix(settings: Settings) -> Settings:
    """Return the settings of the mix that one layer names. They go beneath that layer's own."""
    if (name := settings.get("reward_mix")) is None:
        return {}
    if settings.get("reward_funcs") is not None:
        raise ValueError(f"reward_mix: {name} chooses the rewards itself. Give it or reward_funcs.")
    mix = mix_definition(name)
    return {"reward_funcs": list(mix.weights), "reward_weights": list(mix.weights.values()), **mix.settings}


def _mix_flags(argv: list[str]) -> list[str]:
    """Spell out `--reward_mix` as the flags that it stands for, so that it overrides the config as they would."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--reward_mix", "--reward-mix")
    parser.add_argument("--reward_funcs", "--reward-funcs", nargs="*")
    flags = []
    for key, value in named_mix(vars(parser.parse_known_args(argv)[0])).items():
        flags += [f"--{key}", *map(str, value if isinstance(value, list) else [value])]
    return flags
