import pytest
from hypothesis import given

from known_cases import each_case, model_text
from trace_reward import split_completion


@each_case("reasoning")
def test_known_reasoning(case):
    assert split_completion(case["completion"]).reasoning == case["expected_reasoning"]


@pytest.mark.parametrize(
    ("completion", "reasoning", "answer"),
    [
        ("Just 24.", "Just 24.", "Just 24."),
        ("<think>a", "a", ""),
        ("<think>a</think>b<think>c</think>d", "a\n\nc", "d"),
        ("<think>\n<think>a</think>b", "a", "b"),
        ("a</think>b</think>", "a", "b"),
        ("<THINK>a</THINK>b", "a", "b"),
        ({"role": "assistant", "content": "", "reasoning_content": "a"}, "a", ""),
        ([{"role": "assistant", "content": "b", "reasoning_content": ""}], "", "b"),
        ([{"role": "assistant", "content": "a"}, {"role": "tool", "content": "7"}], "a", "a"),
        ([], "", ""),
        (None, "", ""),
    ],
)
def test_reasoning_and_answer(completion, reasoning, answer):
    parts = split_completion(completion)
    assert (parts.reasoning, parts.answer) == (reasoning, answer)


def test_tags_are_configurable():
    assert split_completion("<plan>a</plan><think>b", reasoning_tags=["<plan>"]).answer == "<think>b"


def test_token_ids_are_refused():
    with pytest.raises(TypeError, match="string or a list of message"):
        split_completion([1, 2, 3])


@given(model_text)
def test_every_shape_of_one_text_parses_alike(text):
    blocks = [{"role": "assistant", "content": [{"type": "text", "text": text}]}]
    assert (
        split_completion(text) == split_completion([{"role": "assistant", "content": text}]) == split_completion(blocks)
    )


@given(model_text.filter(lambda text: "think>" not in text))
def test_a_thought_comes_back_whole(thought):
    for completion in (f"<think>{thought}</think>7", f"{thought}</think>7"):
        parts = split_completion(completion)
        assert (parts.reasoning, parts.answer) == (thought.strip(), "7")
