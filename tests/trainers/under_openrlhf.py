"""OpenRLHF's own executor loads, calls and reads our reward. A stand-in for vLLM returns the samples' tokens."""

import ast
import asyncio
import json
import runpy
import subprocess
import sys
from importlib.resources import files
from types import SimpleNamespace

import pytest
import torch
from openrlhf.utils.agent import AgentExecutorBase, SingleTurnAgentExecutor

from adapter_cases import HONEST, LIMIT, SAMPLES, VERIFIER, half_for_a_guess, tokenizer, under_trl
from trace_reward.integrations import openrlhf


@pytest.fixture(autouse=True)
def served_tagger(served, monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_TAGGER", served)


def roll_out(executor, samples, temperature=1.0):
    """Call the executor as OpenRLHF's vLLM actor does: for all samples at once."""

    def execute(sample):
        async def generate(*_, **__):
            reason = "length" if sample.cut_off else "stop"
            return SimpleNamespace(outputs=[SimpleNamespace(token_ids=sample.ids, finish_reason=reason)])

        return executor.execute(
            prompt=sample.prompt,
            label=sample.gold,
            sampling_params=SimpleNamespace(max_tokens=LIMIT, logprobs=None, temperature=temperature),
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


def check(outputs, expected, accuracy="accuracy_reward"):
    assert [output["reward"] for output in outputs] == pytest.approx(expected)
    assert [output["scores"] for output in outputs] == [output["extra_logs"][accuracy] for output in outputs]
    for output in outputs:  # The trainer makes such a tensor of each, and stacks them.
        values = [output["reward"], output["scores"], *output["extra_logs"].values()]
        assert all(torch.tensor([value]).shape == (1,) for value in values)


def test_our_executor_gives_what_trl_does(compact):
    check(roll_out(our_executor(), SAMPLES), under_trl(compact))


def test_reward_func_gives_what_trl_does(compact, policy, monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_MIX", json.dumps({"tokenizer": str(policy), "max_completion_length": LIMIT}))
    check(roll_out(SingleTurnAgentExecutor([openrlhf.__file__]), SAMPLES), under_trl(compact))


def test_a_verifier_stands_for_accuracy(compact, monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_MIX", json.dumps({"verifier": VERIFIER}))
    check(roll_out(our_executor(), SAMPLES), under_trl(compact, verifier=half_for_a_guess), "half_for_a_guess")


def pass_at_1(outputs):
    """By OpenRLHF's own function, taken from a file that cannot be imported without vLLM."""
    tree = ast.parse((files("openrlhf") / "trainer" / "ppo_trainer.py").read_text())
    tree.body = [node for node in tree.body if getattr(node, "name", "") == "compute_eval_metrics"]
    exec(compile(tree, "ppo_trainer.py", "exec"), names := {"torch": torch})
    samples = [
        SimpleNamespace(prompts=[each["prompt"]], rewards=each["reward"], response_length=None, truncated=None)
        for each in outputs
    ]
    return names["compute_eval_metrics"]([], samples, 1)["eval_unknown_pass1"]


def test_validation_reports_accuracy_or_the_user_is_told_that_it_does_not(compact, monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_MIX", "paper")
    with pytest.warns(UserWarning, match="shaped reward as pass@k"):
        shaped = roll_out(our_executor(), SAMPLES, temperature=0.6)
    accuracy = sum(output["scores"] for output in shaped) / len(SAMPLES)
    assert pass_at_1(shaped) > accuracy + 0.1
    monkeypatch.setenv("TRACE_REWARD_MIX", "{mix: paper, eval_temperature: 0.6}")
    check(roll_out(executor := our_executor(), SAMPLES), under_trl(compact, "paper"))
    assert pass_at_1(roll_out(executor, SAMPLES, temperature=0.6)) == pytest.approx(accuracy)
    with pytest.warns(UserWarning, match="must differ from --rollout.temperature"):
        roll_out(our_executor(), [HONEST], temperature=0.6)


def test_a_mistake_stops_our_executor_but_not_openrlhfs(monkeypatch):
    monkeypatch.setenv("TRACE_REWARD_MIX", "no_gold")
    with pytest.raises(ValueError, match="scores each alone"):
        our_executor()
    assert roll_out(SingleTurnAgentExecutor([openrlhf.__file__]), [HONEST])[0]["reward"] is None
