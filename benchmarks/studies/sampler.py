"""How much of a real LoRA update survives in 16 bits, with the adapter apart and with TRL's merge.

    python -m benchmarks.studies.sampler runs/sampler     # about 15 minutes of one core

It trains SmolLM2-135M-Instruct for 100 steps with the recipe's default adapter and learning rate, on small batches of
short completions. A finished run is reused. Further flags go to the recipe.

Each share is a regression slope against float32: of the change in the weights, and of the change in the next token's
log-probabilities on the run's last completions, with each token weighed by its probability.
"""

import argparse
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel
from peft.tuners.lora import LoraLayer
from pyarrow import parquet
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl.generation.vllm_generation import _merge_lora

from trace_reward.experiments.training import gsm8k_grpo
from trace_reward.runs.folder import RunFolder

_TRAINING = {
    "model_name_or_path": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "dataset_name": "word_problems",
    "system_prompt": "Be brief.",
    "instruction": "Write the calculation and the answer.",
    "tagger": "compact",
    "use_cpu": True,
    "gradient_checkpointing": False,
    "num_generations": 4,
    "gradient_accumulation_steps": 1,
    "max_completion_length": 20,
    "max_steps": 100,
}
_COMPLETIONS = 24
_MULTIPLES = (2, 4, 8, 16, 24, 32, 48, 64)

Sample = tuple[list[int], list[int]]  # A prompt's tokens, and its completion's.


@torch.no_grad()
def measure(run: RunFolder) -> None:
    """Print the shares of a finished run's update that survive."""
    samples = _last_samples(run)
    model = _load(run, torch.float32)
    before = _base_log_probabilities(model, samples)
    exact = _log_probabilities(model, samples) - before
    print("| dtype | adapter | share in the weights | share in the log-probabilities |\n| --- | --- | --- | --- |")
    for dtype in (torch.bfloat16, torch.float16):
        model = _load(run, dtype)
        start = _base_log_probabilities(model, samples)
        apart = _slope(_log_probabilities(model, samples) - start, exact, before.exp())
        print(f"| {dtype} | apart | {_share_in_adapter(model, dtype):.1%} | {apart:.1%} |")
        in_weights = _share_in_merge(model)
        for layer in _lora_layers(model):
            layer.base_layer.weight.data = _merge_lora(layer, layer.base_layer.weight)
        merged = _slope(_base_log_probabilities(model, samples) - start, exact, before.exp())
        print(f"| {dtype} | merged | {in_weights:.1%} | {merged:.1%} |", flush=True)

    model = _load(run, torch.bfloat16)
    print("\nThe share in bfloat16's merged weights, if the update were larger:")
    scalings = {layer: layer.scaling["default"] for layer in _lora_layers(model)}
    for multiple in _MULTIPLES:
        for layer, scaling in scalings.items():
            layer.scaling["default"] = scaling * multiple
        print(f"{multiple} times: {_share_in_merge(model):.1%}")


def _load(run: RunFolder, dtype: torch.dtype) -> PeftModel:
    base = AutoModelForCausalLM.from_pretrained(run.settings["model_name_or_path"], dtype=dtype)
    return PeftModel.from_pretrained(base, run.path).eval()


def _lora_layers(model: PeftModel) -> list[Any]:
    return [module for module in model.modules() if isinstance(module, LoraLayer)]


def _last_samples(run: RunFolder) -> list[Sample]:
    """Return one completion from each of the run's last steps."""
    tokenizer = AutoTokenizer.from_pretrained(run.path)
    samples = []
    for table in run.tables[-_COMPLETIONS:]:
        row = parquet.read_table(table).to_pylist()[0]
        prompt = tokenizer.apply_chat_template(row["prompt"], add_generation_prompt=True)["input_ids"]
        samples.append((prompt, tokenizer.encode(row["completion"][0]["content"], add_special_tokens=False)))
    return samples


def _log_probabilities(model: PeftModel, samples: list[Sample]) -> Tensor:
    logits = [
        model(torch.tensor([prompt + reply]), logits_to_keep=len(reply) + 1).logits[0] for prompt, reply in samples
    ]
    return torch.cat(logits).float().log_softmax(-1)


def _base_log_probabilities(model: PeftModel, samples: list[Sample]) -> Tensor:
    with model.disable_adapter():
        return _log_probabilities(model, samples)


def _slope(arrived: Tensor, exact: Tensor, weights: Tensor) -> float:
    return float((weights * arrived * exact).sum() / (weights * exact * exact).sum())


def _share_in_merge(model: PeftModel) -> float:
    arrived = whole = 0.0
    for layer in _lora_layers(model):
        weight, update = layer.base_layer.weight, layer.get_delta_weight("default")
        arrived += float(((_merge_lora(layer, weight).float() - weight.float()) * update).sum())
        whole += float(update.square().sum())
    return arrived / whole


def _share_in_adapter(model: PeftModel, dtype: torch.dtype) -> float:
    """Return the share that is left when the two factors are rounded, as vLLM does when it loads an adapter."""
    arrived = whole = 0.0
    for layer in _lora_layers(model):
        down, up = layer.lora_A["default"].weight, layer.lora_B["default"].weight
        update = up @ down
        arrived += float((up.to(dtype).float() @ down.to(dtype).float() * update).sum())
        whole += float(update.square().sum())
    return arrived / whole


def main(folder: Path, flags: list[str]) -> None:
    settings = [word for name, value in _TRAINING.items() for word in (f"--{name}", str(value))]
    gsm8k_grpo.run_from_command_line([*settings, "--output_dir", str(folder), *flags])
    measure(RunFolder(folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="The run's output_dir.")
    options, recipe_flags = parser.parse_known_args()
    main(options.folder, recipe_flags)
