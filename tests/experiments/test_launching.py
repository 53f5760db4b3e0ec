"""The recipe on a node of several GPUs: as one process on pretend cards, and sharded over two CPU ranks."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
import torch
from safetensors.torch import load_file
from trl import GRPOConfig

from pretend_cuda import pretend_cuda
from trace_reward.experiments.evaluation import evaluate
from trace_reward.experiments.evaluation.outputs import read_outputs
from trace_reward.experiments.training import gsm8k_grpo
from trace_reward.experiments.training.arguments import parse_arguments
from trace_reward.experiments.training.trainer import RecipeTrainer
from trace_reward.files.records import read_record, write_record
from trace_reward.runs.folder import RunFolder

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")
ADAPTER = "adapter_model.safetensors"
SMALL = ["--dataset_name", "easy_problems", "--tagger", "compact", "--max_completion_length", "12"]


def test_a_lone_process_on_a_node_of_8_takes_one_card_and_keeps_its_batch(tiny_policy, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(RecipeTrainer, "train", mock.create_autospec(RecipeTrainer.train, side_effect=StopIteration))
    with pretend_cuda(8) as cards:
        with pytest.raises(StopIteration):
            gsm8k_grpo.run_from_command_line(
                [*SMALL, "--model_name_or_path", str(tiny_policy), "--output_dir", str(tmp_path)]
            )
        trainer = RecipeTrainer.train.call_args.args[0]
        assert {str(weight.device) for weight in trainer.model.parameters()} == cards.used == {"cuda:0"}
    assert trainer.args.train_batch_size * trainer.args.gradient_accumulation_steps == 64


@pytest.mark.parametrize("processes", range(1, 9))
def test_any_number_of_processes_gets_whole_groups(monkeypatch, processes):
    monkeypatch.setattr(GRPOConfig, "world_size", processes)
    assert parse_arguments(["--use_cpu"])[1].generation_batch_size == 64 * processes


def train_sharded(policy, folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = f"--num_processes 2 --main_process_ip 127.0.0.1 --main_process_port {port} --use_fsdp --fsdp_version 2"
    launch += " --fsdp_auto_wrap_policy TRANSFORMER_BASED_WRAP --fsdp_state_dict_type SHARDED_STATE_DICT"
    flags = "--bf16 false --gradient_accumulation_steps 1 --max_steps 2 --save_steps 1 --warmup_steps 0"
    flags += f" --learning_rate 0.05 --model_name_or_path {policy} --output_dir {folder}"
    script = Path(__file__).with_name("sharded_recipe.py")
    command = [sys.executable, "-m", "accelerate.commands.launch", *launch.split(), script, *SMALL, *flags.split()]
    env = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stderr[-5000:]
    return done.stdout


def test_under_fsdp2_the_recipe_trains_resumes_and_is_evaluated(tiny_policy, tmp_path):
    run = RunFolder(tmp_path / "run")
    assert "A batch is 8 completions, over 2 process(es)." in train_sharded(tiny_policy, run.path)
    unbroken = load_file(run.path / ADAPTER)
    unbroken = {name: weight.clone() for name, weight in unbroken.items()}
    assert run.finished and len([*run.path.glob("checkpoint-1/pytorch_model_fsdp_0/*.distcp")]) == 2
    assert all(weight.any() for weight in unbroken.values())

    write_record(run.record_path, read_record(run.record_path) | {"finished": False})  # As if killed in step 2.
    (run.path / ADAPTER).unlink()
    shutil.rmtree(run.path / "checkpoint-2")
    assert "from checkpoint-1" in train_sharded(tiny_policy, run.path)
    torch.testing.assert_close(load_file(run.path / ADAPTER), unbroken, rtol=0, atol=0)

    def completions(model, name):
        flags = ["--model_name_or_path", str(model), "--output_dir", str(tmp_path / name), "--max_problems", "4"]
        evaluate.run_from_command_line([*SMALL, *flags, "--use_cpu"])
        return [output["completion"] for output in read_outputs(tmp_path / name)]

    trained = completions(run.path, "trained")
    assert completions(run.path / "checkpoint-2", "checkpoint") == trained != completions(tiny_policy, "untrained")
