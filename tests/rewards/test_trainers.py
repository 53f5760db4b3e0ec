import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest
import torch

from trace_reward import accuracy_reward
from training import build_trainer

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")
PROGRAMS = Path(sys.executable).parent


def adapter(trainer):
    return torch.cat(
        [weight.detach().flatten() for name, weight in trainer.model.named_parameters() if "lora_B" in name]
    )


def run(*command, **env):
    env = {**os.environ, "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": "", **env}
    done = subprocess.run(list(map(str, command)), env=env, capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.mark.parametrize(("kind", "chat"), [("GRPO", False), ("GRPO", True), ("RLOO", False), ("RLOO", True)])
def test_trace_alone_moves_the_adapter(tiny_policy, tmp_path, kind, chat):
    trainer = build_trainer(
        tiny_policy, tmp_path, kind=kind, chat=chat, reward_weights=[1.0, 0.0, 0.0, 0.0, 0.0], log_completions=True
    )
    assert not adapter(trainer).any()
    trainer.train()
    assert adapter(trainer).any()
    logs = trainer.state.log_history[0]
    assert 0 < logs["rewards/trace_reward/mean"] <= 1
    assert logs["trace_reward/sentences"] > 0
    if kind == "GRPO":
        table = pyarrow.parquet.read_table(min((tmp_path / "completions").iterdir()))
        assert any(table["trace_reward/labels"].to_pylist())


@pytest.mark.parametrize(("prefill", "expected"), [(False, [1, 0, 1, 1]), (True, [1, 0, 0, 1])])
def test_the_trainers_limit_and_template_decide_what_is_cut_off(tiny_policy, tmp_path, prefill, expected):
    trainer = build_trainer(tiny_policy, tmp_path, chat=True, chat_template_kwargs={"prefill": prefill})
    grades = accuracy_reward(
        ["That makes 72.", "That makes 72.", "Perhaps \\boxed{72}.", "That makes 72."],
        prompts=[[{"role": "user", "content": "How many?"}]] * 4,
        completion_ids=[[5, 1], [5] * 24, [5] * 24, [5] * 23 + [1]],
        solution=[72] * 4,
        log_metric=trainer._log_metric,
    )
    assert grades == expected


def test_a_resumed_run_ends_where_an_unbroken_one_does(tiny_policy, tmp_path):
    unbroken = build_trainer(tiny_policy, tmp_path / "a", max_steps=4, save_strategy="steps", save_steps=2)
    unbroken.train()
    resumed = build_trainer(tiny_policy, tmp_path / "b", max_steps=4)
    resumed.train(resume_from_checkpoint=str(tmp_path / "a" / "checkpoint-2"))
    assert adapter(unbroken).any()
    assert torch.equal(adapter(resumed), adapter(unbroken))


def test_the_trl_command_takes_the_reward_by_path(tiny_policy, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "train.jsonl").write_text('{"prompt": "each bag holds 4 apples ?"}\n' * 4)
    flags = (
        "--reward_funcs trace_reward.trace_reward --max_steps 1 --per_device_train_batch_size 4 --num_generations 4 "
        "--max_completion_length 16 --use_cpu --bf16 false --logging_steps 1 --report_to none"
    )
    paths = ["--model_name_or_path", tiny_policy, "--dataset_name", tmp_path / "data", "--output_dir", tmp_path / "out"]
    assert "trace_reward/state_validity" in run("trl", "grpo", *paths, *flags.split())


def test_two_ranks_log_alike_share_a_group_and_load_whole_taggers_under_fsdp(tiny_policy, tmp_path, compact):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # With --cpu, accelerate would start one process.
    launch = f"accelerate launch --multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 --main_process_port {port}"
    script = Path(__file__).with_name("two_ranks.py")
    path = os.pathsep.join([str(script.parents[1]), *sys.path])
    run(*launch.split(), script, tiny_policy, tmp_path, PYTHONPATH=path, OMP_NUM_THREADS="1")
    first, second = (json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in (0, 1))
    assert first["keys"] == second["keys"]
    assert "guarded_trace_reward/repeated" in first["keys"]
    assert first["consensus"] + second["consensus"] == pytest.approx([0.8 * 2 / 3, 0, 0.8 * 2 / 3, 0.8 * 2 / 3])
    assert first["skipped"] == [False] * 6 + [True] * 2 + [False] * 4
    assert [prompt.split()[3] == gold for prompt, gold in first["golds"]] == [True] * 12
    assert first["alarms"] == second["alarms"] == {str(step): step == 8 for step in range(1, 9)}
    assert (tmp_path / "watched" / "checkpoint-8").is_dir()
    assert first["fsdp"] and second["fsdp"]
    expected = pytest.approx(compact.tag(["So the answer is 4."])[0], abs=1e-5)
    assert first["probabilities"] == expected and second["probabilities"] == expected
