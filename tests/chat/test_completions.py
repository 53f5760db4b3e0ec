import pytest
from hypothesis import given

from known_cases import HOSTILE_UNITS, cases, model_text
from trace_reward import split_completion
from trace_reward.chat.completions import REASONING_TAGS, opens_thought, tag_names
from trace_reward.chat.delimiters import END_TOKENS, as_pair

ANALYSIS = "<|channel|>analysis<|message|>"
FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"
CALL = '<|end|><|start|>assistant<|channel|>commentary to=functions.f <|constrain|>json<|message|>{"x": 7}<|call|>'
HEADERS = ["assistantanalysis", ANALYSIS, "<|message|>", "<|content_", "<|message_a|><|content_a", "<a:"]
RESULT = "<|start|>functions.f to=assistant<|channel|>commentary<|message|>56"


@pytest.mark.parametrize("case", cases("reasoning") + cases("reasoning-wild"), ids=lambda case: case["kind"])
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
        ("<think>a <think>b</think> c</think>d", "a b c", "d"),
        ("<think>a [THINK]b[/THINK] c</think>d", "a b c", "d"),
        ([{"role": "MODEL", "content": "<think>a</think>b"}], "a", "b"),
        ([{"content": "b", "thinking": [{"type": "text", "text": "a"}]}], "a", "b"),
        ([{"content": [{"type": "thinking", "thinking": [{"type": "thinking", "thinking": ["a"]}]}, "b"]}], "a", "b"),
        ([{"content": [{"type": "text", "text": "b"}, {"type": "tool_result", "text": "7"}]}], "b", "b"),
        # gpt-oss
        (f"{ANALYSIS}a", "a", ""),
        (f"a{FINAL}b<|return|>", "a", "b"),
        (f"<|start|>assistant{ANALYSIS}a{FINAL}b", "a", "b"),
        ("<|channel|>final<|message|>b<|return|>", "b", "b"),
        (f"{ANALYSIS}a{CALL}{RESULT}", "a", ""),
        (f"{ANALYSIS}a{CALL}{RESULT}<|end|><|start|>assistant{ANALYSIS}c{FINAL}b", "a\n\nc", "b"),
        ("analysiswe add", "we add", ""),
        ("analysisA.assistantanalysisC.assistantfinalB", "A.\n\nC.", "B"),
        ("analysis We add.assistantfinal B", "We add.", "B"),
        ("analysisA.assistantcommentary to=functions.f json{}functions.f to=assistantcommentary56", "A.", ""),
        ("analysisA.assistantanalysis to=python code7*8python to=assistantanalysis56assistantfinalB", "A.", "B"),
        ("final56", "56", "56"),
        ("analysis shows 4.", "analysis shows 4.", "analysis shows 4."),
        ("finally 4.", "finally 4.", "finally 4."),
        # Muse and Inkling
        (" to=selfAassistant to=userB", "A", "B"),
        (" to=self<|message|>a<|eom|><|start|>assistant to=f.g<|message|>7<|eot|>", "a", ""),
        ("<|content_text|>b<|end_message|><|content_model_end_sampling|>", "b", "b"),
        ("<|content_thinking|>a<|end_message|><|message_tool|>f<|content_text|>7<|end_message|>", "a", ""),
        # Tags under a vendor's name
        ("<mm:think>a</mm:think>b", "a", "b"),
        ("a</acme-2:Reasoning>b <xs:int>", "a", "b <xs:int>"),
        ("<mm:think>a<minimax:tool_call>7</minimax:tool_call>", "a", ""),
        # Tools in a flat string
        ("a<tool_call>{}</tool_call><tool_response>7</tool_response>b", "a\n\nb", "b"),
        ("a<tool_call>{}</tool_call>\nuser\n<tool_response>7</tool_response>\nassistant\nb", "a\n\nb", "b"),
        (
            "<tool_call>{}</tool_call><|im_end|>\n<|im_start|>user\n<tool_response>7</tool_response><|im_end|>\n"
            "<|im_start|>assistant\nb<|im_end|>",
            "b",
            "b",
        ),
        ("<think>a<search>q</search><result>7</result>c</think><result>b</result>", "a\nc", "<result>b</result>"),
        ("<think>I may use <search> here.</think>b", "I may use <search> here.", "b"),
        ("<information></think>7</information>", "", ""),
        ("a<tool_response>The answer is 7.", "a", "a"),
        ("a\n```output\n7\n```\nb", "a\n\nb", "b"),
        ([], "", ""),
        (None, "", ""),
    ],
)
def test_reasoning_and_answer(completion, reasoning, answer):
    parts = split_completion(completion)
    assert (parts.reasoning, parts.answer) == (reasoning, answer)


def test_tags_are_configurable():
    assert split_completion("<plan>a</plan><think>b", reasoning_tags=["<plan>"]).answer == "<think>b"


@pytest.mark.parametrize(
    ("opening", "closing"), [as_pair(tag) for tag in (*REASONING_TAGS, "mm:think", "think:opensource")]
)
def test_each_family_is_read_closed_prefilled_and_unfinished(opening, closing):
    for text, answer in [(f"{opening}a{closing}b", "b"), (f"a{closing}b", "b"), (f"{opening}\na", "")]:
        parts = split_completion(text)
        assert (parts.reasoning, parts.answer, parts.has_thought) == ("a", answer, True)
    assert opens_thought(f"How many? {opening}\n", REASONING_TAGS)
    assert not opens_thought(f"How many? {opening}{closing}", REASONING_TAGS)


@pytest.mark.parametrize("token", END_TOKENS)
def test_nothing_counts_after_an_end_token(token):
    parts = split_completion(f"<think>a</think>b{token}<pad><think>c</think>d")
    assert (parts.reasoning, parts.answer) == ("a", "b")


@pytest.mark.parametrize(
    ("tags", "text"),
    [
        (["[THINK]"], "[THINK]a[/THINK]b"),
        ("[PLAN]", "[PLAN]a[/PLAN]b"),
        (("[PLAN]", "[/PLAN]"), "[PLAN]a[/PLAN]b"),
        (["<plan>", "</plan>"], "<plan>a</plan>b"),
        (["<|begin_of_plan|>"], "<|begin_of_plan|>a<|end_of_plan|>b"),
        (["<plan_start>", "<plan_end>"], "<plan_start>a<plan_end>b"),
        ([("Thought:", "Reply:")], "Thought: a\nReply: b"),
        ([["~~~", "~~~"], "think"], "~~~a~~~b"),
        ([("<<", "<<END")], "<<a<<ENDb"),
    ],
)
def test_any_pair_of_markers_can_be_configured(tags, text):
    parts = split_completion(text, reasoning_tags=tags)
    assert (parts.reasoning, parts.answer) == ("a", "b")
    assert tag_names(tag_names(tags)) == tag_names(tags)


@pytest.mark.parametrize("tags", [[], [""], ["<|plan|>"], ["###"], [("a",)], [("a", "")], [("a", "b", "c")], [7]])
def test_markers_that_cannot_work_are_refused(tags):
    with pytest.raises(ValueError, match="reasoning_tags"):
        tag_names(tags)


@pytest.mark.parametrize("unit", [*HOSTILE_UNITS, "<search>", "</code> <result>", *HEADERS])
def test_hostile_text_is_split(unit):
    text = unit * (200_000 // len(unit))
    assert len(split_completion(text).reasoning) <= len(text)


def test_sharegpt_turns_are_read_as_role_and_content():
    turns = [{"from": "human", "value": "Is it 3?"}, {"from": "GPT", "value": "<think>2 + 2</think>4", "role": None}]
    assert split_completion(turns) == split_completion("<think>2 + 2</think>4")


@pytest.mark.parametrize("completion", [[1, 2, 3], 7])
def test_token_ids_are_refused(completion):
    with pytest.raises(TypeError, match="a list of messages with `role` and `content`"):
        split_completion(completion)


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
