"""The training recipe's settings: configs/default.yaml, under the file given as --config, under the flags."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import yaml
from trl import GRPOConfig, ModelConfig, TrlParser

from ...rewards.guarded import MIN_SENTENCES
from ..problems import DataArguments

CONFIGS = Path(__file__).parents[1] / "configs"
# transformers 5.23 renamed this setting, and vLLM may need an earlier release. In a config, either name serves both.
CHECKPOINTING_NAMES = ("activation_checkpointing", "gradient_checkpointing")


@dataclass
class ScorerArguments:
    tagger: str | None = field(
        default=None, metadata={"help": "paper, compact, a hub id or a folder. Default: $TRACE_REWARD_TAGGER or paper."}
    )
    segmenter: str | None = field(default=None, metadata={"help": "A spaCy pipeline. Default: the built-in rules."})
    tagger_dtype: str = field(default="auto", metadata={"help": "auto, float32 or bfloat16."})


@dataclass
class RecipeArguments(DataArguments, ScorerArguments):
    reward_funcs: list[str] = field(default_factory=list, metadata={"help": "Rewards by name: see docs/training.md."})
    strict_accuracy: bool = field(default=False, metadata={"help": "Pay only for a marked answer, such as a box."})
    length_min_tokens: int | None = field(
        default=None, metadata={"help": "Length pays in full from here. Default: 64, or a quarter of the maximum."}
    )
    length_max_tokens: int | None = field(
        default=None, metadata={"help": "Length pays nothing from here. Default: max_completion_length."}
    )
    length_soft_tokens: int | None = field(
        default=None, metadata={"help": "The width of the fall before the maximum. Default: a quarter of it."}
    )
    allow_changes: bool = field(
        default=False, metadata={"help": "Resume although the scorer's signature, the data or a setting has changed."}
    )
    guard_min_sentences: int = field(
        default=MIN_SENTENCES, metadata={"help": "Guarded TRACE pays in full from here. Lower it for short problems."}
    )

    def __post_init__(self) -> None:
        if not isinstance(self.reward_funcs, list) or not self.reward_funcs:
            raise ValueError(f"reward_funcs must be a list such as [trace, accuracy], got {self.reward_funcs!r}.")
        if type(self.guard_min_sentences) is not int or self.guard_min_sentences < 0:
            raise ValueError(f"guard_min_sentences must be a whole number from 0, got {self.guard_min_sentences!r}.")


class _Parser(TrlParser):
    def set_defaults_with_config(self, **config: Any) -> list[str]:
        current = next(name for name in CHECKPOINTING_NAMES if name in GRPOConfig.__dataclass_fields__)
        renamed = {current if key in CHECKPOINTING_NAMES else key: value for key, value in config.items()}
        return super().set_defaults_with_config(**renamed)

    def parse_known_args(self, *args: Any, **kwargs: Any) -> tuple[argparse.Namespace, list[str]]:
        """Settles the device first: without a GPU, GRPOConfig would stop at a complaint about bfloat16."""
        settings, unknown = super().parse_known_args(*args, **kwargs)
        if not settings.use_cpu and not torch.accelerator.is_available():
            raise ValueError(
                "No GPU was found, and these settings need one. To train a small model on the CPU, pass "
                "--config recipes/configs/cpu.yaml. To force these settings onto it, add --use_cpu."
            )
        if settings.use_cpu and settings.bf16 is None:
            settings.bf16 = False  # Most CPUs emulate it, many times slower.
        if settings.dtype is None:
            settings.dtype = "float32" if settings.bf16 is False or settings.fp16 else "bfloat16"
        return settings, unknown


def parse_arguments(argv: Sequence[str] | None = None) -> tuple[RecipeArguments, GRPOConfig, ModelConfig]:
    argv = [
        part
        for word in (sys.argv[1:] if argv is None else argv)
        for part in (word.split("=", 1) if word.startswith("--config=") else [word])
    ]
    if argv[-1:] == ["--config"]:
        raise ValueError("--config needs a YAML file, such as recipes/configs/cpu.yaml.")
    parser = _Parser((RecipeArguments, GRPOConfig, ModelConfig))
    if unknown := parser.set_defaults_with_config(**yaml.safe_load((CONFIGS / "default.yaml").read_bytes())):
        raise ValueError(f"The installed TRL does not know these settings of default.yaml: {unknown}. Upgrade it.")
    try:
        recipe, training, model = parser.parse_args_and_config(argv)
    except yaml.YAMLError as error:
        raise ValueError(f"The config is not valid YAML: {error}") from error
    weights = training.reward_weights
    if weights is not None and (not isinstance(weights, list) or len(weights) != len(recipe.reward_funcs)):
        raise ValueError(
            f"reward_weights must list one weight for each of {recipe.reward_funcs}, got {weights}. Set both."
        )
    if weights is not None:
        training.reward_weights = [float(weight) for weight in weights]  # YAML reads 1e-1 as text.
    if training.eval_strategy != "no":
        raise ValueError("This recipe does not evaluate as it trains. Run recipes/gsm8k_eval.py on its checkpoints.")
    return recipe, training, model
