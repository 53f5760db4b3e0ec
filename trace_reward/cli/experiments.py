"""`trace-reward train`, `evaluate`, `ablate` and `train-tagger`: the recipes, for those who installed the package.

They take the recipes' own flags, which are mostly TRL's, so each hands its command line on unread.
"""

import typer

from ..experiments.settings import exit_on_mistake
from .options import require_extra

PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}


def _require(extra: str, *modules: str) -> None:
    with exit_on_mistake():
        require_extra(extra, "trl", "peft", "datasets", *modules)


def train(context: typer.Context) -> None:
    """Train a policy with GRPO. --config names a YAML file or a shipped config, such as demo, and flags override it."""
    _require("train")
    from ..experiments.training.gsm8k_grpo import run_from_command_line

    run_from_command_line(context.args)


def evaluate(context: typer.Context) -> None:
    """Evaluate a model or an adapter on questions with answers."""
    _require("train")
    from ..experiments.evaluation.evaluate import run_from_command_line

    run_from_command_line(context.args)


def ablate(context: typer.Context) -> None:
    """Train and evaluate several reward mixes over several seeds, and compare them."""
    _require("train,report", "matplotlib", "pandas")
    from ..experiments.ablation.ablate import run_from_command_line

    run_from_command_line(context.args)


def train_tagger(context: typer.Context) -> None:
    """Fine-tune an encoder into a tagger."""
    _require("train", "sklearn")
    from ..experiments.tagger_training import run_from_command_line

    run_from_command_line(context.args)
