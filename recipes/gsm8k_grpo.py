"""Train a policy with GRPO on TRACE, accuracy and length rewards, or on another mix.

    accelerate launch --num_processes 1 recipes/gsm8k_grpo.py         # one GPU; configs/default.yaml
    python recipes/gsm8k_grpo.py --config recipes/configs/cpu.yaml --reward_mix gated --max_steps 20

Run it again with the same --output_dir to resume. `trace-reward train` runs this same file, and docs/training.md
describes the settings.
"""

from collections.abc import Sequence
from contextlib import nullcontext

import torch
from transformers import ProgressCallback
from trl import GRPOConfig, ModelConfig, get_peft_config, get_quantization_config

from trace_reward import TraceScorer
from trace_reward.experiments.problems import load_problems
from trace_reward.experiments.settings import exit_on_mistake
from trace_reward.experiments.training.arguments import RecipeArguments, parse_arguments
from trace_reward.experiments.training.dataset import training_dataset
from trace_reward.experiments.training.display import RewardProgress
from trace_reward.experiments.training.dry_run import dry_run
from trace_reward.experiments.training.rewards import has_own_reward, needs_gold, recipe_rewards
from trace_reward.experiments.training.run_folder import open_run
from trace_reward.experiments.training.sampler import context_length
from trace_reward.experiments.training.trainer import RecipeTrainer
from trace_reward.integrations.trl import RewardWatch


def main(recipe: RecipeArguments, training: GRPOConfig, model: ModelConfig) -> None:
    # The rewards, the data and the folder are all checked before the policy, the slow part, loads.
    def load_scorer() -> TraceScorer:
        return TraceScorer(recipe.tagger, recipe.segmenter, str(training.device), recipe.tagger_dtype)

    rewards = recipe_rewards(recipe, training, load_scorer)
    # Each problem is a chat `prompt`, its `question` without the instruction, and the gold `solution`.
    problems = load_problems(recipe, needs_gold=needs_gold(rewards))

    with (
        dry_run(training, problems[0]) if recipe.dry_run else nullcontext(),
        open_run(recipe, training, model, problems, rewards) as run,
    ):
        if not run.has_steps_left:
            return
        if training.use_vllm:
            training.vllm_max_model_length = context_length(training, model.model_name_or_path, run.revision, problems)
        training.model_init_kwargs = {
            "attn_implementation": model.attn_implementation,
            "dtype": model.dtype,
            "device_map": None,  # The trainer moves it to this process's GPU. TRL would spread it over all in sight.
            **(training.model_init_kwargs or {}),
            "revision": run.revision,
        }
        torch.backends.cuda.enable_cudnn_sdp(False)  # It plans each shape anew, and users report NaN gradients.
        quantization = get_quantization_config(model)
        trainer = RecipeTrainer(
            model=model.model_name_or_path,
            reward_funcs=rewards,
            args=training,
            train_dataset=training_dataset(problems, with_columns=has_own_reward(recipe.reward_funcs, recipe.verifier)),
            callbacks=[RewardWatch()],
            peft_config=get_peft_config(model),
            merge_lora=recipe.vllm_merge_lora,
            **({} if quantization is None else {"quantization_config": quantization}),  # TRL 1.0 has no such argument.
        )
        if trainer.pop_callback(ProgressCallback):
            trainer.add_callback(RewardProgress)
        trainer.train(resume_from_checkpoint=run.checkpoint)
        if not (training.use_vllm and training.vllm_mode == "colocate"):  # That engine closes the process group itself.
            trainer.accelerator.end_training()


def run_from_command_line(argv: Sequence[str] | None = None) -> None:
    with exit_on_mistake():
        main(*parse_arguments(argv))


if __name__ == "__main__":
    run_from_command_line()
