"""The training recipe's settings. Each overrides the one before: default.yaml, the --config file, the flags."""

import argparse
import os
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import torch
from trl import GRPOConfig, ModelConfig, TrlParser

from ...rewards.mixes import MIXES, checked_weights, mix_definition
from ...runs.folder import RunFolder
from ...runs.resume import folder_mixes
from ...user_code.loading import parse_weights
from ..problems import DataArguments
from ..settings import CONFIGS, Settings, read_config, with_config_path
from .rewards import RECIPE_REWARDS, RewardArguments, reward_names

# transformers 5.23 renamed this setting, and vLLM may need an earlier release. In a config, either name serves both.
CHECKPOINTING_NAMES = ("activation_checkpointing", "gradient_checkpointing")
_USAGE = """usage: trace-reward train [--config CONFIG] [--FLAG VALUE ...]

Train a policy with GRPO. Flags override the config, which overrides default.yaml. Every field of TRL's GRPOConfig
and ModelConfig is a flag too, such as --model_name_or_path, --output_dir and --max_steps. --help_all lists them.
"""


@dataclass
class RecipeArguments(DataArguments, RewardArguments):
    allow_changes: bool = field(
        default=False, metadata={"help": "Resume even if a reward, the data or a setting has changed."}
    )
    reward_mix: str | None = field(
        default=None, metadata={"help": f"Rewards, weights and their settings by one name: {', '.join(MIXES)}."}
    )
    vllm_merge_lora: bool = field(
        default=False,
        metadata={"help": "Send colocated vLLM merged weights, for a model whose adapter it cannot load."},
    )
    dry_run: bool = field(
        default=False, metadata={"help": "Take two steps, keep nothing, and print the time and memory to expect."}
    )


class _Parser(TrlParser):
    def format_help(self) -> str:
        """Describe only the recipe's own flags: with TRL's, they would fill a thousand lines."""
        shipped = [path.stem for path in sorted(CONFIGS.glob("*.yaml")) if "arms" not in read_config(path)]
        flags = {
            "config": f"A YAML file, or one of: {', '.join(shipped)}.",
            **{flag.name: flag.metadata["help"] for flag in fields(RecipeArguments)},
            "reward_weights": "A weight for each reward, or changes by name, such as length=0 my_rewards.format=0.2.",
        }
        lines = (textwrap.fill(f"  --{name:24}{text}", 120, subsequent_indent=" " * 28) for name, text in flags.items())
        return "\n".join([_USAGE, *lines, ""])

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
    parser = _Parser((RecipeArguments, GRPOConfig, ModelConfig), allow_abbrev=False)
    if "--help_all" in argv:
        print(TrlParser.format_help(parser))
        parser.exit()
    os.environ.update({name: str(value) for name, value in config.pop("env", {}).items()})  # As in TRL's configs.
    settings, argv = _with_reward_flags(config, argv)
    if unknown := parser.set_defaults_with_config(**settings):
        raise ValueError(f"Unknown arguments in the config: {unknown}. --help_all lists those that this TRL knows.")
    recipe, training, model = parser.parse_args_and_config(argv)
    if training.reward_weights is not None:
        training.reward_weights = listed_weights(settings)
    # A lone process that sees several GPUs takes the first. The trainer would otherwise multiply its batch by them.
    training._n_gpu = min(training.n_gpu, 1)
    if training.eval_strategy != "no" or training.eval_on_start:
        raise ValueError("This recipe does not evaluate as it trains. Run gsm8k_eval.py on its checkpoints.")
    return recipe, training, model


def named_mix(layer: Settings, mixes: Settings) -> Settings:
    """Spell out the mix that a config or an arm names, with its `reward_weights`. Lay the result over that layer.

    `mixes` holds each mix's weights in the folder that is trained into.
    """
    name, weights = layer.get("reward_mix"), layer.get("reward_weights")
    changes = weights if isinstance(weights, dict) else None
    if name is None:
        if changes is not None:
            raise ValueError("reward_weights by name change a mix. Name one beside them, such as reward_mix: gated.")
        return {}
    if layer.get("reward_funcs") is not None:
        raise ValueError(
            f"reward_mix: {name} chooses the rewards itself. Give it or reward_funcs. To change the mix, give "
            "reward_weights by name."
        )
    mix = mix_definition(name)
    if (kept := mixes[str(name).strip().lower()]) != mix.weights:
        warnings.warn(f"In this output_dir, the mix {name} keeps the weights that it began with: {kept}.", stacklevel=1)
    changed = kept | checked_weights(changes or {}, RECIPE_REWARDS)
    listed = list(changed.values()) if weights is None or changes is not None else weights
    settings = {key: layer.get(key, value) for key, value in mix.settings.items()}
    return {"reward_funcs": list(changed), "reward_weights": listed, **settings}


def _with_reward_flags(config: Settings, argv: list[str]) -> tuple[Settings, list[str]]:
    """Return the settings, with the rewards that the config and the flags choose, and the flags left for TRL."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config")  # It has been read.
    parser.add_argument("--output_dir", "--output-dir")
    parser.add_argument("--reward_mix", "--reward-mix")
    parser.add_argument("--reward_funcs", "--reward-funcs", nargs="+")
    parser.add_argument("--reward_weights", "--reward-weights", nargs="+")
    given, others = parser.parse_known_args(argv)
    flags = {key: value for key, value in vars(given).items() if value is not None and key != "config"}
    settings = default_settings() | config
    mixes = folder_mixes(RunFolder(Path(str((settings | flags)["output_dir"]))).record_path)
    settings |= named_mix(config, mixes)
    if not any("=" in word for word in given.reward_weights or ()):
        return settings | flags | named_mix(flags, mixes), others
    changes = parse_weights(flags.pop("reward_weights"), lambda name: reward_names([name])[0])
    settings = settings | flags | named_mix(flags, mixes)
    weights = dict(zip(reward_names(settings["reward_funcs"]), listed_weights(settings), strict=True)) | changes
    return settings | {"reward_funcs": list(weights), "reward_weights": list(weights.values())}, others


def listed_weights(settings: Settings) -> list[float]:
    """Return one weight for each of `reward_funcs`. As in TRL, each is 1 where none is given."""
    names, weights = settings["reward_funcs"], settings["reward_weights"]
    if weights is not None and (not isinstance(weights, list) or len(weights) != len(names)):
        raise ValueError(f"reward_weights must list one weight for each of {names}, got {weights}. Set both.")
    return list(checked_weights(dict(zip(names, weights or [1] * len(names), strict=True)), RECIPE_REWARDS).values())
