"""Compare evaluations that were made separately, as an ablation compares its arms."""

from collections.abc import Sequence
from pathlib import Path

from ...files.records import Record
from ..evaluation.outputs import FREE_TO_CHANGE
from .results import UNITS, Evaluation, compare_arms, differing

# These change no result, or the problems themselves stand for them.
_NOT_LISTED = (*FREE_TO_CHANGE, "max_problems", "question_column", "prompt_column", "answer_column")
_NAMES = ("output_dir", "run_name", "logging_dir", "hub_model_id")  # Each training has its own.


def compare_evaluations(sides: Sequence[str], group_by: Sequence[str] = ()) -> Record:
    """Compare each side with the first. A side is an evaluation's folder, or one for each seed, joined by commas."""
    folders = {side: [side] if Path(side).is_dir() else side.split(",") for side in sides}
    named = [folder for side in sides for folder in folders[side]]
    if len(sides) < 2 or len({Path(folder).resolve() for folder in named}) < len(named):
        raise ValueError("Give at least two evaluations, and name each only once.")
    if len({len(own) for own in folders.values()}) > 1:
        raise ValueError("Runs are paired in the order given, so each side needs the same number of them.")
    runs = {folder: Evaluation.read(Path(folder), group_by) for folder in named}
    arms = {side: dict(enumerate(runs[folder] for folder in own)) for side, own in folders.items()}
    results = compare_arms(arms, sides[0], UNITS if len(named) > len(sides) else ["problems"])
    if results["other_judges"]:
        raise ValueError(
            f"These evaluations cannot be compared: {'; '.join(results['other_judges'])}. Evaluate them again with "
            "one release, and the same --tagger, --tagger_dtype, --reasoning_tags and --verifier."
        )
    for side, own in arms.items():
        if len({_model(run.record) for run in own.values()}) < len(own):
            raise ValueError(f"{side} holds two evaluations of one model. Give one for each training seed.")
    trainings_known = all(run.record["training"] for run in runs.values())
    settings = {name: _settings(run.record, trainings_known) for name, run in runs.items()}
    return results | {"differing_settings": differing(settings)}


def _model(record: Record) -> str:
    return record["weights"] or record["config"]["model_name_or_path"]


def _settings(record: Record, with_training: bool) -> Record:
    """Return an evaluation's settings, and those of the training that made its model."""
    training = record["training"] if with_training else {}
    if weights := training.get("reward_weights"):
        training = training | {"reward_weights": dict(zip(training["reward_funcs"], weights, strict=True))}
    settings = record["config"] | record["wording"]
    own = {key: value for key, value in settings.items() if not key.startswith(_NOT_LISTED)}
    return own | {f"train.{key}": value for key, value in training.items() if key not in _NAMES}
