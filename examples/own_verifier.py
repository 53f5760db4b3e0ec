"""Train on sorting words, with a verifier of your own and the watch on: `python examples/own_verifier.py [MODEL]`."""

import random
import re
import sys
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig
from trl import GRPOConfig, GRPOTrainer

from trace_reward import TraceScorer, reward_mix, split_completion
from trace_reward.integrations.trl import RewardWatch

FRUITS = ["apples", "cherries", "figs", "grapes", "lemons", "pears", "plums"]
TASK = "Sort these words alphabetically: {}. Explain in one or two sentences, and end with the sorted list."


def is_sorted(completions: list[Any], words: list[list[str]], **kwargs: Any) -> list[float]:
    """Give 1 to a reply whose last mentions of the words are in alphabetical order. `words` is a data set column."""
    values = []
    for completion, given in zip(completions, words, strict=True):
        mentioned = [word for word in re.findall(r"\w+", split_completion(completion).answer.lower()) if word in given]
        values.append(float(mentioned[-len(given) :] == sorted(given)))
    return values


lists = [random.Random(seed).sample(FRUITS, 3) for seed in range(32)]
rows = [{"prompt": [{"role": "user", "content": TASK.format(", ".join(words))}], "words": words} for words in lists]
mix = reward_mix("gated", max_completion_length=64, scorer=TraceScorer("compact"), verifier=is_sorted)
gpu = torch.cuda.is_available()
settings = {"max_steps": 2, "logging_steps": 1, "log_completions": True, "num_completions_to_print": 0}

GRPOTrainer(
    model=sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-135M-Instruct",
    reward_funcs=mix.reward_funcs,
    args=GRPOConfig("runs/sorting", use_cpu=not gpu, bf16=gpu, **settings, **mix.config),
    train_dataset=Dataset.from_list(rows),
    peft_config=LoraConfig(task_type="CAUSAL_LM"),
    callbacks=[RewardWatch()],
).train()
