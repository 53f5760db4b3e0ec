"""A training run's folder: what it was started with, and where it resumes."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

from trl import GRPOConfig, ModelConfig

from ...files.records import Record, as_json, differences, digest, previous_record, versions, weights_digest
from ..problems import Problem
from .arguments import RecipeArguments

RUN_RECORD = "run.json"

# Settings, by how their names start, that do not change what is learned. The signature stands for the scorer's.
FREE_TO_CHANGE = (
    *("output_dir", "resume_from_checkpoint", "allow_changes", "local_rank", "run_name", "report_to", "disable_tqdm"),
    *(
        "log_",
        "logging_",
        "save_",
        "hub_",
        "push_to_hub",
        "num_completions_to_print",
        "dataset_",
        "tagger",
        "segmenter",
    ),
    *("vllm_server_", "vllm_group_port", "vllm_gpu_memory_utilization"),
)


def describe_run(
    recipe: RecipeArguments, training: GRPOConfig, model: ModelConfig, problems: list[Problem], signature: str | None
) -> Record:
    return {
        "signature": signature,
        "problems": {"count": len(problems), "digest": digest(problems)},
        "weights": weights_digest(model.model_name_or_path),
        "processes": training.world_size,
        "config": as_json({**asdict(recipe), **asdict(model), **training.to_dict()}),
        "versions": versions(),
        "finished": False,
        "earlier": [],
    }


def reconcile(folder: Path, run: Record, allow_changes: bool) -> Record:
    """The record to go on with, given what the folder already holds."""
    if (previous := previous_record(folder / RUN_RECORD)) is None:
        return run
    shared = {key for key in run["config"] if key in previous["config"] and not key.startswith(FREE_TO_CHANGE)}

    def decisive(record: Record) -> Record:
        fixed = {key: record[key] for key in ("signature", "problems", "weights", "processes")}
        return fixed | {key: record["config"][key] for key in shared}

    changes = differences(decisive(previous), decisive(run))
    if not changes and (previous["finished"] or previous["versions"] == run["versions"]):
        return previous
    checkpoint = last_checkpoint(folder)
    if checkpoint is None and not previous["finished"]:
        return run  # Nothing was kept, as after running out of memory at the first step.
    if changes and not allow_changes:
        raise ValueError(
            f"{folder} holds a run with other settings: {'; '.join(changes)}. Choose another output_dir, or pass "
            "--allow_changes to resume it under the new ones."
        )
    if checkpoint is None:
        raise ValueError(f"{folder} holds a finished run with no checkpoint to resume. Choose another output_dir.")
    earlier = previous.pop("earlier")
    return {**run, "earlier": [*earlier, {**previous, "until": checkpoint.name}]}


def last_checkpoint(folder: Path) -> Path | None:
    """The trainer writes its state last, so a checkpoint without a readable one was cut short."""
    steps = {}
    for state in folder.glob("checkpoint-*/trainer_state.json"):
        try:
            steps[state.parent] = json.loads(state.read_bytes())["global_step"]
        except ValueError:
            continue
    return max(steps, key=steps.__getitem__, default=None)


def is_final(checkpoint: Path, training: GRPOConfig) -> bool:
    state = json.loads((checkpoint / "trainer_state.json").read_bytes())
    if training.max_steps > 0:
        return state["global_step"] >= training.max_steps
    return state["epoch"] >= training.num_train_epochs


def publish(checkpoint: Path, folder: Path) -> None:
    """Finish a run that was killed after its last step. Resumed, the trainer would take one step too many."""
    training_state = shutil.ignore_patterns("optimizer*", "scheduler*", "rng_state*", "global_step*")
    shutil.copytree(checkpoint, folder, ignore=training_state, dirs_exist_ok=True)
