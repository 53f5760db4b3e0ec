"""What the recipe asks of vLLM, with stand-ins for the engine and the server. `make test-vllm` runs the real ones."""

import os
import sys
import warnings
from types import SimpleNamespace
from unittest import mock

import pytest
import torch
from safetensors.torch import load_file
from trl.generation import vllm_generation

from trace_reward.experiments.training.trainer import RecipeTrainer

LONGEST_PROMPT = 6  # The tokens of the longer question, and the template's.
COLOCATED = ("--use_vllm", "--vllm_mode", "colocate", "--dtype", "bfloat16", "--learning_rate", 1e-5)
SERVER = (*COLOCATED, "--vllm_mode", "server")


class Engine:
    def __init__(self, dtype=torch.bfloat16, **settings):
        self.settings = settings
        self.llm_engine = SimpleNamespace(model_config=SimpleNamespace(dtype=dtype, **settings))

    def generate(self, lora_request=None):
        return lora_request


@pytest.fixture
def server_info():
    """What a server reports that was started as vllm_server.yaml says."""
    return {
        "model_config": {"max_model_len": 512, "dtype": "torch.bfloat16", "logprobs_mode": "processed_logprobs"},
        "lora_config": {"max_lora_rank": 16, "max_loras": 2},
        "parallel_config": {"data_parallel_size": 1},
    }


@pytest.fixture
def build(train, server_info, tmp_path, monkeypatch):
    """Runs the recipe up to its first step, and returns the trainer."""
    monkeypatch.setattr(vllm_generation, "LLM", Engine, raising=False)
    monkeypatch.setattr(vllm_generation, "is_vllm_available", lambda min_version=None: min_version is None)
    monkeypatch.setattr(vllm_generation, "VLLMClient", lambda **_: mock.Mock(get_server_info=lambda: server_info))
    monkeypatch.setitem(sys.modules, "vllm.lora.request", SimpleNamespace(LoRARequest=lambda *fields: fields))
    monkeypatch.setattr(RecipeTrainer, "train", mock.create_autospec(RecipeTrainer.train, side_effect=StopIteration))
    (problems := tmp_path / "problems.csv").write_text("question,answer\nso 4 ?,4\neach bag holds 4 ?,4\n")

    def run(*flags):
        with mock.patch.dict(os.environ), pytest.raises(StopIteration):  # TRL sets a colocated engine's rank there.
            train(tmp_path / "run", "--dataset_name", problems, "--instruction", "", *flags)
        return RecipeTrainer.train.call_args.args[0]

    return run


@pytest.mark.parametrize(
    ("flags", "limit"),
    [
        ([], LONGEST_PROMPT + 12),
        (["--max_completion_length", 4096], LONGEST_PROMPT + 4096),
        (["--chat_template_kwargs", '{"prefill": true}'], LONGEST_PROMPT + 1 + 12),
        (["--vllm_max_model_length", 100], 100),
    ],
)
def test_the_engine_has_room_for_the_longest_prompt_and_a_whole_completion(build, flags, limit):
    assert build(*COLOCATED, *flags).vllm_generation.llm.settings["max_model_len"] == limit


def test_a_limit_that_would_cut_completions_short_is_refused(build, server_info):
    needed = LONGEST_PROMPT + 12
    with pytest.raises(ValueError, match=f"longest prompt has {LONGEST_PROMPT} tokens.*raise it to {needed}"):
        build(*COLOCATED, "--vllm_max_model_length", needed - 1)
    server_info["model_config"]["max_model_len"] = needed - 1
    with pytest.raises(ValueError, match=f"server stops at {needed - 1} tokens.*--max-model-len {needed}"):
        build(*SERVER)


def test_a_colocated_engine_gets_each_steps_adapter_whole(build):
    trainer = build(*COLOCATED, "--lora_r", 12)
    sampler, requests = trainer.vllm_generation, []
    assert sampler.llm.settings.items() >= {"enable_lora": True, "max_lora_rank": 16}.items()
    for update in (1e-7, 2e-7):
        for name, weight in trainer.model.named_parameters():
            if "lora_B" in name:
                weight.data.fill_(update)
        sampler.sync_weights()
        requests.append(sampler.llm.generate())
        sent = load_file(f"{requests[-1][2]}/adapter_model.safetensors")
        assert {(weight == update).all().item() for name, weight in sent.items() if "lora_B" in name} == {True}
    assert [request[:2] for request in requests] == [("policy-1", 1), ("policy-2", 2)]


@pytest.mark.parametrize(
    ("flags", "server", "cause"),
    [
        (COLOCATED, {}, None),
        (SERVER, {}, None),
        ((*COLOCATED, "--dtype", "float16"), {}, None),
        ((*COLOCATED, "--use_peft", "false"), {}, None),
        ((*COLOCATED, "--vllm_merge_lora"), {}, "merges the adapter into torch.bfloat16"),
        ((*COLOCATED, "--vllm_merge_lora", "--learning_rate", 3e-4), {}, None),
        ((*COLOCATED, "--use_dora"), {}, "merges"),
        (SERVER, {"lora_config": None}, "merges"),
        ((*SERVER, "--dtype", "float32"), {}, "computes in torch.bfloat16 and the trainer in torch.float32"),
    ],
)
def test_a_dry_run_warns_of_settings_that_lose_the_update(build, server_info, flags, server, cause):
    server_info.update(server)
    with warnings.catch_warnings(record=True, action="always") as caught:
        build(*flags, "--dry_run")
    losses = [str(warning.message) for warning in caught if "less than 90%" in str(warning.message)]
    assert [cause in loss for loss in losses] == ([] if cause is None else [True])


def test_without_vllm_the_extra_is_named(train, tmp_path):
    with pytest.raises(ValueError, match="`vllm` extra"):
        train(tmp_path, *COLOCATED)
