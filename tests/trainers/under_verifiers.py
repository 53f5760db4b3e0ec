"""The example's taskset in verifiers' own loader, traces and `Task.score`: `make test-verifiers`."""

import asyncio
import json
from pathlib import Path

import pytest
import verifiers.v1 as vf
from verifiers.v1.graph import prepare_turn
from verifiers.v1.trace import AgentInfo, ModelCall, TraceTask
from verifiers.v1.types import AssistantMessage, Response, ToolCall, ToolMessage, Usage, UserMessage
from verifiers.v1.utils.loaders import taskset_class

from trace_reward import Rollout, reward_mix

THOUGHT = "Ann has 4 boxes of 6 pens, so she has 4 * 6 = 24 pens. She gives 3 away. So 24 - 3 = 21 pens are left."
RIGHT = AssistantMessage(reasoning_content=THOUGHT, content="The answer is \\boxed{21}.")
CALLS = [ToolCall(id=text, name="calculate", arguments=json.dumps({"sum": text})) for text in ("4 * 6", "24 - 3")]
WITH_TOOLS = [
    AssistantMessage(reasoning_content="I multiply the boxes by the pens, and take 3 pens away.", tool_calls=CALLS),
    *(ToolMessage(tool_call_id=call.id, content=result) for call, result in zip(CALLS, ("24", "21"), strict=True)),
    AssistantMessage(content="The answer is \\boxed{21}."),
]


@pytest.fixture
def task(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    return next(iter(taskset_class("verifiers-taskset")(vf.TasksetConfig())))


def scored(task, turns, finish_reason="stop"):
    """Record the turns as verifiers does during a rollout, with 100 tokens for each of the model's, and score them."""
    trace = vf.Trace(task=TraceTask(type="PensTask", data=task.data), agent=AgentInfo(config=vf.AgentConfig()))
    history, facts = [UserMessage(content=task.data.prompt)], {"finish_reason": finish_reason, "model": "policy"}
    for turn in turns:
        if turn.role == "assistant":
            node = prepare_turn(trace, history).commit(Response(id="", created=0, message=turn, **facts))
            trace.calls.append(ModelCall(node=node, usage=Usage(prompt_tokens=20, completion_tokens=100), **facts))
        history = [*history, turn]
    asyncio.run(task.score(trace))
    return trace


def test_a_rollout_earns_what_it_would_under_trl(task, compact):
    wrong, guess = (AssistantMessage(reasoning_content=THOUGHT, content=text) for text in ("It is 22.", "It is 21."))
    traces = [scored(task, [RIGHT]), scored(task, [wrong]), scored(task, [guess], "length")]
    expected = reward_mix("gated", 512, scorer=compact).summed(
        [[message.model_dump()] for message in (RIGHT, wrong, guess)],
        prompts=[task.data.prompt] * 3,
        solution=[21] * 3,
        completion_ids=[[7] * 100] * 3,
        truncated=[False, False, True],
    )
    assert [trace.reward for trace in traces] == pytest.approx(expected)
    assert expected[0] > 1.5 and expected[1:] == pytest.approx([0.1, 0.1])
    assert [trace.metrics["accuracy_reward"] for trace in traces] == [1, 0, 0]
    factor = "gated_guarded_trace_reward/guarded_trace_reward/arithmetic_factor"
    assert [trace.metrics.get(factor) for trace in traces] == [1, None, None]


def test_tool_calls_count_as_work_live_and_saved(task):
    trace = scored(task, WITH_TOOLS)
    assert trace.metrics["gated_guarded_trace_reward/guarded_trace_reward/derivation_factor"] == 1
    saved = json.loads(json.dumps(trace.to_record()))
    messages = [node["message"] for node in saved["nodes"][1:]]
    assert Rollout.from_completion(messages).tool_steps == (("4 * 6", "24"), ("24 - 3", "21"))
