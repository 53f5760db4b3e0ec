"""Compare evaluations that were made separately, as an ablation compares its arms."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...files.records import Record
from .results import UNITS, Evaluation, compare_arms, differing, package_versions, trained_on

# These change no result, or something checked stands for them: the problems themselves, or a signature.
_NOT_LISTED = (
    *("output_dir", "batch_size", "vllm_gpu_memory_utilization", "allow_changes"),
    *("dataset_", "max_problems", "question_column", "prompt_column", "answer_column", "tagger", "segmenter"),
)
_NAMES = ("output_dir", "run_name", "logging_dir", "hub_model_id")  # Each training has its own.


def compare_evaluations(sides: Sequence[str]) -> Record:
    """Compare each side with the first. A side is an evaluation's folder, or one for each seed, joined by commas."""
    folders = {side: [side] if Path(side).is_dir() else side.split(",") for side in sides}
    named = [folder for side in sides for folder in folders[side]]
    if len(sides) < 2 or len({Path(folder).resolve() for folder in named}) < len(named):
        raise ValueError("Give two evaluations or more, and each only once.")
    if len({len(own) for own in folders.values()}) > 1:
        raise ValueError("Runs are paired in the order given, so each side needs the same number of them.")
    runs = {folder: Evaluation.read(Path(folder)) for folder in named}
    for run in runs.values():
        run.problems.sort(key=_identity)
    if obstacles := _other_problems(runs) + _other_judges(runs):
        raise ValueError(
            f"These evaluations cannot be compared: {'; '.join(obstacles)}. Evaluate them again on the same "
            "problems, with one release, --tagger and --tagger_dtype."
        )
    arms = {side: dict(enumerate(runs[folder] for folder in own)) for side, own in folders.items()}
    for side, own in arms.items():
        if len({run.record["weights"] or run.record["config"]["model_name_or_path"] for run in own.values()}) < len(
            own
        ):
            raise ValueError(f"{side} holds two evaluations of one model. Give one for each training seed.")
    trainings_known = all(run.record["training"] for run in runs.values())
    return compare_arms(arms, sides[0], UNITS if len(named) > len(sides) else ["problems"]) | {
        "differing_settings": differing({name: _settings(run.record, trainings_known) for name, run in runs.items()}),
        "trained_on": trained_on({folder: run.record["trained_on"] or [] for folder, run in runs.items()}),
        "training_unknown": [folder for folder, run in runs.items() if run.record["trained_on"] is None],
        "signatures": [runs[named[0]].record["signature"]],
        "versions": package_versions([run.record for run in runs.values()]),
    }


def _identity(samples: list[Record]) -> tuple[Any, str]:
    """Know a problem by its question and gold, whatever template or instruction it was asked with."""
    return samples[0]["question"], samples[0]["solution"]


def _other_problems(runs: Mapping[str, Evaluation]) -> list[str]:
    problems = {folder: Counter(map(_identity, run.problems)) for folder, run in runs.items()}
    first, *others = problems
    found = []
    for folder, other in (pair for name in others for pair in ((first, name), (name, first))):
        if extra := problems[folder] - problems[other]:
            examples = ", ".join(f"{question[:80]!r} (gold {gold!r})" for question, gold in list(extra)[:3])
            found.append(f"{other} lacks {extra.total()} of the problems of {folder}, such as {examples}")
    return found


def _other_judges(runs: Mapping[str, Evaluation]) -> list[str]:
    judges = {
        f"the first {stage['until']} outputs of {folder}" if "until" in stage else folder: {
            "the scorer": stage["signature"],
            **stage["rewards"],
        }
        for folder, run in runs.items()
        for stage in (run.record, *run.record["earlier"])
    }
    return [
        f"{judge} is " + " and ".join(f"{signature!r} in {folder}" for folder, signature in signatures.items())
        for judge, signatures in differing(judges).items()
    ]


def _settings(record: Record, with_training: bool) -> Record:
    """Return an evaluation's settings, and those of the training that made its model."""
    training = record["training"] if with_training else {}
    settings = record["config"] | record["wording"]
    own = {key: value for key, value in settings.items() if not key.startswith(_NOT_LISTED)}
    return own | {f"train.{key}": value for key, value in training.items() if key not in _NAMES}
