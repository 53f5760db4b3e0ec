"""How a run was rewarded, as the training recipe recorded it."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..chat.delimiters import REASONING_TAGS, Tag, tag_names
from ..files.records import read_record
from ..files.tables import read_rows
from ..monitoring.monitor import ALARM
from ..rewards.guarded import guard_arguments
from ..rewards.length import LengthReward
from ..rewards.registry import REWARD_NAMES
from ..scorer import TraceScorer
from .folder import EVAL_RECORD, OUTPUTS, RunFolder

_ADVANTAGE_SETTINGS = ("reward_funcs", "reward_weights", "scale_rewards", "multi_objective_aggregation")
_SCALINGS = {"true": "group", "false": "none"}  # TRL also takes a truth value.


@dataclass(frozen=True)
class RunSettings:
    """A run's mix and settings. The defaults are those of a file that belongs to no run.

    Attributes:
        origin: Where the mix comes from, such as the run's record.
        max_tokens, min_tokens, soft_tokens: The length reward's bounds, as they were given.
        signature: The scorer's.
        alarms: The steps at which RewardWatch logged its alarm.
        changed_after: The checkpoints after which the run went on under another mix.
    """

    origin: str = ""
    weights: dict[str, float] = field(default_factory=dict)
    scale_rewards: str = "group"
    multi_objective_aggregation: str = "sum_then_normalize"
    num_generations: int | None = None
    instruction: str = ""
    reasoning_tags: tuple[Tag, ...] = REASONING_TAGS
    strict: bool = False
    guards: dict[str, Any] = field(default_factory=dict)
    max_tokens: int = 1024
    min_tokens: int | None = None
    soft_tokens: int | None = None
    tagger: str | None = None
    segmenter: str | None = None
    dtype: str = "auto"
    signature: str | None = None
    alarms: list[float] = field(default_factory=list)
    changed_after: list[str] = field(default_factory=list)

    @property
    def for_builder(self) -> dict[str, Any]:
        """The arguments with which a `RewardBuilder` builds the rewards as the run did."""
        length = LengthReward.for_limit(self.max_tokens, self.min_tokens, self.soft_tokens)
        return {"length": length, "strict": self.strict, "guards": self.guards, "reasoning_tags": self.reasoning_tags}

    def load_scorer(self, tagger: str | None, segmenter: str | None, device: str | None, dtype: str) -> TraceScorer:
        """Load the run's scorer, except where the user chose otherwise."""
        segmenter = segmenter or self.segmenter_folder()
        if tagger or os.environ.get("TRACE_REWARD_TAGGER") or not self.tagger:
            return TraceScorer(tagger, segmenter, device, dtype)
        try:
            return TraceScorer(self.tagger, segmenter, device, self.dtype if dtype == "auto" else dtype)
        except (ValueError, OSError) as error:
            error.add_note(f"This is the tagger of {self.origin}. Name another with --tagger.")
            raise

    def other_scorer(self, scorer: TraceScorer) -> list[str]:
        """Return a line of warning if the run was scored by another scorer."""
        if self.signature is None or scorer.signature == self.signature:
            return []
        return [f"The run was scored with {self.signature}, so what is computed here may differ from its rewards."]

    def segmenter_folder(self) -> str | None:
        """Return the run's spaCy pipeline if it is a folder. A package is code, which only the user may name."""
        if self.segmenter and not Path(self.segmenter).is_dir():
            raise ValueError(
                f"{self.origin} names the spaCy pipeline {self.segmenter!r}, and a run's files never choose what is "
                "imported. To load it, pass that name as --segmenter."
            )
        return self.segmenter and str(Path(self.segmenter).resolve())


def read_run_settings(source: Path) -> RunSettings:
    """Return the settings of the run whose folder, `completions/` or table of completions `source` is.

    An evaluation's folder, or its outputs, give only its reasoning tags and its limit on length.
    """
    folder = source.parent if source.name == OUTPUTS else source
    if (folder / OUTPUTS).is_file() and _is_ours(folder / EVAL_RECORD, "format_version"):
        config = (read_record(folder / EVAL_RECORD) or {}).get("config", {})
        tags = tag_names(config.get("reasoning_tags") or REASONING_TAGS)
        limit = config.get("max_completion_length") or RunSettings.max_tokens
        return RunSettings(reasoning_tags=tags, max_tokens=limit)
    run = RunFolder.around(source)
    alarms = [entry["step"] for entry in run.log if entry.get(ALARM)] if run else []
    if not (run and _is_ours(run.record_path, "config.reward_funcs")):
        return RunSettings(alarms=alarms)
    try:
        return replace(_settings(run), alarms=alarms)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{run.record_path} is damaged ({error!r}). Restore it, or move it away.") from error


def reward_name(spelling: str) -> str:
    """Return a built-in reward's name without the `_reward` of its column, and any other name as it is."""
    bare = spelling.strip().lower().removesuffix("_reward")
    return bare if bare in REWARD_NAMES else spelling.strip()


def _is_ours(record: Path, key: str) -> bool:
    """Whether a record is there and has this key. Another program may give its files the same names."""
    row = next(read_rows(record), None) if record.is_file() else None
    return row is not None and row.find(key) is not None


def _settings(run: RunFolder) -> RunSettings:
    record, config, usual = run.record or {}, run.settings, RunSettings()
    names = [reward_name(name) for name in config["reward_funcs"]]
    scaling = str(config.get("scale_rewards", usual.scale_rewards)).lower()
    return RunSettings(
        origin=str(run.record_path),
        weights=dict(zip(names, map(float, config.get("reward_weights") or [1] * len(names)), strict=True)),
        scale_rewards=_SCALINGS.get(scaling, scaling),
        multi_objective_aggregation=config.get("multi_objective_aggregation", usual.multi_objective_aggregation),
        num_generations=config.get("num_generations"),
        instruction=(config.get("instruction") or "").strip(),
        reasoning_tags=tag_names(config.get("reasoning_tags") or REASONING_TAGS),
        strict=config.get("strict_accuracy", usual.strict),
        guards=guard_arguments(config),
        max_tokens=config.get("length_max_tokens") or config.get("max_completion_length") or usual.max_tokens,
        min_tokens=config.get("length_min_tokens"),
        soft_tokens=config.get("length_soft_tokens"),
        tagger=run.tagger,
        segmenter=config.get("segmenter"),
        dtype=config.get("tagger_dtype", usual.dtype),
        signature=record.get("signature"),
        changed_after=[
            earlier["until"]
            for earlier in record.get("earlier", [])
            if any(earlier["config"].get(key) != config.get(key) for key in _ADVANTAGE_SETTINGS)
        ],
    )
