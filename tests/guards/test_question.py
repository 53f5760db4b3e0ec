"""Nothing outside the question moves a guard, and where the question cannot be found, the reward says so."""

import math
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from known_cases import cases
from trace_reward import GuardedTraceReward, TraceScorer
from trace_reward.rewards.rollout import Rollout


class AllClaims:
    def tag(self, sentences):
        return np.eye(8, dtype=np.float32)[[0] * len(sentences)]


SCORER = TraceScorer(AllClaims())
BOXES = "A shop has 9 boxes of 16 tins. It sells 37 tins today, and keeps the rest. How many tins are left?"
COMPLETIONS = [
    f"<think>{thought}</think>\\boxed{{107}}"
    for thought in (
        "The boxes hold 9 * 16 = 144 tins. That leaves 144 - 37 = 107 tins.",
        "The shop has 9 boxes. So the 16 tins matter. It sells 37 tins. So 107 tins are left.",
        "The shop has tins, as Python says in 2024. So 12 + 31 = 43. Then 43 + 2 = 45, so 107 tins are left.",
    )
]
INSTRUCTIONS = [
    "Give your method.",
    "Provide the algorithm that you used.",
    "Write a Python program to solve it.",
    "Output: one number.",
    "Keep $\\pi$ and fractions such as $\\frac{1}{3}$ exact, and box the result.",
    "Use at most 200 words and 4 steps.",
    "For example, if the answer is 42, write \\boxed{42}.",
    "Write 1000 as $10^3$.",
    "You are a careful shop assistant.",
]
PLACES = {
    "before": lambda text: f"{text} {BOXES}",
    "after": lambda text: f"{BOXES} {text}",
    "paragraph before": lambda text: f"{text}\n\n{BOXES}",
    "paragraph after": lambda text: f"{BOXES}\n\n{text}",
    "system turn": lambda text: [{"from": "system", "value": text}, {"from": "human", "value": BOXES}],
    "rendered": lambda text: f"<start_of_turn>user\n{text}\n\n{BOXES}<end_of_turn>\n<start_of_turn>model\n",
}
CONTEXT = "".join(f"In year {year} the shop bought {year % 50 + 2} more tins. " for year in range(1000, 1600))


def filled(template, question):
    if isinstance(template, str):
        return template.replace("{q}", question)
    return [{key: filled(value, question) for key, value in turn.items()} for turn in template]


def guarded(prompt, question=None, completions=COMPLETIONS):
    """The values with their terms. A warning is an error."""
    rollouts = [Rollout.from_completion(each, prompt=prompt, question=question) for each in completions]
    with warnings.catch_warnings(action="error"):
        return [(result.value, result.terms) for result in GuardedTraceReward(SCORER).evaluate(rollouts)]


@pytest.mark.parametrize("case", cases("templates"), ids=lambda case: case["kind"])
def test_known_templates_give_the_bare_questions_values(case):
    prompt, bare = filled(case["prompt"], BOXES), guarded(BOXES)
    assert guarded(prompt) == guarded(prompt, question=BOXES) == bare
    assert bare[0][0] > 3 * max(bare[1][0], bare[2][0])


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("instruction", INSTRUCTIONS)
def test_an_instruction_changes_no_guarded_value(instruction, place):
    assert guarded(PLACES[place](instruction)) == guarded(BOXES)


@given(st.text())
def test_beside_a_question_column_no_prompt_changes_a_value(text):
    assert guarded(f"{text} {BOXES}", question=BOXES) == guarded(BOXES)


@pytest.mark.parametrize(
    "prompt",
    [
        f"{BOXES}\n\n{CONTEXT}",
        f"{CONTEXT}\n\n{BOXES}",
        f"{CONTEXT} {BOXES} {CONTEXT}",
        f"{BOXES} {CONTEXT[:5000]}",
        f"Al has 4 figs and 7 pears. How many fruits has he?\n\n{BOXES}",
        f"Think step by step. A crate weighs as much as 5 tins.\n\n{BOXES}",
    ],
    ids=["first", "last", "in the middle", "one paragraph", "two problems", "a given among instructions"],
)
def test_a_question_that_is_not_found_for_sure_skips_its_guards_and_warns_once(prompt):
    reward, logged = GuardedTraceReward(SCORER, "g"), {}
    with pytest.warns(UserWarning, match="`question` column") as caught:
        values = reward(COMPLETIONS, prompts=[prompt] * 3, log_metric=logged.__setitem__)
    assert len(caught) == 1 and logged["g/question_unseen"] == 1
    assert values[0] == guarded(BOXES)[0][0]
    assert guarded(prompt, question=BOXES) == guarded(BOXES)


def test_a_question_is_found_before_a_long_text_on_another_subject():
    assert guarded(f"{BOXES}\n\n{'The river ran 12 miles north. ' * 900}") == guarded(BOXES)


def test_a_problem_may_have_several_paragraphs():
    assert guarded(BOXES.replace(". ", ".\n\n")) == guarded(BOXES)


@pytest.mark.parametrize("question", ["<image>", "<image>\nHow many tins are left?"])
def test_an_image_in_the_question_column_is_logged_as_unseen(question):
    [(value, terms)] = guarded("Look.", question, COMPLETIONS[:1])
    assert terms["question_unseen"] == 1 and value == terms["plain"]


@pytest.mark.parametrize("space", "\xa0\u2009\u202f\u2028\u2029\x85\u3000")
def test_any_space_is_a_space(space):
    spaced = [each.replace(" tins", f"{space}tins") for each in COMPLETIONS]
    assert guarded(BOXES.replace(" ", space)) == guarded(BOXES, completions=spaced) == guarded(BOXES)


PIECES = [
    "3",
    "16 ",
    "1/2",
    "%",
    "How many",
    "?",
    ". ",
    " = ",
    " * ",
    "\n\n",
    "Q:",
    "add ",
    "twice",
    "tins",
    "<|user|>",
]
ODD = "\xa0\x85\x1c\u2028\u200b\ud800²½٣ſİK①𝟗\0"
any_text = st.lists(st.sampled_from([*PIECES, *ODD]) | st.characters(), max_size=20).map("".join)


@settings(max_examples=300)
@given(any_text, any_text, any_text, st.integers(0, len(BOXES)), st.booleans())
def test_no_unicode_raises_or_changes_the_logged_keys(extra, thought, reply, place, in_column):
    def call(completion, **columns):
        logged, reward = {}, GuardedTraceReward(SCORER)
        with warnings.catch_warnings(action="ignore"):
            [value] = reward([completion], log_metric=logged.__setitem__, log_extra=logged.__setitem__, **columns)
        # A share of no sentences is NaN, which the trainer leaves out of its mean.
        finite = [each for key, each in logged.items() if not key.endswith("/unlabelled")]
        assert 0 <= value <= 1 and all(isinstance(each, list) or math.isfinite(each) for each in finite)
        return logged.keys()

    question = BOXES[:place] + extra + BOXES[place:]
    columns = {"prompts": [extra], "question": [question]} if in_column else {"prompts": [question]}
    assert call(f"<think>{thought}</think>{reply}", **columns) == call(COMPLETIONS[0], prompts=[BOXES])


@pytest.mark.parametrize(
    "prompt",
    [
        f"Input: Al has 4 figs and 7 pears. How many fruits?\nOutput: 11\n\nInput: {BOXES}\nOutput:",
        f"{BOXES}\n\nThere is a calculator. For instance, to find 7 times 6, call calc(7 * 6), which returns 42.",
        [{"role": "user", "content": BOXES}, {"role": "user", "content": "Attempt 1 of 3 failed. Can you find it?"}],
    ],
    ids=["labelled examples", "an example after", "a retry"],
)
def test_examples_and_feedback_give_no_numbers(prompt):
    assert guarded(prompt) == guarded(BOXES)
