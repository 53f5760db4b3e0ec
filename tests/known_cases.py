import json
from pathlib import Path

import pytest
from hypothesis import strategies as st


def cases(name):
    lines = (Path(__file__).parent / "cases" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def each_case(name):
    return pytest.mark.parametrize("case", cases(name), ids=lambda case: case["kind"])


FRAGMENTS = [
    "<think>", "</think>", "<answer>", "</answer>", "\\boxed{", "}", "{", "$", "$$", "\\[", "\\]", "\\(", "\\)", "```",
    "**", "####", "1. ", "- ", ". ", "! ", "...", "\n", "\r\n", "\n\n", " ", "So", "the answer is ", "72", "3.5", "0",
    "/", ",", "x", "e", "Dr.", "。", "\ud800", "\0", "\x01", "\\", "²", "٣", "%", "\\frac", "=", " or ", "\u2028",
]  # fmt: skip
# What a collapsing policy might emit: markup in any order, and any character at all.
model_text = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=30).map("".join)

HOSTILE_UNITS = [
    *"!.?*$)=-#`~{}\\,1 \n。\0\ud800", "\\boxed{", "\\boxed{1}", "<think>", "</think>", "<answer>", "word ",
    "word", "\\[",
    "\\(", "$$ ", "```\n", "1. ", ". ", "9^", "1,", "#### 1\n", "answer is ", "\\begin{align}", "\\text{", "So. ", "<<",
]  # fmt: skip
