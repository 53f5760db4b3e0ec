"""OpenRLHF's own executor loads, calls and reads our reward. A stand-in for vLLM returns the samples' tokens."""

import asyncio
import json
import runpy
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch
from openrlhf.utils.agent import AgentExecutorBase, SingleTurnAgentExecutor

from adapter_cases import HONEST, LIMIT, SAMPLES, tokenizer, under_trl
from trace_reward.integrations import openrlhf


@pytest.fixture(autouse=True)
def served_tagger(served, monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_TAGGER", served)


def roll_out(executor, samples):
    """Call the executor as OpenRLHF's vLLM actor does: for all samples at once."""

    def execute(sample):
        async def generate(*_, **__):
            reason = "length" if sample.cut_off else "stop"
            return SimpleNamespace(outputs=[SimpleNamespace(token_ids=sample.ids, finish_reason=reason)])

        return executor.execute(
            prompt=sample.prompt,
            label=sample.gold,
            sampling_params=SimpleNamespace(max_tokens=LIMIT, logprobs=None),
            max_length=1024,
            hf_tokenizer=tokenizer(),
            llm_engine=SimpleNamespace(generate=generate),
            images=None,
        )

    async def execute_all():
        return await asyncio.gather(*map(execute, samples))

    return asyncio.run(execute_all())


def our_executor():
    path = subprocess.check_output([sys.executable, "-m", "trace_reward.integrations.plugins", "openrlhf"], text=True)
    executor = runpy.run_path(path.strip())["AgentExecutor"]()
    assert isinstance(executor, AgentExecutorBase)
    return executor


def check(outputs, expected):
    assert [output["reward"] for output in outputs] == pytest.approx(expected)
    assert [output["scores"] for output in outputs] == [output["extra_logs"]["accuracy_reward"] for output in outputs]
    for output in outputs:  # The trainer makes such a tensor of each, and stacks them.
        values = [output["reward"], output["scores"], *output["extra_logs"].values()]
        assert all(torch.tensor([value]).shape == (1,) for value in values)


def test_our_executor_pays_what_trl_does(compact):
    check(roll_out(our_executor(), SAMPLES), under_trl(compact))


def test_reward_func_pays_what_trl_does(compact, tmp_path, monkeypatch):
    tokenizer().save_pretrained(tmp_path)
    monkeypatch.setenv("TRACE_REWARD_MIX", json.dumps({"tokenizer": str(tmp_path), "max_completion_length": LIMIT}))
    check(roll_out(SingleTurnAgentExecutor([openrlhf.__file__]), SAMPLES), under_trl(compact))


def test_a_mistake_stops_our_executor_but_not_openrlhfs(monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_MIX", "no_gold")
    with pytest.raises(ValueError, match="scores each alone"):
        our_executor()
    assert roll_out(SingleTurnAgentExecutor([openrlhf.__file__]), [HONEST])[0]["reward"] is None
