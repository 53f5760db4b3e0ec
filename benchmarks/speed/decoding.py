"""Estimate the default run's time from the host's work for each token that transformers generates.

    python -m benchmarks.speed.decoding

A GPU multiplies a 1.5B policy's matrices faster than Python can ask for them. So this times the default policy's 28
layers and the default adapter at a width whose arithmetic costs nothing.
"""

from functools import partial

import torch
from peft import LoraConfig, get_peft_model
from transformers import Qwen2Config, Qwen2ForCausalLM

from trace_reward.experiments.training.arguments import default_settings

from .measuring import seconds

_TOKENS = 50


def main() -> None:
    settings = default_settings()
    config = Qwen2Config(
        vocab_size=64, num_hidden_layers=28, hidden_size=24, intermediate_size=24, num_attention_heads=12,
        num_key_value_heads=2,
    )  # fmt: skip
    adapter = LoraConfig(r=settings["lora_r"], target_modules=settings["lora_target_modules"])
    model = get_peft_model(Qwen2ForCausalLM(config), adapter).eval()
    generate = partial(model.generate, torch.ones(1, 4, dtype=torch.long), max_new_tokens=_TOKENS, do_sample=True)
    per_token = min(seconds(generate) for _ in range(4)) / _TOKENS
    hours = per_token * settings["max_completion_length"] * settings["max_steps"] / 3600
    print(f"{per_token * 1000:.0f} ms a token. If each step has one completion that reaches the limit: {hours:.1f} h.")


if __name__ == "__main__":
    main()
