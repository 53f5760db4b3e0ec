import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from known_cases import model_text
from trace_reward.guards.parsed_trace import ParsedTrace

FIGS = "Al has 47 figs and eats 19. How many are left?"


def answer_is_derived(question, reasoning, reply):
    return ParsedTrace(question, None, reasoning, reply, cut_off=False).is_derived


@pytest.mark.parametrize(
    ("reasoning", "reply", "expected"),
    [
        ("47 - 19 = 28", "28", True),
        ("He has 47. He eats 19. So 28 are left.", "28", True),
        ("47 - 19 = 28", "\\boxed{47}", False),
        ("47 - 19 = 29", "29", False),
        ("47 + 19 - 19 = 47", "\\boxed{47}", False),
        ("47 - 19 = 28", "", False),
        (f"{FIGS} So 28.", "28", False),
        ("", "28", False),
    ],
)
def test_an_answer_is_derived_from_the_questions_numbers(reasoning, reply, expected):
    assert answer_is_derived(FIGS, reasoning, reply) is expected


@pytest.mark.parametrize(
    "question",
    [
        "",
        "Who wrote Hamlet?",
        "What did Apollo 11 and 12 bring back?",
        "How many were crowned between 1702 and 1837?",
        "How much is 3 times 14?\nA) 17\nB) 42\nC) 11",
        "Name a planet. Use at most 50 words and 3 steps.",
    ],
)
def test_it_stands_aside_where_the_question_asks_for_no_computed_answer(question):
    assert answer_is_derived(question, "3 * 14 = 42", "42") is None


@settings(max_examples=100)
@given(st.integers(13, 999), st.integers(2, 99), st.integers(1001, 9999))
def test_worked_answers_are_derived_and_made_up_ones_are_not(crates, jars, spare):
    question = f"A shop has {crates} crates of {jars} jars and {spare} loose jars. How many jars is that?"
    total = crates * jars + spare
    working = f"{crates} * {jars} = {crates * jars}. Then {crates * jars} + {spare} = {total}."
    assert answer_is_derived(question, working, str(total))
    assert not answer_is_derived(question, f"{total - 1} + 1 = {total}.", str(total))


@settings(max_examples=100)
@given(model_text, model_text, model_text)
def test_only_the_question_decides_whether_it_stands_aside(question, reasoning, reply):
    assert isinstance(answer_is_derived(FIGS, reasoning, reply), bool)
    assert (answer_is_derived(question, reasoning, reply) is None) == (answer_is_derived(question, "", "") is None)


@pytest.mark.parametrize("formula", ["9 ^ " * 30, "47 ^ 12 ^ 12 * " * 2, "1 / 0 - ", "47 / (19 - 19) + ", "0 ^ -"])
def test_no_formula_raises(formula):
    assert answer_is_derived(FIGS, formula + "9 = 2999", "3999") is False
