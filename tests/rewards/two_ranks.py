"""Run under `accelerate launch`: each rank trains, then writes down what it logged and how it tags."""

import json
import math
import os
import sys
from pathlib import Path
from unittest import mock

import torch
import trl
from packaging.version import Version

from trace_reward import AccuracyReward, TraceScorer, accuracy_reward, consensus_reward, reward_mix
from trace_reward.integrations.trl import RewardWatch
from training import REWARDS, build_trainer
from watching import alarms, watched_trainer

policy, output = sys.argv[1], Path(sys.argv[2])
# A group of 4 straddles the ranks.
trainer = build_trainer(policy, output, rewards=[*REWARDS, consensus_reward], per_device_train_batch_size=2)
trainer.train()
answers = [["#### 4", "#### 5"], ["#### 4", "#### 4"]][trainer.accelerator.process_index]
consensus = consensus_reward(answers, prompts=["How many?"] * 2, log_metric=trainer._log_metric)
with mock.patch.dict(os.environ, ACCELERATE_USE_FSDP="true", FSDP_CPU_RAM_EFFICIENT_LOADING="true"):
    from transformers.integrations import is_fsdp_enabled

    probabilities = TraceScorer("compact", dtype="float32").tag(["So the answer is 4."])[0].tolist()
    report = {"keys": sorted(trainer.state.log_history[0]), "fsdp": is_fsdp_enabled(), "probabilities": probabilities}
report["consensus"] = consensus
rank = trainer.accelerator.process_index


def grades_too(completions, **kwargs):
    return accuracy_reward(completions, **kwargs)


def grades_on_one_rank(completions, **kwargs):
    if rank or Version(trl.__version__) < Version("1.20"):  # An old TRL fails when only some ranks log a key.
        return AccuracyReward(name="inner")(completions, **kwargs)
    return [0.5] * len(completions)


# Three groups of 4, of which the second straddles the ranks. The judge skips all on the second rank.
verdicts = [[1] * 6, [None] * 6][rank]
mix = reward_mix("gated", 8, verifier=lambda **_: verdicts, weights={grades_on_one_rank: 1})
one_step = {"max_steps": 1, "per_device_train_batch_size": 6, "max_completion_length": 8}
trainer = build_trainer(policy, output, rewards=mix.reward_funcs, **one_step | mix.config)
trainer.train()
report["skipped"] = [math.isnan(value) for value in trainer._logs["rewards"]["grades_on_one_rank"]]
trainer = build_trainer(policy, output, rewards=[grades_too, accuracy_reward], **one_step)
trainer.train()
report["golds"] = list(zip(trainer._logs["prompt"], trainer._logs["extra"]["accuracy_reward/gold"], strict=True))
watched = watched_trainer(policy, output / "watched", RewardWatch(stop=True), per_device_train_batch_size=4)
watched.train()
report["alarms"] = alarms(watched)
(output / f"rank{trainer.accelerator.process_index}.json").write_text(json.dumps(report))
torch.distributed.destroy_process_group()
