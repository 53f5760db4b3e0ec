"""Open a training's folder: record what it is started with, and choose where it resumes."""

import json
import os
import shlex
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import mkdtemp

from accelerate.utils import broadcast_object_list
from transformers.utils import cached_file
from trl import GRPOConfig, ModelConfig

from ...files.records import Record, as_json, model_digests, previous_record, sole_writer, versions, write_record
from ...runs.folder import Checkpoint, RunFolder, question_key
from ...runs.resume import check_resume, folder_mixes
from ..problems import Problem, columns_digest, problems_digest, wording
from .arguments import RecipeArguments
from .cost import peak_memory
from .display import show_completion
from .rewards import RewardFunction, has_own_reward, own_module_digest, scorer_of, signatures

# Settings, by how their names start, that do not change what is learned, or for which a signature or digest stands.
FREE_TO_CHANGE = (
    *("output_dir", "resume_from_checkpoint", "allow_changes", "local_rank", "run_name", "report_to", "disable_tqdm"),
    *("log_", "logging_", "save_", "hub_", "push_to_hub", "num_completions_to_print"),
    *("dataset_", "tagger", "segmenter", "reward_mix"),
    *("vllm_server_", "vllm_group_port", "vllm_gpu_memory_utilization", "vllm_max_model_length"),
)


@dataclass(frozen=True)
class Run:
    """What is left of a run: whether any steps are, the checkpoint to take them from, and the base model's commit."""

    has_steps_left: bool
    checkpoint: str | None = None
    revision: str | None = None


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
    run = RunFolder(folder := Path(training.output_dir.replace("{time}", started)))
    training.output_dir = str(folder)
    leads, say = training.process_index == 0, training.distributed_state.print
    with sole_writer(folder) if leads else nullcontext():
        record = _reconcile(run, _describe(recipe, training, model, problems, rewards), recipe.allow_changes)
        checkpoint = None if record["finished"] else _checkpoint_to_resume(run, training.resume_from_checkpoint)
        training.distributed_state.wait_for_everyone()  # Every rank has read the folder before one writes to it.
        if record["finished"]:
            say(f"{folder} holds this run, finished. Choose another output_dir to repeat it.")
            yield Run(has_steps_left=False)
            return
        record["base_model"] = record.get("base_model") or _base_model(model, training)
        if leads:
            _set_aside(run, after=checkpoint.step if checkpoint else 0)
            write_record(run.record_path, record)
        say(f"Training in {folder}" + (f", from {checkpoint.path.name}." if checkpoint else "."))
        final = checkpoint is not None and _is_final(checkpoint, training)
        yield Run(not final, str(checkpoint.path) if checkpoint else None, record["base_model"]["revision"])
        if leads:
            if checkpoint and final:
                _publish(checkpoint.path, folder)
            if not run.holds_model:
                raise OSError(f"The trainer saved no weights in {folder}. Gather them from its last checkpoint.")
            memory = {} if final else {"peak_memory": peak_memory(training.device)}
            write_record(run.record_path, {**record, "finished": True, **memory})
            if not recipe.dry_run:
                say(f"Saved the trained model to {folder}.")
            show_completion(folder, scorer_of(rewards))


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
        "tagger": _loadable(recipe.tagger or os.environ.get("TRACE_REWARD_TAGGER")),
        "rewards": signatures(rewards),
        "verifier_file": recipe.verifier and own_module_digest(recipe.verifier, Path(training.output_dir)),
        "mixes": folder_mixes(RunFolder(Path(training.output_dir)).record_path),
        "problems": {"count": len(problems), "digest": problems_digest(problems)},
        "columns": columns_digest(problems) if has_own_reward(recipe.reward_funcs, recipe.verifier) else None,
        "wording": wording(recipe, problems),
        **model_digests(model.model_name_or_path),
        "processes": training.world_size,
        "config": as_json({**asdict(recipe), **asdict(model), **training.to_dict()}),
        "versions": versions(),
        "finished": False,
        "earlier": [],
        "unchecked": [],
        "questions": " ".join(sorted({question_key(problem["question"]) for problem in problems})),
    }


def _base_model(model: ModelConfig, training: GRPOConfig) -> Record:
    """Name the base model, the class as which TRL loads it, and the commit that its revision stands for today."""
    name, revision = model.model_name_or_path, (training.model_init_kwargs or {}).get("revision", model.model_revision)
    if (found := cached_file(name, "config.json", revision=revision)) is None:
        raise FileNotFoundError(f"{name} holds no config.json. Name a whole model as model_name_or_path.")
    [architecture, *_] = json.loads(Path(found).read_bytes()).get("architectures") or [None]
    commit = None if Path(name).is_dir() else Path(found).parent.name
    return {"name": _loadable(name), "class": architecture, "revision": commit}


def _loadable(name: str | None) -> str | None:
    """Spell a model's folder so that it loads from any working directory."""
    return str(Path(name).resolve()) if name and Path(name).is_dir() else name


def _reconcile(run: RunFolder, record: Record, allow_changes: bool) -> Record:
    """Return the record to go on with, given what the folder already holds."""
    previous = previous_record(run.record_path)
    if previous is None or not run.holds_work:
        return record
    unshared = previous["config"].keys() ^ record["config"].keys()  # A release of TRL may add or drop a setting.
    stored = previous | {"unchecked": [*previous["unchecked"], *unshared]}
    leave = {"finished": previous["finished"], "allow_changes": allow_changes, "any_change": True}
    changed = check_resume(run.path, stored, record, free=FREE_TO_CHANGE, **leave)
    if previous["finished"] and not changed:
        return previous
    if not run.checkpoints:
        raise ValueError(f"{run.path} holds a trained model and no checkpoint to resume. Choose another output_dir.")
    if not changed and previous["versions"] == record["versions"]:
        return record | previous
    if all(previous["config"][key] == record["config"][key] for key in ("model_name_or_path", "model_revision")):
        record["base_model"] = previous["base_model"]  # Although the hub may have a later commit.
    record["questions"] = " ".join(sorted({*record["questions"].split(), *(previous.pop("questions") or "").split()}))
    earlier, until = previous.pop("earlier"), run.last_whole_checkpoint or run.checkpoints[-1]
    return {**record, "earlier": [*earlier, {**previous, "until": until.path.name}]}


def _checkpoint_to_resume(run: RunFolder, asked: str | bool | None) -> Checkpoint | None:
    """Return the last whole checkpoint. Only that one is covered by the record, and overwrites no later one."""
    whole, named = run.last_whole_checkpoint, bool(asked) and str(asked).lower() != "true"
    if asked and (not run.checkpoints or (named and whole and Path(str(asked)).resolve() != whole.path.resolve())):
        raise ValueError(
            f"resume_from_checkpoint={asked} is not the last whole checkpoint in {run.path}. Leave it out, and pass "
            "the run's folder as --output_dir: it resumes by itself."
        )
    damaged = [each for each in run.checkpoints if whole is None or each.step > whole.step]
    was_killed_saving = len(damaged) == 1 and damaged[0].state is None
    if damaged and run.holds_work and not (whole and (named or was_killed_saving)):
        offer = whole and f"go on from the last whole one with --resume_from_checkpoint {shlex.quote(str(whole.path))}"
        faults = ". ".join(str(each.damage) for each in damaged)
        raise ValueError(f"{faults}. Restore what is lost, or {offer or 'choose another output_dir'}.")
    return whole


def _set_aside(run: RunFolder, after: int) -> None:
    """Move away what an earlier attempt left of the steps that are now taken again."""
    left = [each.path for each in run.checkpoints if each.step > after] + run.tables_after(after)
    if left:
        kept = Path(mkdtemp(prefix=time.strftime("abandoned-%Y%m%d-%H%M%S-"), dir=run.path))
        print(f"An earlier attempt stopped after step {after} with no whole checkpoint. What it left is in {kept}.")
        for path in left:
            path.rename(kept / path.name)


def _is_final(checkpoint: Checkpoint, training: GRPOConfig) -> bool:
    if training.max_steps > 0:
        return checkpoint.step >= training.max_steps
    return (checkpoint.state or {})["epoch"] >= training.num_train_epochs


def _publish(checkpoint: Path, folder: Path) -> None:
    """Finish a run that was killed after its last step. Resumed, the trainer would take one step too many."""
    training_state = shutil.ignore_patterns("optimizer*", "scheduler*", "rng_state*", "global_step*", "*_fsdp*")
    shutil.copytree(checkpoint, folder, ignore=training_state, dirs_exist_ok=True)
