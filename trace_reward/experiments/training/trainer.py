"""TRL's trainer, as the recipe needs it to sample, save and publish."""

import json
import math
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

from transformers import set_seed
from trl import GRPOConfig, GRPOTrainer

from ...files.secrets import forget_secrets
from ...runs.folder import RunFolder
from .sampler import ADAPTER_FOLDER, Sampler

_STAGE = ".hub"


class RecipeTrainer(GRPOTrainer):
    """Generates with our `Sampler`, and pushes only the model to the hub, with its prompt and rewards on the card."""

    _logs: dict[str, Any]
    log_completions: bool

    def __init__(self, *, args: GRPOConfig, merge_lora: bool = False, **kwargs: Any) -> None:
        sampler = partial(Sampler, training=args, merge_lora=merge_lora)
        with mock.patch("trl.trainer.grpo_trainer.VLLMGeneration", sampler):
            super().__init__(args=args, **kwargs)

    def train(self, *args: Any, **kwargs: Any) -> Any:
        """Train, and save the model and the trainer's state."""
        ranks_per_model = getattr(self, "_tp_size", 1)  # From TRL 1.21 on, tensor-parallel ranks share a batch.
        batch = self.args.generation_batch_size // ranks_per_model
        self.accelerator.print(f"A batch is {batch} completions, over {self.args.world_size} process(es).")
        if self.args.use_vllm:
            # A colocated engine has just reset the seed, so every run would draw the same noise. The ranks of one
            # tensor-parallel group, the trainer's or vLLM's, must share theirs.
            group = math.lcm(ranks_per_model, self.args.vllm_tensor_parallel_size)
            set_seed(self.args.seed + self.args.process_index // group)
        forget_secrets(self.args)
        result = super().train(*args, **kwargs)
        self.save_state()
        self.save_model()
        shutil.rmtree(Path(self.args.output_dir, ADAPTER_FOLDER), ignore_errors=True)
        return result

    def evaluate(self, *args: Any, **kwargs: Any) -> Any:
        """Evaluate, and keep the step's logged rollouts: TRL would write the evaluation's into the same table."""
        logs, logs_completions = deepcopy(self._logs), self.log_completions
        self.log_completions = False
        metrics = super().evaluate(*args, **kwargs)
        self._logs, self.log_completions = logs, logs_completions
        return metrics

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Save weights that load anywhere. Under FSDP2's default, a sharded state, transformers would save none."""
        if self.is_fsdp_enabled and "FULL" not in str(self.accelerator.state.fsdp_plugin.state_dict_type):
            self._save(output_dir, state_dict=self.accelerator.get_state_dict(self.model))
        super().save_model(output_dir, _internal_call)

    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        super().create_model_card(*args, **kwargs)
        if self.is_world_process_zero():
            folder = Path(self.args.output_dir)
            run = RunFolder(folder.parents[1] if folder.parent.name == _STAGE else folder)
            shown = ("instruction", "system_prompt", "reward_funcs", "reward_weights", "scale_rewards")
            facts = {key: run.settings[key] for key in shown} | {"signatures": (run.record or {})["rewards"]}
            with (folder / "README.md").open("a", encoding="utf-8") as card:
                card.write(f"\n\n## Prompt and rewards\n\n```json\n{json.dumps(facts, indent=2)}\n```\n")

    def push_to_hub(self, **kwargs: Any) -> Any:
        with self._staged() as stage:
            commit = super().push_to_hub(**kwargs)
        if self.is_world_process_zero():
            shutil.rmtree(stage.parent)
        return commit

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        with self._staged() as stage:
            self.create_model_card(model_name=stage.name)
            super()._push_from_checkpoint(checkpoint_folder)

    @contextmanager
    def _staged(self) -> Iterator[Path]:
        """Give a push a folder of its own. It uploads all of `output_dir`, where the prompts and golds are logged."""
        folder = Path(self.args.output_dir)
        (stage := folder / _STAGE / folder.absolute().name).mkdir(parents=True, exist_ok=True)
        self.args.output_dir = str(stage)
        try:
            yield stage
        finally:
            self.args.output_dir = str(folder)
