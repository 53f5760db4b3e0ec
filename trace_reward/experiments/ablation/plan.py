"""An ablation's YAML, checked and expanded into the settings of each run."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from trl import GRPOConfig, ModelConfig

from ...files.records import FORMAT_VERSION
from ..evaluation.arguments import EvalArguments
from ..problems import DataArguments
from ..settings import Settings, read_config
from ..training.arguments import CHECKPOINTING_NAMES, RecipeArguments, ScorerArguments, default_settings, named_mix
from ..training.rewards import reward_names

UNTRAINED = "untrained"
ADVANTAGE_SETTINGS = ("scale_rewards", "multi_objective_aggregation")
_REWARD_SETTINGS = ("reward_mix", "reward_funcs", "reward_weights")
GUARD_SETTING = "guard_min_sentences"
_ALWAYS_LOGGED = ("trace", "accuracy")
_INHERITED_BY_EVAL = (
    *(field.name for field in fields(ScorerArguments)),
    *(field.name for field in fields(DataArguments) if field.name not in ("dataset_split", "max_problems")),
    *("model_revision", "chat_template_kwargs", "max_completion_length", "use_cpu"),
)


@dataclass(frozen=True)
class Arm:
    settings: Settings
    seeds: list[int]


@dataclass(frozen=True)
class Plan:
    train: Settings
    eval: Settings
    arms: dict[str, Arm]
    baseline: str
    launch: list[str]


def run_folder(output_dir: Path, arm: str, seed: int) -> Path:
    return output_dir / arm / f"seed-{seed}"


def read_plan(path: Path) -> Plan:
    """Read an ablation's config, by its path or a shipped one's name."""
    config = read_config(path)
    config = _section(config, str(path), ("format_version", "seeds", "baseline", "launch", "train", "eval", "arms"))
    if config.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise ValueError(
            f"{path} has format_version {config['format_version']!r}; this release reads {FORMAT_VERSION}."
        )

    trainable = {*_names(RecipeArguments, GRPOConfig, ModelConfig), *CHECKPOINTING_NAMES}
    ours = {*_REWARD_SETTINGS, "seed", "output_dir", "allow_changes", "resume_from_checkpoint"}
    hint = "It takes the settings of gsm8k_grpo.py, apart from rewards, seed, output_dir and resuming."
    train = {key: value for key, value in default_settings().items() if key not in ours}
    train |= _section(config.get("train"), "train", trainable - ours, hint)

    hint = "It takes the settings of gsm8k_eval.py, apart from model_name_or_path and output_dir."
    evaluation = {key: train[key] for key in _INHERITED_BY_EVAL if key in train}
    evaluation |= _section(
        config.get("eval"), "eval", _names(EvalArguments) - {"model_name_or_path", "output_dir", "allow_changes"}, hint
    )

    if not isinstance(config.get("arms"), dict) or not config["arms"]:
        raise ValueError(f"{path} needs `arms`, such as `arms: {{plain: {{reward_funcs: [accuracy]}}}}`.")
    arms = {name: _arm(name, arm, train, config.get("seeds", [0])) for name, arm in config["arms"].items()}
    if (baseline := config.get("baseline", next(iter(arms)))) not in list(arms):
        raise ValueError(f"The baseline {baseline!r} is not an arm. The arms are: {', '.join(arms)}.")
    if not isinstance(launch := config.get("launch", ["--num_processes", 1]), list):
        raise ValueError(f"launch must list accelerate's flags, such as [--num_processes, 1], got {launch!r}.")
    return Plan(train, evaluation, arms, baseline, [str(flag) for flag in launch])


def _arm(name: Any, given: Any, train: Settings, seeds: Any) -> Arm:
    if not isinstance(name, str) or not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name) or name == UNTRAINED:
        raise ValueError(f"An arm's name names a folder: use a-z, 0-9, _ and -, and not {UNTRAINED!r}. Got {name!r}.")
    allowed = (*_REWARD_SETTINGS, GUARD_SETTING, *ADVANTAGE_SETTINGS, "seeds")
    given = _section(
        given, f"The arm {name}", allowed, f"Arms differ only in {', '.join(allowed)}: put it under train."
    )
    seeds = given.get("seeds", seeds)
    whole = isinstance(seeds, list) and all(type(seed) is int and 0 <= seed < 2**32 for seed in seeds)
    if not whole or not seeds or len(set(seeds)) < len(seeds):
        raise ValueError(f"seeds must list different whole numbers, such as [0, 1, 2], got {seeds!r}.")
    mix = named_mix(given)
    given = mix | given
    if not isinstance(given.get("reward_funcs"), list) or not given["reward_funcs"]:
        raise ValueError(f"The arm {name} needs a reward_mix, or reward_funcs such as [accuracy, length].")
    rewards = reward_names(given["reward_funcs"])
    weights = given.get("reward_weights", [1.0] * len(rewards))
    if not isinstance(weights, list) or len(weights) != len(rewards):
        raise ValueError(f"The arm {name} needs one of reward_weights for each of {rewards}, got {weights!r}.")
    unpaid = [reward for reward in _ALWAYS_LOGGED if reward not in rewards]
    settings = {
        **mix,
        "reward_funcs": rewards + unpaid,
        "reward_weights": [float(weight) for weight in weights] + [0.0] * len(unpaid),
        **{key: given.get(key, train[key]) for key in ADVANTAGE_SETTINGS},
    }
    if GUARD_SETTING in given:
        if not any("guarded" in reward for reward in rewards):
            raise ValueError(f"The arm {name} sets {GUARD_SETTING} but has no guarded reward. Add one, or drop it.")
        settings[GUARD_SETTING] = given[GUARD_SETTING]
    return Arm(settings, seeds)


def _names(*kinds: Any) -> set[str]:
    return {field.name for kind in kinds for field in fields(kind) if field.init}


def _section(given: Any, name: str, allowed: Iterable[str], hint: str | None = None) -> Settings:
    given = {} if given is None else given
    if not isinstance(given, dict):
        raise ValueError(f"{name} must hold `key: value` lines, got {str(given)[:80]!r}.")
    if unknown := [key for key in given if key not in allowed]:
        raise ValueError(f"{name} cannot set {unknown[0]!r}. {hint or 'It takes: ' + ', '.join(allowed) + '.'}")
    return given
