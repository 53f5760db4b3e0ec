"""An ablation's YAML, checked and expanded into the settings of each run."""

import argparse
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from transformers import HfArgumentParser
from trl import GRPOConfig, ModelConfig

from ...files.records import FORMAT_VERSION, as_json
from ...rewards.guarded import guard_arguments
from ...runs.folder import question_key
from ...runs.resume import folder_mixes
from ..comparison.results import UNTRAINED
from ..evaluation.arguments import COLUMNS, HOW_ASKED, EvalArguments
from ..problems import DataArguments, Problem, load_problems
from ..settings import Settings, read_config
from ..training.arguments import CHECKPOINTING_NAMES, RecipeArguments, default_settings, listed_weights, named_mix
from ..training.rewards import reward_names

RESULTS = "results.json"
ADVANTAGE_SETTINGS = ("scale_rewards", "multi_objective_aggregation")
REWARD_SETTINGS = ("reward_mix", "reward_funcs", "reward_weights")
GUARD_SETTINGS = ("guards_off", "guard_min_contribution")
_SET_BY_ABLATE = {"seed", "output_dir", "allow_changes", "dry_run", "resume_from_checkpoint"}
_TRAINING = (RecipeArguments, GRPOConfig, ModelConfig)
_TRAINABLE = {*(each.name for kind in _TRAINING for each in fields(kind) if each.init), *CHECKPOINTING_NAMES}
_ALWAYS_LOGGED = ("trace", "accuracy")
_INHERITED_BY_EVAL = (
    *("dataset_name", "dataset_config", "tagger", "segmenter", "tagger_dtype", "verifier", "use_cpu"),
    *(*COLUMNS, *HOW_ASKED),
)


@dataclass(frozen=True)
class Arm:
    """What an arm lays over the plan's `train`, and the part of it that changes the plan's `eval`."""

    settings: Settings
    eval: Settings
    seeds: list[int]
    former_name: str | None = None


@dataclass(frozen=True)
class Plan:
    train: Settings
    eval: Settings
    arms: dict[str, Arm]
    baseline: str
    launch: list[str]
    mixes: Settings
    _loaded: dict[str, list[Problem]] = field(default_factory=dict, compare=False, repr=False)

    @cached_property
    def evaluation(self) -> EvalArguments:
        return EvalArguments(**self.eval, model_name_or_path=self.train["model_name_or_path"], output_dir="")

    def problems(self, settings: Settings, default_split: str = "train") -> list[Problem]:
        """Return the problems that a job with these settings reads."""
        given = {key: settings[key] for key in DataArguments.__dataclass_fields__.keys() & settings}
        given.setdefault("dataset_split", default_split)
        data = DataArguments(**given)
        needs_gold = not settings.get("verifier")
        if (key := repr((data, needs_gold))) not in self._loaded:
            self._loaded[key] = load_problems(data, needs_gold)
        return self._loaded[key]

    def trained_on(self, arm: str) -> list[str]:
        """Return the evaluation questions that an arm's training data holds too."""
        seen = {question_key(problem["question"]) for problem in self.problems(self.train | self.arms[arm].settings)}
        return [each["question"] for each in self.problems(self.eval, "test") if question_key(each["question"]) in seen]

    def described(self, arm: str) -> Settings:
        """Return all the settings of an arm's training for a reader, with its rewards as one sum."""
        unset = {key: "default" for other in self.arms.values() for key in other.settings}
        settings = unset | self.train | self.arms[arm].settings
        mix = zip(settings.pop("reward_weights"), settings.pop("reward_funcs"), strict=True)
        return {"reward": " + ".join(f"{weight:g} {name}" for weight, name in mix if weight)} | settings

    def folder(self, output_dir: Path, arm: str, seed: int) -> Path:
        """Return a run's folder. An arm that was renamed keeps the folder that it has."""
        former = self.arms[arm].former_name
        return output_dir / (former if former and (output_dir / former).is_dir() else arm) / f"seed-{seed}"


def read_plan(
    path: Path,
    arms: Sequence[str] | None = None,
    seeds: Sequence[int] | None = None,
    overrides: Sequence[str] = (),
    output_dir: Path | None = None,
) -> Plan:
    """Read an ablation's config, by its path or a shipped one's name.

    Args:
        arms: The arms to keep. If the baseline is not among them, the first of them takes its place.
        seeds: Seeds for every arm, in place of the config's.
        overrides: Flags of `train`, and flags of `evaluate` written as `--eval.max_problems`.
        output_dir: The ablation's folder, which keeps the mixes that it began with.
    """
    mixes = folder_mixes(output_dir and output_dir / RESULTS)
    config = read_config(path)
    config = _section(config, str(path), ("format_version", "seeds", "baseline", "launch", "train", "eval", "arms"))
    if config.get("format_version", 1) not in range(1, FORMAT_VERSION + 1):
        raise ValueError(f"{path} has format_version {config['format_version']!r}, which this release does not read.")

    train_flags, eval_flags = _parse_overrides(overrides)
    ours = {*REWARD_SETTINGS, *_SET_BY_ABLATE}
    hint = "It takes the settings of `trace-reward train`, apart from seed, output_dir and resuming."
    given = _section(config.get("train"), "train", _TRAINABLE - _SET_BY_ABLATE, hint)
    given |= _section(train_flags, "train", _TRAINABLE - ours, "A flag sets no rewards, seed or resuming.")
    train = {key: value for key, value in (default_settings() | given).items() if key not in ours}
    usual_rewards = {key: given[key] for key in (*REWARD_SETTINGS, *ADVANTAGE_SETTINGS) if key in given}

    hint = "It takes the settings of `trace-reward evaluate`, apart from model_name_or_path and output_dir."
    shared_flags = {key: train_flags[key] for key in (*_INHERITED_BY_EVAL, "use_vllm") if key in train_flags}
    fixed: Settings = {}
    for layer in (config.get("eval"), shared_flags, eval_flags):
        fixed |= _section(
            layer, "eval", EvalArguments.__dataclass_fields__.keys() - {"model_name_or_path", *ours - {"seed"}}, hint
        )
    evaluation = {key: train[key] for key in _INHERITED_BY_EVAL if key in train} | fixed
    follows_arm = set(HOW_ASKED) - {*(config.get("eval") or {}), *eval_flags}

    if not isinstance(config.get("arms"), dict) or not config["arms"]:
        raise ValueError(f"{path} needs `arms`, such as `arms: {{plain: {{reward_funcs: [accuracy]}}}}`.")
    known = {}
    for name, arm in config["arms"].items():
        hint = "It takes seeds, former_name and what the section train does."
        arm = _section(arm, f"The arm {name}", {*_TRAINABLE - _SET_BY_ABLATE, "seeds", "former_name"}, hint)
        arm = {"seeds": config.get("seeds", [0])} | _with_rewards(arm, usual_rewards, mixes)
        known[name] = _arm(name, arm | ({"seeds": list(seeds)} if seeds else {}), train, follows_arm)
    baseline = config.get("baseline", next(iter(known)))
    if unknown := [name for name in (baseline, *(arms or ())) if name not in list(known)]:
        raise ValueError(f"{unknown[0]!r} is not an arm of {path}. The arms are: {', '.join(known)}.")
    if clashing := [arm.former_name for arm in known.values() if arm.former_name in known]:
        raise ValueError(f"{clashing[0]!r} is one arm's name and another's former_name. Rename the first.")
    kept = {name: known[name] for name in arms or known}
    if not isinstance(launch := config.get("launch", []), list):
        raise ValueError(f"launch must list accelerate's flags, such as [--num_processes, 2], got {launch!r}.")
    baseline = baseline if baseline in kept else next(iter(kept))
    return Plan(train, evaluation, kept, baseline, list(map(str, launch)), mixes)


def _parse_overrides(overrides: Sequence[str]) -> tuple[Settings, Settings]:
    """Return the settings that the flags give for training, and those that they give for evaluation."""
    training: list[str] = []
    evaluation: list[str] = []
    flags = training
    for word in overrides:
        if word.startswith("--"):
            flags = evaluation if word.startswith("--eval.") else training
        flags.append(re.sub(r"^--eval\.", "--", word))
    return _given(training, *_TRAINING), _given(evaluation, EvalArguments)


def _given(flags: list[str], *kinds: Any) -> Settings:
    """Parse flags as their own command would, without its defaults."""
    parser = HfArgumentParser(kinds, usage=argparse.SUPPRESS, allow_abbrev=False)
    for action in parser._actions:
        action.default, action.required = argparse.SUPPRESS, False
    settings, unknown = parser.parse_known_args(flags)
    if unknown:
        raise ValueError(
            f"ablate does not know {' '.join(unknown)}. It takes the flags of `trace-reward train`, and those of "
            "`trace-reward evaluate` written as --eval.num_samples."
        )
    return as_json(vars(settings))


def _with_rewards(arm: Settings, usual: Settings, mixes: Settings) -> Settings:
    """Spell out an arm's rewards. One that names none has those of the section `train`, or else the paper's."""
    if not arm.keys() & {"reward_mix", "reward_funcs"}:
        weights = [layer.get("reward_weights") for layer in (usual, arm)]
        arm = ({} if "reward_funcs" in usual else {"reward_mix": "paper"}) | usual | arm
        if all(isinstance(own, dict) for own in weights):
            arm["reward_weights"] = usual["reward_weights"] | arm["reward_weights"]
    return arm | named_mix(arm, mixes)


def _arm(name: Any, given: Settings, train: Settings, follows_arm: set[str]) -> Arm:
    for folder in (name, given.get("former_name", name)):
        if not isinstance(folder, str) or not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", folder) or folder == UNTRAINED:
            raise ValueError(f"An arm's name may hold a-z, 0-9, _ and -, and cannot be {UNTRAINED}. Got {folder!r}.")
    seeds = given["seeds"]
    whole = isinstance(seeds, list) and all(type(seed) is int and 0 <= seed < 2**32 for seed in seeds)
    if not whole or not seeds or len(set(seeds)) < len(seeds):
        raise ValueError(f"seeds must list different whole numbers, such as [0, 1, 2], got {seeds!r}.")
    if not isinstance(given.get("reward_funcs"), list) or not given["reward_funcs"]:
        raise ValueError(f"The arm {name} needs a reward_mix, or reward_funcs such as [accuracy, length].")
    rewards = reward_names(given["reward_funcs"])
    only_logged = [reward for reward in _ALWAYS_LOGGED if reward not in rewards]
    settings = {
        **{key: train[key] for key in ADVANTAGE_SETTINGS},
        **{key: value for key, value in given.items() if key not in ("reward_mix", "seeds", "former_name")},
        "reward_funcs": rewards + only_logged,
        "reward_weights": listed_weights({"reward_weights": None} | given) + [0.0] * len(only_logged),
    }
    guard_arguments(train | given)
    if given.keys() & GUARD_SETTINGS and not any("guarded" in reward for reward in rewards):
        raise ValueError(f"The arm {name} sets a guard but has no guarded reward. Add one, or drop the setting.")
    asking = {key: given[key] for key in follows_arm & given.keys() if given[key] != train.get(key)}
    return Arm(settings, asking, seeds, given.get("former_name"))


def _section(given: Any, name: str, allowed: Iterable[str], hint: str | None = None) -> Settings:
    given = {} if given is None else given
    if not isinstance(given, dict):
        raise ValueError(f"{name} must hold `key: value` lines, got {str(given)[:80]!r}.")
    if unknown := [key for key in given if key not in allowed]:
        raise ValueError(f"{name} cannot set {unknown[0]!r}. {hint or 'It takes: ' + ', '.join(allowed) + '.'}")
    return given
