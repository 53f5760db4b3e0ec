"""Real GRPO steps of `swift rlhf` on two CPU ranks, with each group split between them."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from adapter_cases import paid_by_trl
from trace_reward import reward_mix

STEPS, LIMIT = 3, 24
MIXES = {"trace_mix": "gated", "paper_mix": "paper", "no_gold_mix": "no_gold"}


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def run(tiny_policy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("swift")
    rows = [{"question": f"each bag holds {count} apples ?", "solution": str(count)} for count in (1, 2, 3, 4)]
    (folder / "problems.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    plugin = subprocess.check_output([sys.executable, "-m", "trace_reward.integrations.plugins", "swift"], text=True)
    command = [
        *(sys.executable, "-m", "swift.cli.main", "rlhf", "--rlhf_type", "grpo"),
        *("--external_plugins", plugin.strip(), Path(__file__).with_name("swift_recorder.py")),
        *("--reward_funcs", *MIXES, "recorder", "--callbacks", "trace_terms", "--scale_rewards", "none"),
        *("--model", tiny_policy, "--dataset", folder / "problems.jsonl", "--output_dir", folder),
        *f"""--model_type llama --template dummy --torch_dtype float32 --use_hf true --check_model false --use_cpu true
        --ddp_backend gloo --bf16 false --fp16 false --max_steps {STEPS} --max_completion_length {LIMIT}
        --num_generations 16 --per_device_train_batch_size 8 --gradient_accumulation_steps 1 --learning_rate 1e-2
        --logging_steps 1 --log_completions true --save_strategy no --add_version false --report_to none
        --dataloader_num_workers 0""".split(),
    ]
    ranks = {"NPROC_PER_NODE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    subprocess.run(
        command, env=os.environ | ranks | {"TRACE_REWARD_MIX": "{tagger: compact, dtype: float32}"}, check=True
    )
    return folder


@pytest.mark.parametrize("name", MIXES)
def test_every_rollout_earns_what_it_would_under_trl(run, compact, name):
    tables = read_lines(run / "completions.jsonl")[:STEPS]
    calls = zip(read_lines(run / "calls-0.jsonl"), read_lines(run / "calls-1.jsonl"), strict=True)
    for table, (first, second) in zip(tables, calls, strict=True):
        call = {key: first[key] + second[key] for key in first}
        expected = paid_by_trl(reward_mix(MIXES[name], LIMIT, scorer=compact), call)
        assert table[name] == pytest.approx(expected, abs=1e-6)
        assert len(set(expected)) > 2


def test_the_steps_train_and_log_the_terms(run):
    steps = [line for line in read_lines(run / "logging.jsonl") if "grad_norm" in line]
    assert len(steps) == STEPS and all(step["grad_norm"] > 0 for step in steps)
    assert any(step["accuracy_reward"] > 0 for step in steps)
    for step in steps:
        assert step["accuracy_reward/truncated"] == pytest.approx(step["completions/clipped_ratio"])
