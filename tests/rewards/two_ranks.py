"""Run under `accelerate launch`: each rank trains, then writes down what it logged and how it tags."""

import json
import os
import sys
from pathlib import Path
from unittest import mock

import torch

from trace_reward import TraceScorer, consensus_reward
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
watched = watched_trainer(policy, output / "watched", RewardWatch(stop=True), per_device_train_batch_size=4)
watched.train()
report["alarms"] = alarms(watched)
(output / f"rank{trainer.accelerator.process_index}.json").write_text(json.dumps(report))
torch.distributed.destroy_process_group()
