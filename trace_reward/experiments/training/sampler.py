"""Make vLLM sample from the policy that is being trained, and to the full length. docs/training.md says why."""

import math
import warnings
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from transformers import AutoTokenizer
from trl import GRPOConfig
from trl.generation import vllm_generation

from ..problems import Problem, rendered_prompt

ADAPTER_FOLDER = ".vllm_lora"  # In output_dir. TRL puts a server's adapters there too.
# A merge into bfloat16 keeps 90% of a 100-step update once `learning_rate * lora_alpha / sqrt(lora_r)` reaches this.
# benchmarks/studies/sampler.py measures it.
_LEAST_STEP = 1.5e-3


def context_length(training: GRPOConfig, model: str, revision: str | None, problems: list[Problem]) -> int | None:
    """Return vLLM's limit, which counts the prompt: the user's own, or else what the longest problem needs."""
    if training.max_completion_length is None:
        return training.vllm_max_model_length
    trusted = getattr(training, "trust_remote_code", False)
    tokenizer = AutoTokenizer.from_pretrained(model, revision=revision, trust_remote_code=trusted)
    prompts = (rendered_prompt(tokenizer, problem["prompt"], training.chat_template_kwargs) for problem in problems)
    longest = max(len(ids) for _, ids in prompts)
    needed = longest + training.max_completion_length
    limit = needed if training.vllm_max_model_length is None else training.vllm_max_model_length
    if limit < needed:
        raise ValueError(
            f"vllm_max_model_length={limit} would cut completions short: the longest prompt has {longest} tokens, and "
            f"max_completion_length is {training.max_completion_length}. Leave it out, or raise it to {needed}."
        )
    return limit


class Sampler(vllm_generation.VLLMGeneration):
    """TRL's generation with vLLM, but a colocated engine gets the LoRA adapter itself, as a server does.

    TRL would merge the adapter into 16-bit weights, which rounds most of a small update away.
    """

    def __init__(self, model: Any, *, training: GRPOConfig, merge_lora: bool, **settings: Any) -> None:
        if not (hasattr(vllm_generation, "LLM") and hasattr(vllm_generation, "save_lora_adapter")):
            raise ValueError("use_vllm needs vLLM, and TRL 1.21 or later. Install this package's `vllm` extra.")
        self._training = training
        self._dtype = torch.bfloat16 if training.bf16 else torch.float16 if training.fp16 else model.dtype
        self._loads_adapter = training.vllm_mode == "colocate" and not merge_lora and _can_load(model, training)
        self._syncs = 0
        engine = {"revision": training.model_init_kwargs["revision"]}
        if self._dtype != torch.float32 or training.use_cpu:  # On a GPU, vLLM's LoRA kernels take only 16 bits.
            engine["dtype"] = self._dtype
        if self._loads_adapter:
            engine["enable_lora"] = True
            engine["max_lora_rank"] = vllm_generation.round_lora_rank(model.active_peft_config.r)
        with mock.patch.object(vllm_generation, "LLM", partial(vllm_generation.LLM, **engine)):  # TRL passes none on.
            super().__init__(model, **settings)
        if training.process_index == 0:
            self._check_engine()

    def sync_weights(self) -> None:
        if not self._loads_adapter:
            return super().sync_weights()
        from vllm.lora.request import LoRARequest

        folder = str(Path(self._training.output_dir, ADAPTER_FOLDER, "policy").absolute())
        with self._dist.gather_params([weight for weight in self.model.parameters() if weight.requires_grad]):
            vllm_generation.save_lora_adapter(self.model, self.accelerator, "default", folder)
        self.accelerator.wait_for_everyone()
        self._syncs += 1  # vLLM caches an adapter by its number, and a prompt's prefix by the adapter's name.
        adapter = LoRARequest(f"policy-{self._syncs}", self._syncs, folder)
        self.llm.generate = partial(self.llm.generate, lora_request=adapter)

    def _check_engine(self) -> None:
        """Refuse a server that would cut completions short, and warn if rounding would hold the update back."""
        if self.mode == "server":
            engine = self.vllm_client.get_server_info()["model_config"]
        else:
            engine = vars(self.llm.llm_engine.model_config)
        if engine["max_model_len"] < (self.max_model_length or 0):
            raise ValueError(
                f"The vLLM server stops at {engine['max_model_len']} tokens, prompt included, and would cut "
                f"completions short. Restart it with --max-model-len {self.max_model_length}."
            )
        if (lora := getattr(self.model, "active_peft_config", None)) is None:
            return
        dtype = getattr(torch, str(engine["dtype"]).removeprefix("torch."))
        rounding = torch.finfo(dtype).eps
        step = self._training.learning_rate * lora.lora_alpha / math.sqrt(lora.r)
        if step >= _LEAST_STEP * rounding / torch.finfo(torch.bfloat16).eps:
            return
        if not (self._loads_adapter or self.lora_sync):
            cause = f"TRL merges the adapter into {dtype} weights"
        elif rounding > torch.finfo(self._dtype).eps:
            cause = f"vLLM computes in {dtype} and the trainer in {self._dtype}"
        else:
            return
        warnings.warn(
            f"vLLM may get less than 90% of the first 100 steps' update: {cause}, which rounds small changes away. "
            "See 'Generate with vLLM' in docs/training.md for the settings that lose nothing.",
            stacklevel=1,
        )


def _can_load(model: Any, training: GRPOConfig) -> bool:
    """Whether the checkpoint and a plain adapter are the whole policy, and the engine keeps the checkpoint."""
    if not hasattr(model, "peft_config") or getattr(model, "is_quantized", False) or training.vllm_enable_sleep_mode:
        return False
    try:
        vllm_generation.validate_lora_for_vllm_sync(model)
    except ValueError:
        return False
    return True
