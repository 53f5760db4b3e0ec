"""A real TRL trainer on the tiny policy."""

import trl
from datasets import Dataset
from peft import LoraConfig

from trace_reward import GatedReward, accuracy_reward, guarded_trace_reward, length_reward, trace_reward

REWARDS = [
    trace_reward,
    accuracy_reward,
    length_reward,
    guarded_trace_reward,
    GatedReward(trace_reward, accuracy_reward),
]


def build_trainer(policy, output, *, kind="GRPO", chat=False, rewards=REWARDS, **changes):
    questions = [f"each bag holds {count} apples ?" for count in (1, 2, 3, 4)]
    prompts = [[{"role": "user", "content": text}] for text in questions] if chat else questions
    settings = {
        "max_steps": 2,
        "per_device_train_batch_size": 4,
        "num_generations": 4,
        "max_completion_length": 24,
        "learning_rate": 1e-2,
        "logging_steps": 1,
        "save_strategy": "no",
        "use_cpu": True,
        "bf16": False,
        "report_to": [],
        **changes,
    }
    return getattr(trl, f"{kind}Trainer")(
        model=str(policy),
        reward_funcs=list(rewards),
        args=getattr(trl, f"{kind}Config")(output_dir=str(output), **settings),
        train_dataset=Dataset.from_dict({"prompt": prompts, "solution": ["1", "2", "3", "4"]}),
        peft_config=LoraConfig(r=4, target_modules=["q_proj", "v_proj"], task_type="CAUSAL_LM"),
    )
