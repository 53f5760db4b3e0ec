"""The recipes under real vLLM, on the CPU: `make test-vllm`. The policy is a tiny Qwen2 with R1's chat template."""

import json
import multiprocessing
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from pyarrow import parquet

os.environ.update(line.split("=") for line in Path(__file__).with_name("vllm.env").read_text().split())

import vllm.v1.worker.cpu_worker  # noqa: F401  (Imported once here, and not in each forked run.)

from r1_policy import save_r1_policy
from trace_reward.experiments.evaluation import evaluate
from trace_reward.experiments.evaluation.outputs import read_outputs
from trace_reward.experiments.training import gsm8k_grpo
from trace_reward.experiments.training.sampler import Sampler
from trace_reward.files.records import read_record, write_record

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ", "ignore:strict_accuracy")

LIMIT = 24
ROUNDING = 2e-5  # Of a log-probability, between two implementations in float32.
SHARED = f"--dataset_name easy_problems --tagger compact --use_cpu --max_completion_length {LIMIT}"
SIZES = "--per_device_train_batch_size 8 --gradient_accumulation_steps 2"
LEARNING = "--max_steps 3 --save_steps 1 --save_total_limit 3 --warmup_steps 0"  # At the default rate.
FAST = "--config vllm_colocate --learning_rate 0.01"


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    return save_r1_policy(tmp_path_factory.mktemp("policy"))


def run(recipe, model, folder, flags):
    """Run a recipe in a process of its own, since vLLM's state is global."""
    argv = ["--model_name_or_path", str(model), "--output_dir", str(folder), *SHARED.split(), *flags.split()]
    process = multiprocessing.get_context("fork").Process(target=recipe.run_from_command_line, args=[argv])
    process.start()
    process.join()
    if process.exitcode:
        raise ChildProcessError("The recipe failed: see its output.")


def train(policy, folder, flags="--config vllm_colocate"):
    run(gsm8k_grpo, policy, folder, f"{SIZES} {LEARNING} {flags}")
    return folder


def greedy(model, folder, flags=""):
    run(evaluate, model, folder, f"--dtype float32 {flags}")
    return [(output["completion"], output["tokens"], output["truncated"]) for output in read_outputs(folder)]


def steps(folder):
    return [
        entry for entry in json.loads((folder / "trainer_state.json").read_text())["log_history"] if "reward" in entry
    ]


def samples(folder, step):
    return parquet.read_table(folder / f"completions/completions_{step:05}.parquet")["completion"].to_pylist()


@pytest.fixture(scope="module")
def base(policy, tmp_path_factory):
    """The untrained policy's greedy outputs under transformers."""
    return greedy(policy, tmp_path_factory.mktemp("base"))


@pytest.fixture(scope="module")
def trained(policy, tmp_path_factory):
    return train(policy, tmp_path_factory.mktemp("trained"))


def test_greedy_outputs_agree_with_transformers_and_say_which_were_cut_off(policy, base, tmp_path):
    outputs = greedy(policy, tmp_path, "--use_vllm")
    assert outputs == base
    assert {tokens for _, tokens, cut_off in outputs if cut_off} == {LIMIT}
    assert any(tokens < LIMIT for _, tokens, cut_off in outputs if not cut_off)


def test_an_adapter_changes_the_outputs_as_it_does_under_transformers(policy, base, tmp_path):
    trained = train(policy, tmp_path / "run", FAST)
    outputs = greedy(trained, tmp_path / "vllm", "--use_vllm")
    assert outputs == greedy(trained, tmp_path / "transformers")
    assert sum(new != old for new, old in zip(outputs, base, strict=True)) > len(base) / 2


def mismatch(folder):
    """The mean gap at each step between vLLM's and the trainer's log-probability of a sampled token."""
    return [step["sampling/sampling_logp_difference/mean"] for step in steps(folder)]


def test_colocated_vllm_samples_from_the_new_weights(trained, policy, tmp_path, monkeypatch):
    assert len(mismatch(trained)) == 3 and max(mismatch(trained)) < ROUNDING
    monkeypatch.setattr(Sampler, "sync_weights", lambda self: None)
    assert mismatch(train(policy, tmp_path))[-1] > 10 * ROUNDING  # So less than a tenth of the update was missing.


def test_merged_weights_arrive_too(policy, tmp_path):
    assert max(mismatch(train(policy, tmp_path, f"{FAST} --vllm_merge_lora"))) < ROUNDING


def test_a_completion_is_cut_off_only_at_its_own_limit(trained):
    assert {step["completions/max_length"] for step in steps(trained)} == {LIMIT}


def test_training_tells_finished_replies_from_cut_off_ones(trained):
    cut_off = [step["completions/clipped_ratio"] for step in steps(trained)]
    assert [step["accuracy_reward/truncated"] for step in steps(trained)] == cut_off and 0 < cut_off[0] < 1


def test_a_resumed_run_ends_with_the_same_adapter(trained, policy, tmp_path):
    resumed = shutil.copytree(trained, tmp_path / "run", ignore=shutil.ignore_patterns("checkpoint-[23]"))
    write_record(resumed / "run.json", {**read_record(resumed / "run.json"), "finished": False})
    (resumed / "adapter_model.safetensors").unlink()
    train(policy, resumed)
    assert max(mismatch(resumed)) < ROUNDING
    assert (resumed / "adapter_model.safetensors").read_bytes() == (trained / "adapter_model.safetensors").read_bytes()


def test_each_seed_draws_its_own_samples(policy, tmp_path):
    flags = "--config vllm_colocate --max_steps 1 --shuffle_dataset false --seed"
    first, second = (samples(train(policy, tmp_path / seed, f"{flags} {seed}"), 1) for seed in "01")
    assert first != second


def listens(port):
    with socket.socket() as connection:
        return connection.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def server(policy, tmp_path):
    """The port of a vLLM server, started as vllm_server.yaml says."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --dtype float32 --max-model-len 512 --enforce-eager"
    flags += " --enable-lora --max-lora-rank 16 --max-loras 2 --logprobs-mode processed_logprobs"
    command = [Path(sys.executable).with_name("vllm"), "serve", policy, *flags.split()]
    env = os.environ | {"VLLM_SERVER_DEV_MODE": "1", "VLLM_ALLOW_RUNTIME_LORA_UPDATING": "1"}
    with subprocess.Popen(command, env=env) as process:
        while process.poll() is None and not listens(port):
            time.sleep(1)
        assert process.poll() is None, "The server ended: see its output."
        yield port
        for started in [*psutil.Process(process.pid).children(recursive=True), process]:
            started.kill()


def test_a_server_samples_from_the_new_adapter_and_needs_room_for_a_completion(server, policy, tmp_path, capfd):
    flags = f"--config vllm_server --vllm_server_port {server}"
    gaps = mismatch(train(policy, tmp_path / "run", flags))
    assert len(gaps) == 3 and max(gaps) < ROUNDING
    with pytest.raises(ChildProcessError):
        train(policy, tmp_path / "longer", f"{flags} --max_completion_length 512")
    assert "The vLLM server stops at 512 tokens" in capfd.readouterr().err
