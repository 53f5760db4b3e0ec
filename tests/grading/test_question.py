"""What the question tells the grader: its givens, its options, and whether it asks for yes or no."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from known_cases import model_text
from trace_reward.grading import Verdict, final_answer, grade, read_gold


def is_right(reply, gold, question, choices=None, **settings):
    return grade(reply, read_gold(gold, choices), question=question, **settings).verdict is Verdict.RIGHT


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Mo packs 9 * 4 = 36 tins into his 4 crates.", 36),
        ("Mo has 36 tins, shared among 4 crates of 9.", 36),
        ("**Answer:** With 4 crates, Mo has 36 tins.", 36),
        ("Mo pays for 9 * 4 = 36 tins with 9 coins.", 36),
        ("Mo sold 4 crates for $36.", 36),
        ("Of 36 tins, the number left is 4.", 4),
        ("The answer is 4 crates of 36 tins.", 4),
        ("Of 36 tins he keeps 36 / 9 = 4.", 4),
        ("Mo has 4 crates.", 4),
    ],
)
def test_a_number_of_the_question_is_the_answer_only_if_it_is_stated_as_one(reply, answer):
    question = "Mo has four crates of 9 tins. How many tins is that?"
    assert [gold for gold in (4, 9, 36) if is_right(reply, gold, question)] == [answer]
    assert final_answer(reply, question=question) == str(answer)


LAYOUTS = [
    "\n(A) {}\n(B) {}\n(C) {}",
    "\nA. {}\nB. {}\nC. {}\n\nGive 1 letter.",
    "\n\nOptions:\n- **A)** {}\n- **B)** {}\n- **C)** {}\nAnswer:",
    " A: {}, B: {}, C: {}. Think step by step.",
    " a ) {} , b ) {} , c ) {}",
    "\n$\\textbf{{(A)}}\\ {} \\qquad\\textbf{{(B) }}{}\\qquad \\mathrm{{(C) \\ }} {}$",
]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("texts", [("9", "1,200", "-9"), ("cod", "the blue whale", "eel"), ("x+1", "\\frac12", "2x")])
def test_an_option_is_given_by_its_letter_or_its_text(layout, texts):
    question = "Q: Which?\n(A) 5\n(B) 6\nA: (B)\n\nQ: Which is it?" + layout.format(*texts)
    names = [*"ABC", *texts]
    for place, gold in enumerate(names):
        assert [name for name in names if is_right(f"So \\boxed{{{name}}}.", gold, question)] == names[place % 3 :: 3]


@pytest.mark.parametrize(
    ("reply", "gold"),
    [
        *(("\\boxed{(A) 27}", "B"), ("The answer is (A).\n\\boxed{27}", "B"), ("\\boxed{27} or \\boxed{9}", "B")),
        *(("One side has 27.", "B"), ("Answer: B or C", "27"), ("The answer is not B.", "27"), ("\\boxed{A, B}", "27")),
        *(("\\boxed{5}", "C"), ("\\boxed{C}", "5"), ("\\boxed{B} or \\boxed{9}", "27")),
        ("\\boxed{(A) 27}", "27"),
    ],
)
def test_an_option_must_be_named_alone_and_for_sure(reply, gold):
    assert not is_right(reply, gold, "How far?\n(A) 9\n(B) 27\n(C) 5 m\n(D) 5 km")


def test_a_letter_inside_the_right_text_is_no_option():
    question = "Which make antibodies?\n(A) T cells\n(B) Neurons\n(C) B cells"
    assert [is_right(f"Answer: {said}", "B cells", question) for said in ("B cells", "C", "B")] == [True, True, False]


def test_strict_grading_takes_only_a_marked_letter():
    assert [is_right("So it is (B).", 27, "How far? (A) 9 (B) 27", strict=flag) for flag in (False, True)] == [1, 0]


def test_a_letter_beside_choices_stands_for_its_choice():
    assert [is_right(f"\\boxed{{{said}}}", "B", "", ["9", "27"]) for said in ("B", "27", "9")] == [True, True, False]
    assert [is_right(f"\\boxed{{{said}}}", 0, "", ["B", "O"]) for said in "AB"] == [True, False]


@pytest.mark.parametrize(
    ("statement", "answer"),
    [
        *(("No such map exists", "no"), ("There is no such map", "no"), ("Such a map does not exist", "no")),
        *(("No continuous map exists", "no"), ("It is impossible", "no"), ("It is not possible", "no")),
        *(("Such a map exists", "yes"), ("It is possible", "yes"), ("There exists a map that is not linear", "yes")),
        *(("Such a map may exist", None), ("It exists or it does not exist", None), ("No one knows", None)),
    ],
)
@pytest.mark.parametrize("form", ["\\boxed{{\\text{{{}}}}}", "**Answer:** {}.", "The image is closed. {}."])
def test_a_question_of_existence_is_answered_in_its_own_words(form, statement, answer):
    def paid(question):
        return next((gold for gold in ("yes", "no") if is_right(form.format(statement), gold, question)), None)

    assert paid("Does there exist a continuous map from X onto Y?") == paid("Is it possible to map X onto Y?") == answer
    if "no such" not in statement.lower():
        assert paid("Is the map unique?") is paid("Is there no such map?") is paid("How many maps are there?") is None


@given(model_text, model_text, st.sampled_from(["A", "72", "yes"]))
def test_any_options_get_a_verdict(first, second, gold):
    assert isinstance(grade("Answer: B", read_gold(gold), question=f"(A) {first} (B) {second}").verdict, Verdict)
    assert isinstance(grade("\\boxed{72}", read_gold(gold), question=f"(A) {first} (B) {second}").verdict, Verdict)


@pytest.mark.parametrize("text", ["B", "(b)", "B and C"])
def test_an_options_text_that_looks_like_a_letter_is_no_other_option(text):
    replies = ("Answer: F", "Answer: B", "Answer: B and C")
    assert [grade(reply, read_gold(f"(F) {text}")).verdict is Verdict.RIGHT for reply in replies] == [
        True,
        False,
        False,
    ]
