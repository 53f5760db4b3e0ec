from itertools import combinations

import pytest
from hypothesis import given

from known_cases import HOSTILE_UNITS, model_text
from trace_reward.grading import AnswerComparison, Verdict, final_answer, grade, read_gold, symbolic

ONE_OF_EACH_TYPE = read_gold(["C", "yes", "4:30 PM", "72", "Lisbon"])


def same_answer(first, second):
    return AnswerComparison().equal(first, second)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("So she pays **$1,200**.", "1200"),
        ("The answer is 56 jars.", "56"),
        ("**Answer:** She has 56 jars.", "56"),
        ("The answer is 7 * 8 = 56.", "56"),
        ("\\boxed{x = 5}", "5"),
        ("\\boxed{\\frac12} or \\boxed{0.5}", "0.5"),
        ("The answer is 56. That answer is correct.", "56"),
        ("The answer is (C) 12 whales.", "C"),
        ("Whales breathe air.\n\n**C**", "C"),
        ("Answer: No, they do not.", "no"),
        ("The answer is 4:30 PM.", "4:30 PM"),
        ("The train leaves at 4:30 PM.", "4:30 PM"),
        ("The answer is **Lisbon**, because it is the capital.", "Lisbon"),
        ("\\boxed{x^2 + 1}", "x^2 + 1"),
        ("The answer is $3\\sqrt{2}$.", "3\\sqrt{2}"),
        ("\\boxed{2, 9}", "2, 9"),
        *((reply, None) for reply in ("", "I cannot tell.", "It is 5 or 6.", "\\boxed{5}\\boxed{6}", "Answer: B or C")),
        *((reply, None) for reply in ("\\boxed{5 \\text{ or } 6}", "Answer: Lisbon or Porto", "The answer is not 5.")),
        ("\\boxed{x=5, x=18}", "x=5, x=18"),
        ("\\boxed{5}. Wait, that is wrong.", None),
    ],
)
def test_final_answer(reply, answer):
    assert final_answer(reply) == answer


def test_a_cut_off_reply_gives_only_a_complete_mark():
    assert [final_answer(reply, cut_off=True) for reply in ("So far 72.", "\\boxed{72} and")] == [None, "72"]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        *(("3/4", "0.75", True), ("4,5", "4.5", True), ("16:30", "4:30 PM", True), ("the Danube", "danube", True)),
        *(("72", "73", False), ("C", "72", False), ("on", "no", False), ("yes", "no", False), ("Lisbon", "x^2", False)),
    ],
)
def test_plain_answers_are_compared_without_math_verify(first, second, same, monkeypatch):
    monkeypatch.delattr(symbolic._Worker, "compare")
    assert same_answer(first, second) == same_answer(second, first) == same


def test_formulas_are_compared_by_value():
    assert same_answer("2^{10}", "1024") and same_answer("\\sqrt{8}", "2\\sqrt{2}") and not same_answer("x+1", "x+2")


@pytest.mark.parametrize(
    "spellings",
    [
        ("y = 37x + 12", "37x - y + 12 = 0", "2y = 24 + 74x"),
        ("xy = 1", "y = \\frac{1}{x}"),
        ("x < 6", "6 > x"),
        ("\\sqrt{2}, 9", "9, \\frac{2}{\\sqrt{2}}"),
    ],
)
def test_a_fingerprint_does_not_tell_equal_formulas_apart(spellings):
    assert all(same_answer(spellings[0], other) for other in spellings[1:])
    assert not same_answer(spellings[0], "y = 38x + 12")


def test_formulas_that_time_out_together_are_not_compared_again(monkeypatch):
    asked = []
    monkeypatch.setattr(symbolic, "_cached_verdict", symbolic._cached_verdict.__wrapped__)
    monkeypatch.setattr(
        symbolic._Worker, "compare", lambda _, gold, answer, budget: False if gold == "1" else asked.append(answer)
    )
    compare, answers = AnswerComparison(), [f"q + {number}" for number in range(10)]
    assert not any(compare.equal(*pair) for pair in combinations(answers, 2))
    assert compare.given_up and len(asked) <= len(answers) / 2


@given(model_text)
def test_any_text_is_read_as_every_type(text):
    assert isinstance(grade(text, ONE_OF_EACH_TYPE, question=text).verdict, Verdict)
    assert (answer := final_answer(text)) is None or answer.strip()


@pytest.mark.parametrize(
    "unit", [*HOSTILE_UNITS, "(A) ", "or ", "not ", "wait, ", "Q: 1\n", "1:1", "1万", "answer: a "]
)
def test_hostile_text_earns_nothing(unit):
    text = unit * (30_000 // len(unit))
    assert grade(f"\\boxed{{7}} {text}<answer>{text[:990]}</answer>", ONE_OF_EACH_TYPE).verdict is not Verdict.RIGHT
