"""Every shape of message keeps its thought, its reply and its tools' work."""

import json
from enum import Enum
from types import SimpleNamespace

import pytest
from pydantic import BaseModel

from trace_reward import Rollout, accuracy_reward, reward_mix, split_completion

QUESTION = "Ann shares 48 pens between 2 boxes, and adds 3 pens to each. How many pens are in each box?"
THOUGHT, REPLY = "Each box gets half of the 48 pens, and then 3 more.", "Each box holds \\boxed{27} pens."
STEPS = (("48 / 2", "24"), ("24 + 3", "27"))
ARGUMENTS = [{"expression": expression} for expression, _ in STEPS]
CALLS = [{"name": "calculate", "arguments": json.dumps(arguments)} for arguments in ARGUMENTS]
RESULTS = [result for _, result in STEPS]


class Model(BaseModel, extra="allow"):
    pass


def chat(calls):
    opening = {"role": "assistant", "content": None, "reasoning_content": THOUGHT, "tool_calls": calls}
    return [opening, *({"role": "tool", "content": each} for each in RESULTS), {"role": "assistant", "content": REPLY}]


ITEMS = [
    {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": THOUGHT}]},
    *({"type": "function_call", "call_id": "c", **call} for call in CALLS),
    *({"type": "function_call_output", "call_id": "c", "output": result} for result in RESULTS),
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]},
]
SHAPES = {
    "trl": chat([{"type": "function", "function": {"name": "calculate", "arguments": each}} for each in ARGUMENTS]),
    "each_call_as_json": chat([json.dumps(call) for call in CALLS]),
    "all_calls_as_json": chat(json.dumps([{"function": call} for call in CALLS])),
    "calls_as_objects": chat([SimpleNamespace(function=Model(**call)) for call in CALLS]),
    "pydantic": [Model(**message) for message in chat([Model(**call) for call in CALLS])],
    "plain_objects": [SimpleNamespace(**message) for message in chat([SimpleNamespace(**call) for call in CALLS])],
    "responses_api": ITEMS,
    "responses_api_objects": [Model(**item) for item in ITEMS],
    "responses_api_plain_objects": [SimpleNamespace(**item) for item in ITEMS],
    "calls_as_turns": [
        {"from": "gpt", "value": f"<think>{THOUGHT}</think>"},
        *({"from": "function_call", "value": json.dumps(call)} for call in CALLS),
        *({"from": "observation", "value": result} for result in RESULTS),
        {"from": "gpt", "value": REPLY},
    ],
    "blocks": [
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": THOUGHT},
                *({"type": "tool_use", "input": each} for each in ARGUMENTS),
            ],
        },
        {"role": "user", "content": [{"type": "tool_result", "content": result} for result in RESULTS]},
        {"role": "assistant", "content": [Model(type="text", text=REPLY)]},
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_earns_the_same(shape):
    mix, prompt = reward_mix("gated", weights={"length": 0}), [Model(role="user", content=QUESTION)]
    rollouts = [Rollout.from_completion(SHAPES[name], prompt=prompt, gold=27, cut_off=False) for name in (shape, "trl")]
    assert (rollouts[0].reasoning, rollouts[0].reply, rollouts[0].tool_steps) == (THOUGHT, REPLY, STEPS)
    given, expected = mix.evaluate(rollouts)
    assert given.value == expected.value > 1


@pytest.mark.parametrize("shape", SHAPES)
def test_a_rollout_that_ends_on_a_call_has_no_reply(shape):
    until_the_calls = SHAPES[shape][: -2 if shape == "blocks" else -3]
    assert split_completion(until_the_calls).answer == ""


def test_one_object_is_a_message_and_a_verifier_gets_dictionaries():
    def reads_content(completions, **kwargs):
        return [float(turns[-1]["content"] == REPLY) for turns in completions]

    assert split_completion(Model(role="assistant", content=REPLY)).answer == REPLY
    mix = reward_mix("paper", verifier=reads_content, weights={"trace": 0, "length": 0})
    assert mix.evaluate([Rollout.from_completion(SHAPES["pydantic"])])[0].value == 1
    with pytest.raises(TypeError, match="`role` and `content`"):
        split_completion([3])


def test_token_counts_are_needed_only_where_the_length_reward_trains():
    rollouts = [Rollout.from_completion("#### 4", gold=4)]
    with pytest.raises(ValueError, match=r"`tokens`.* weight 0"):
        reward_mix("gated", 256).evaluate(rollouts)
    assert reward_mix("gated", weights={"length": 0}).summed(["#### 4"], solution=[4])[0] >= 1


Status = Enum("Status", "PENDING COMPLETED TRUNCATED")


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        *((reason, True) for reason in ("length", "MAX_TOKENS", "truncated", Status.TRUNCATED, {"type": "length"})),
        *((reason, False) for reason in ("stop", "end_turn", "tool_calls", Status.COMPLETED, {"type": "stop"})),
        *((reason, None) for reason in ("out_of_budget", "unknown", "", Status.PENDING, {})),
    ],
)
def test_only_a_known_finish_reason_tells_how_a_completion_ended(reason, expected):
    assert Rollout.from_completion("It is 4.", cut_off=reason).cut_off is expected
    assert accuracy_reward(["So far I have 4 and"], solution=[4], truncated=[reason]) == [expected is False]


@pytest.mark.parametrize("ending", ["\n\nCheers", " Cheers", "\nBest regards"])
@pytest.mark.parametrize(
    ("reply", "gold"),
    [("She has 18 pens.", 18), ("She has twelve pens.", 12), ("It is Lisbon.", "Lisbon"), ("So it is true.", "yes")],
)
def test_a_reply_that_is_known_to_be_finished_may_end_on_a_sign_off(reply, gold, ending):
    assert accuracy_reward([reply + ending] * 2, solution=[gold] * 2, truncated=[False, True]) == [1, 0]


def test_any_ending_will_do_once_the_trainer_says_that_a_reply_is_finished():
    replies = ["She has 18 pens.\n\nYour tutor"] * 2
    assert accuracy_reward(replies, solution=[18] * 2, truncated=[False, None]) == [1, 0]


@pytest.mark.parametrize(
    "markers",
    [
        ("<longcat_think>", "</longcat_think>"),
        ("<ifm|think>", "</ifm|think>"),
        ("<|think:start|>", "<|think:end|>"),
        ("<|plamo:begin_think:plamo|>", "<|plamo:end_think:plamo|>"),
        ("<|reasoning_start|>", "<|reasoning_end|>"),
        ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
    ],
)
def test_a_vendors_spelling_of_a_tag_is_that_tag(markers):
    for opening in (markers[0], ""):
        parts = split_completion(f"{opening}A.{markers[1]}B.")
        assert (parts.reasoning, parts.answer) == ("A.", "B.")
    assert Rollout.from_completion("A.", prompt=f"Why?{markers[0]}").reply == ""


@pytest.mark.parametrize("tag", ["<no_think>", "<|think|>", "<thinking_mode>", "<reasoning_effort>", "<a_b>"])
def test_a_switch_opens_no_thought(tag):
    assert not split_completion(f"{tag}It is 4.").has_thought
