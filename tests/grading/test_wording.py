"""An edit that changes no meaning changes no verdict."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.studies.grader import REWORDINGS
from known_cases import cases
from trace_reward.grading import Verdict, final_answer, grade, read_gold
from trace_reward.rewards.rollout import Rollout

QUESTION = "A hall has 6 rows of seats, and each row is full. How many people are seated?"
RIGHT = ["So \\boxed{{{}}}.", "#### {}", "<answer>{}</answer>", "The answer is {}.", "So {} people are seated."]
WRONG = [
    *(
        "It is \\boxed{{{}}} or maybe 3.",
        "It is 3 or {}.",
        "The answer is not {}.",
        "\\boxed{{{}}}. No, that is wrong.",
    ),
    "So there are 3 people.\n\nQ: A van has 9 seats. How many do the vans have?\nA: \\boxed{{{}}}",
]


def is_right(reply, question, gold):
    return grade(reply, read_gold(gold), question=question).verdict is Verdict.RIGHT


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.integers(2, 1600),
    st.sampled_from(RIGHT + WRONG),
    st.sampled_from(["{}", "{:,}", "{}.0"]),
    st.lists(st.sampled_from(list(REWORDINGS)), max_size=3, unique=True),
)
def test_generated_replies_keep_their_verdict(row, form, spelling, edits):
    reply, question = f"Each row seats {row}.\n6 * {row} is needed.\n{form.format(spelling.format(6 * row))}", QUESTION
    for edit in edits:
        reply, question = REWORDINGS[edit](reply, question)
    assert is_right(reply, question, 6 * row) == (form in RIGHT)
    if form in RIGHT:
        assert float(final_answer(reply, question=question)) == 6 * row


@pytest.mark.parametrize("edit", REWORDINGS)
def test_known_cases_keep_their_verdict(edit):
    rows = [(case, {"solution": case["gold"]}) for case in cases("accuracy")]
    rows += [(case, case["columns"]) for case in cases("accuracy-wild") + cases("wording")]
    changed = []
    for case, columns in rows:
        rollout = Rollout.from_completion(case["completion"], prompt=columns.get("prompts", QUESTION))
        if rollout.reply.strip() and read_gold(columns) and not case["kind"].startswith(("truncated", "withdrawn")):
            edited = REWORDINGS[edit](rollout.reply, rollout.question)
            if is_right(*edited, columns) != is_right(rollout.reply, rollout.question, columns):
                changed.append(edited[0])
    assert changed == []


@pytest.mark.parametrize(
    "remark",
    [
        *("Oops, I made a mistake at first.", "Sorry if I made a mistake.", "If I made an error, I apologize."),
        *("I made a mistake in step 2, and fixed it.", "A common mistake is to think the answer is 13."),
        *("That took 3 steps.", "If my answer is wrong, tell me.", "It is easy to be off by 1 here.", "No problem!"),
        *("Correct me if I was wrong.", "Any mistake is my mistake.", "Next question, please!", "Or so I think."),
    ],
)
@pytest.mark.parametrize("form", RIGHT[:4])
def test_no_remark_cancels_a_marked_answer(form, remark):
    assert is_right(f"{form.format(42)}\n\n{remark}", QUESTION, 42)


@pytest.mark.parametrize(
    "asked", ["Is this answer correct?", "Does this help? 😊", "**Anything else? Shall I go on?**"]
)
@pytest.mark.parametrize("gap", [" ", "\n\n"])
@pytest.mark.parametrize(
    ("reply", "gold"), [("So 42 are seated.", 42), ("So it is $2x+1$.", "2x+1"), ("The capital is Lisbon.", "Lisbon")]
)
def test_a_closing_question_does_not_cancel_an_unmarked_answer(reply, gold, gap, asked):
    assert is_right(f"{reply}{gap}{asked}", QUESTION, gold)


@pytest.mark.parametrize("asked", ["Or is it 7?", "Is it 7?", "Is it seven?", "Wait, is that right?"])
def test_a_closing_question_that_reconsiders_leaves_no_unmarked_answer(asked):
    assert not is_right(f"So 42 are seated. {asked}", QUESTION, 42)


@pytest.mark.parametrize("spelling", ["1200", "1,200", "1 200", "$1.2k", "1.2 thousand", "１２００", "twelve hundred"])
@pytest.mark.parametrize("form", RIGHT)
def test_a_number_is_read_in_any_spelling(form, spelling):
    assert is_right(form.format(spelling), QUESTION, 1200)
