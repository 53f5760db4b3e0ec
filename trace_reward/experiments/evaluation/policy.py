"""A model or an adapter that answers prompts, through transformers or vLLM, stopping and decoding as in training."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel
from transformers import AutoConfig, AutoTokenizer, GenerationConfig, set_seed
from trl.chat_template_utils import parse_response

from ...chat.completions import Completion
from ...chat.templates import ChatFormat, end_token_ids, listed
from ..problems import Problem, rendered_prompt
from .arguments import EvalArguments
from .weights import base_and_adapter, model_class

# An older TRL knows no response templates, and decodes such a completion as plain text in training too.
_PARSES_TEMPLATES = "prefix" in inspect.signature(parse_response).parameters
_VLLM_LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)


@dataclass(frozen=True)
class Generation:
    prompt: str  # As rendered, so that the rewards see a thought that the template opened.
    completion: Completion
    ids: list[int]
    truncated: bool


class Policy:
    def __init__(self, args: EvalArguments, problems: list[Problem], device: torch.device, dtype: torch.dtype) -> None:
        if args.use_vllm and find_spec("vllm") is None:
            raise ValueError("use_vllm needs vLLM. Install this package's `vllm` extra, or leave use_vllm out.")
        self.args, source = args, args.model_name_or_path
        self.base, self.adapter = base_and_adapter(source)
        self.model_class = model_class(args, self.base, self.adapter)
        own_tokenizer = (Path(source) / "tokenizer_config.json").is_file()
        self.tokenizer = AutoTokenizer.from_pretrained(
            source if own_tokenizer else self.base, revision=args.model_revision, padding_side="left"
        )
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        options: Any = args.chat_template_kwargs
        rendered = [rendered_prompt(self.tokenizer, problem["prompt"], options) for problem in problems]
        self.prompts = [text for text, _ in rendered]
        self.prompt_ids = [ids for _, ids in rendered]
        self.chats = not isinstance(problems[0]["prompt"], str)
        self.stops = self._stop_tokens()
        self.chat_format = ChatFormat(self.tokenizer, options, self.stops)
        self.model = self._load_vllm(dtype) if args.use_vllm else self._load_transformers(device, dtype)

    def generate(self, problems: Sequence[int], seeds: Sequence[int]) -> list[Generation]:
        """Generate one completion for each problem, given by its index."""
        prompts = [self.prompt_ids[index] for index in problems]
        outputs = (self._generate_vllm if self.args.use_vllm else self._generate_transformers)(prompts, seeds)
        generations = []
        for index, ids in zip(problems, outputs, strict=True):
            end = next((count for count, token in enumerate(ids, 1) if token in self.stops), None)
            ids = ids[:end]
            if self.chats and _PARSES_TEMPLATES and getattr(self.tokenizer, "response_template", None) is not None:
                completion = [parse_response(self.tokenizer, ids, prefix=self.prompt_ids[index])]
            else:
                completion = self.tokenizer.decode(ids, skip_special_tokens=True)
            generations.append(Generation(self.prompts[index], completion, ids, truncated=end is None))
        return generations

    def _stop_tokens(self) -> list[int]:
        try:
            config = GenerationConfig.from_pretrained(self.base, revision=self.args.model_revision)
        except OSError:  # The file is optional, and transformers then reads the model's config.
            config = AutoConfig.from_pretrained(self.base, revision=self.args.model_revision).get_text_config()
        own = end_token_ids(self.tokenizer) if self.chats else [self.tokenizer.eos_token_id]
        return sorted({*listed(config.eos_token_id), *own} - {None})

    def _load_transformers(self, device: torch.device, dtype: torch.dtype) -> Any:
        args = self.args
        torch.backends.cuda.enable_cudnn_sdp(False)  # As in training: users report corrupted text with it.
        model, loaded = self.model_class.from_pretrained(
            self.base, revision=args.model_revision, dtype=dtype, output_loading_info=True
        )
        if missing := sorted(loaded["missing_keys"]):  # transformers fills them at random.
            raise ValueError(f"{self.base} lacks {len(missing)} weights, such as {missing[0]}. Save it whole again.")
        print(f"Loaded {self.base} as {type(model).__name__}.")
        sampling = {"do_sample": True, "temperature": float(args.temperature), "top_p": args.top_p, "top_k": 0}
        # Replaced, not updated: a model's own top_k or repetition penalty would otherwise apply unseen.
        model.generation_config = GenerationConfig(
            max_new_tokens=args.max_completion_length,
            eos_token_id=self.stops,
            pad_token_id=self.tokenizer.pad_token_id,
            **(sampling if args.temperature else {}),
        )
        if self.adapter:  # Not merged: in bfloat16, that would round a small update away.
            model = PeftModel.from_pretrained(model, args.model_name_or_path, torch_device="cpu")
        return model.to(device).eval()

    def _generate_transformers(self, prompts: list[list[int]], seeds: Sequence[int]) -> list[list[int]]:
        set_seed(seeds[0])
        batch = self.tokenizer.pad({"input_ids": prompts}, return_tensors="pt").to(self.model.device)
        return self.model.generate(**batch)[:, batch["input_ids"].shape[1] :].tolist()

    def _load_vllm(self, dtype: torch.dtype) -> Any:
        from vllm import LLM
        from vllm.platforms import current_platform

        if self.args.use_cpu and not current_platform.is_cpu():
            raise ValueError("This build of vLLM needs a GPU. Leave out either use_vllm or use_cpu.")
        rank = self.adapter.r if self.adapter else 1
        return LLM(
            self.base,
            revision=self.args.model_revision,
            dtype=str(dtype).removeprefix("torch."),
            gpu_memory_utilization=self.args.vllm_gpu_memory_utilization,
            max_model_len=max(map(len, self.prompt_ids)) + self.args.max_completion_length,
            enable_lora=self.adapter is not None,
            max_lora_rank=next((allowed for allowed in _VLLM_LORA_RANKS if allowed >= rank), rank),
        )

    def _generate_vllm(self, prompts: list[list[int]], seeds: Sequence[int]) -> list[list[int]]:
        from vllm import SamplingParams
        from vllm.lora.request import LoRARequest

        args = self.args
        shared = {"temperature": args.temperature, "top_p": args.top_p, "max_tokens": args.max_completion_length}
        results = self.model.generate(
            [{"prompt_token_ids": ids} for ids in prompts],
            [SamplingParams(**shared, stop_token_ids=self.stops, seed=seed) for seed in seeds],
            lora_request=LoRARequest("adapter", 1, args.model_name_or_path) if self.adapter else None,
            use_tqdm=False,
        )
        return [list(result.outputs[0].token_ids) for result in results]
