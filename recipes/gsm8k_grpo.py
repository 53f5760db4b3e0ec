"""Train a policy with GRPO on TRACE, accuracy and length rewards.

    accelerate launch recipes/gsm8k_grpo.py                                     # one GPU; configs/default.yaml
    accelerate launch recipes/gsm8k_grpo.py --config recipes/configs/cpu.yaml --max_steps 20

Run it again with the same --output_dir to resume. docs/training.md describes the settings.
"""

import sys
import time
from contextlib import nullcontext
from functools import cache
from pathlib import Path

from accelerate.utils import broadcast_object_list
from datasets import Dataset
from transformers import ProgressCallback
from trl import GRPOConfig, GRPOTrainer, ModelConfig, get_peft_config, get_quantization_config

from trace_reward import TraceScorer
from trace_reward.experiments.problems import Problem, load_problems
from trace_reward.experiments.training.arguments import RecipeArguments, parse_arguments
from trace_reward.experiments.training.display import RewardProgress, show_completion
from trace_reward.experiments.training.rewards import RewardFunction, recipe_rewards
from trace_reward.experiments.training.run_folder import (
    RUN_RECORD,
    describe_run,
    is_final,
    last_checkpoint,
    publish,
    reconcile,
)
from trace_reward.files.records import sole_writer, write_record


def main(recipe: RecipeArguments, training: GRPOConfig, model: ModelConfig) -> None:
    # All that a user can get wrong is checked before the policy, the slow part, loads.
    problems = load_problems(recipe)
    if len(problems) < (per_step := training.generation_batch_size // training.num_generations):
        raise ValueError(
            f"A step takes {per_step} problems, and {recipe.dataset_name} gives {len(problems)}. Add problems, or "
            "lower per_device_train_batch_size or gradient_accumulation_steps."
        )
    device = str(training.device)
    load_scorer = cache(lambda: TraceScorer(recipe.tagger, recipe.segmenter, device, recipe.tagger_dtype))
    rewards = recipe_rewards(recipe, training, load_scorer)
    scorer = load_scorer() if load_scorer.cache_info().currsize else None

    [started] = broadcast_object_list([time.strftime("%Y%m%d-%H%M%S")])
    folder = Path(training.output_dir.replace("{time}", started))
    training.output_dir = str(folder)
    leads = training.process_index == 0
    with sole_writer(folder) if leads else nullcontext():
        run = describe_run(recipe, training, model, problems, scorer.signature if scorer else None)
        run = reconcile(folder, run, recipe.allow_changes)
        checkpoint = _checkpoint(folder, training)
        training.distributed_state.wait_for_everyone()  # Every rank has read the folder before one writes to it.
        if run["finished"]:
            training.distributed_state.print(
                f"{folder} holds this run, finished. Choose another output_dir to repeat it."
            )
            return
        if leads:
            write_record(folder / RUN_RECORD, run)
            print(f"Training in {folder}" + (f", from {checkpoint.name}." if checkpoint else "."))
        if checkpoint is None or not is_final(checkpoint, training):
            _train(training, model, problems, rewards, checkpoint)
        elif leads:
            publish(checkpoint, folder)
        if leads:
            write_record(folder / RUN_RECORD, {**run, "finished": True})
            print(f"Saved the trained model to {folder}.")
            show_completion(folder, scorer)


def _checkpoint(folder: Path, training: GRPOConfig) -> Path | None:
    """Only the folder's own last checkpoint is covered by its record, and overwrites no later one."""
    last, asked = last_checkpoint(folder), training.resume_from_checkpoint
    if asked and (last is None or (str(asked).lower() != "true" and Path(asked).resolve() != last.resolve())):
        raise ValueError(
            f"resume_from_checkpoint={asked} is not the last checkpoint in {folder}. Leave it out, and pass the run's "
            "folder as --output_dir: it resumes by itself."
        )
    return last


def _train(
    training: GRPOConfig, model: ModelConfig, problems: list[Problem], rewards: list[RewardFunction], start: Path | None
) -> None:
    loading = {"revision": model.model_revision, "attn_implementation": model.attn_implementation, "dtype": model.dtype}
    training.model_init_kwargs = loading | (training.model_init_kwargs or {})
    quantization = get_quantization_config(model)
    trainer = GRPOTrainer(
        model=model.model_name_or_path,
        reward_funcs=rewards,
        args=training,
        train_dataset=Dataset.from_list(problems),
        peft_config=get_peft_config(model),
        **({} if quantization is None else {"quantization_config": quantization}),  # TRL 1.0 has no such argument.
    )
    if trainer.pop_callback(ProgressCallback):
        trainer.add_callback(RewardProgress)
    trainer.train(resume_from_checkpoint=start and str(start))
    trainer.save_model()
    trainer.save_state()
    trainer.end()


if __name__ == "__main__":
    try:
        arguments = parse_arguments()
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")
    main(*arguments)
