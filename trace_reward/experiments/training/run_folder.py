"""A training run's folder: what it was started with, and where it resumes."""

import json
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path

from accelerate.utils import broadcast_object_list
from trl import GRPOConfig, ModelConfig

from ...files.records import Record, as_json, previous_record, sole_writer, versions, weights_digest, write_record
from ...files.resume import changes_since
from ..problems import Problem, problems_digest
from .arguments import RecipeArguments
from .cost import peak_memory
from .display import show_completion
from .rewards import RewardFunction, scorer_of, signatures

RUN_RECORD = "run.json"

# Settings, by how their names start, that do not change what is learned, or for which a signature or digest stands.
FREE_TO_CHANGE = (
    *("output_dir", "resume_from_checkpoint", "allow_changes", "local_rank", "run_name", "report_to", "disable_tqdm"),
    *("log_", "logging_", "save_", "hub_", "push_to_hub", "num_completions_to_print"),
    *("dataset_", "tagger", "segmenter", "reward_mix"),
    *("vllm_server_", "vllm_group_port", "vllm_gpu_memory_utilization"),
)


@dataclass(frozen=True)
class Run:
    """What is left of a run: whether any steps are, and the checkpoint to take them from."""

    has_steps_left: bool
    checkpoint: str | None = None


@contextmanager
def open_run(
    recipe: RecipeArguments,
    training: GRPOConfig,
    model: ModelConfig,
    problems: list[Problem],
    rewards: Sequence[RewardFunction],
) -> Iterator[Run]:
    """Lock the run's folder and check it against these settings. When the block ends well, mark the run finished."""
    if len(problems) < (per_step := training.generation_batch_size // training.num_generations):
        raise ValueError(
            f"A step takes {per_step} problems, and {recipe.dataset_name} gives {len(problems)}. Add problems, or "
            "lower per_device_train_batch_size or gradient_accumulation_steps."
        )
    [started] = broadcast_object_list([time.strftime("%Y%m%d-%H%M%S")])
    folder = Path(training.output_dir.replace("{time}", started))
    training.output_dir = str(folder)
    leads, say = training.process_index == 0, training.distributed_state.print
    with sole_writer(folder) if leads else nullcontext():
        record = _reconcile(folder, _describe(recipe, training, model, problems, rewards), recipe.allow_changes)
        checkpoint = _checkpoint_to_resume(folder, training)
        training.distributed_state.wait_for_everyone()  # Every rank has read the folder before one writes to it.
        if record["finished"]:
            say(f"{folder} holds this run, finished. Choose another output_dir to repeat it.")
            yield Run(has_steps_left=False)
            return
        if leads:
            write_record(folder / RUN_RECORD, record)
        say(f"Training in {folder}" + (f", from {checkpoint.name}." if checkpoint else "."))
        final = checkpoint is not None and _is_final(checkpoint, training)
        yield Run(not final, str(checkpoint) if checkpoint else None)
        if leads:
            if checkpoint and final:
                _publish(checkpoint, folder)
            memory = {} if final else {"peak_memory": peak_memory(training.device)}
            write_record(folder / RUN_RECORD, {**record, "finished": True, **memory})
            if not recipe.dry_run:
                say(f"Saved the trained model to {folder}.")
            show_completion(folder, scorer_of(rewards))


def last_checkpoint(folder: Path) -> Path | None:
    """Return the latest whole checkpoint. The trainer writes its state last, so one without it was cut short."""
    steps = {}
    for state in folder.glob("checkpoint-*/trainer_state.json"):
        try:
            steps[state.parent] = json.loads(state.read_bytes())["global_step"]
        except ValueError:
            continue
    return max(steps, key=steps.__getitem__, default=None)


def _describe(
    recipe: RecipeArguments,
    training: GRPOConfig,
    model: ModelConfig,
    problems: list[Problem],
    rewards: Sequence[RewardFunction],
) -> Record:
    scorer = scorer_of(rewards)
    return {
        "signature": scorer.signature if scorer else None,
        "rewards": signatures(rewards),
        "problems": {"count": len(problems), "digest": problems_digest(problems)},
        "weights": weights_digest(model.model_name_or_path),
        "processes": training.world_size,
        "config": as_json({**asdict(recipe), **asdict(model), **training.to_dict()}),
        "versions": versions(),
        "finished": False,
        "earlier": [],
    }


def _reconcile(folder: Path, run: Record, allow_changes: bool) -> Record:
    """Return the record to go on with, given what the folder already holds."""
    if (previous := previous_record(folder / RUN_RECORD)) is None:
        return run
    shared = run["config"].keys() & previous["config"].keys()  # A release of ours or of TRL may add a setting.

    def decisive(record: Record) -> Record:
        inputs = record.keys() & {"signature", "rewards", "problems", "weights", "processes"}
        return {key: record[key] for key in inputs} | {key: record["config"][key] for key in shared}

    changes = changes_since(decisive(previous), decisive(run), free=FREE_TO_CHANGE, finished=previous["finished"])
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


def _checkpoint_to_resume(folder: Path, training: GRPOConfig) -> Path | None:
    """Return the folder's last checkpoint. Only that one is covered by its record, and overwrites no later one."""
    last, asked = last_checkpoint(folder), training.resume_from_checkpoint
    if asked and (last is None or (str(asked).lower() != "true" and Path(asked).resolve() != last.resolve())):
        raise ValueError(
            f"resume_from_checkpoint={asked} is not the last checkpoint in {folder}. Leave it out, and pass the run's "
            "folder as --output_dir: it resumes by itself."
        )
    return last


def _is_final(checkpoint: Path, training: GRPOConfig) -> bool:
    state = json.loads((checkpoint / "trainer_state.json").read_bytes())
    if training.max_steps > 0:
        return state["global_step"] >= training.max_steps
    return state["epoch"] >= training.num_train_epochs


def _publish(checkpoint: Path, folder: Path) -> None:
    """Finish a run that was killed after its last step. Resumed, the trainer would take one step too many."""
    training_state = shutil.ignore_patterns("optimizer*", "scheduler*", "rng_state*", "global_step*")
    shutil.copytree(checkpoint, folder, ignore=training_state, dirs_exist_ok=True)
