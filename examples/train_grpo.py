"""Train on the paper's three rewards: `TRACE_REWARD_TAGGER=compact python examples/train_grpo.py [MODEL]`."""

import sys

import torch
from datasets import Dataset
from peft import LoraConfig
from trl import GRPOConfig, GRPOTrainer

from trace_reward import accuracy_reward, length_reward, trace_reward

problems = [
    {"prompt": [{"role": "user", "content": f"Ann has {n} pens and buys 3. How many has she now?"}], "solution": n + 3}
    for n in range(2, 10)
]
gpu = torch.cuda.is_available()

GRPOTrainer(
    model=sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-135M-Instruct",
    reward_funcs=[trace_reward, accuracy_reward, length_reward],
    args=GRPOConfig("runs/example", max_steps=2, max_completion_length=64, logging_steps=1, use_cpu=not gpu, bf16=gpu),
    train_dataset=Dataset.from_list(problems),
    peft_config=LoraConfig(task_type="CAUSAL_LM"),
).train()
