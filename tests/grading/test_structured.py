"""A gold is what it looks like: a checker's arguments are none, and a list keeps its order and its repeats."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from known_cases import each_case
from trace_reward import AccuracyReward, accuracy_reward
from trace_reward.grading import read_gold

pytestmark = pytest.mark.filterwarnings("ignore:.*_reward. ")


@each_case("structured")
def test_known_cases(case):
    gold = case["columns"].get("solution")
    expected = None if isinstance(gold, list) and isinstance(gold[0], bool) else case["expected"]
    columns = {name: [cell] for name, cell in case["columns"].items()}
    assert accuracy_reward([case["completion"]], **columns) == [expected]


@pytest.mark.parametrize(
    "cell",
    [
        '{"input": "2 5", "output": "7"}',
        '[{"stdin": "2", "expected": "4"}]',
        "{'type': 'no_comma'}",
        '{"fn_name": "twice", "cases": [[2, 4]]}',
        {"ground_truth": {"target": 24, "numbers": [3, 8, 1]}},
        "def check(candidate):\n    assert candidate(2) == 4",
        "from solution import twice\n\nassert twice(2) == 4",
        ["import math", "assert root(4) == 2"],
        "assertEquals(4, twice(2));",
        ["yes", "no", "yes"],
        np.array([[True], [False]]),
    ],
    ids=str,
)
def test_what_needs_a_verifier_is_no_gold(cell):
    assert read_gold(cell) is None


@pytest.mark.parametrize(
    "cell",
    [
        '{"name": "Ann Lee", "age": 3}',
        '{"path": [1, 2]}',
        "assert",
        "def f(x): return 4\nSo it is \\boxed{4}.",
        "{1, 2}",
    ],
)
def test_an_answer_that_only_resembles_one_is_a_gold(cell):
    assert read_gold(cell) is not None


def test_knights_and_knaves_are_not_graded_by_their_booleans():
    truth = {"solution_text_format": "(1) Ann is a knight\n(2) Bo is a knave", "statements": "(('lying', 1),)"}
    columns = {"solution": [[True, False]] * 2, "reward_model": [{"ground_truth": truth, "style": "rule"}] * 2}
    replies = [f"<answer>{truth['solution_text_format']}</answer>", "<answer>True, False</answer>"]
    with pytest.warns(UserWarning, match="booleans, write a verifier"):
        assert AccuracyReward()(replies, **columns) == [None, None]


NUMBERS = st.lists(st.integers(-3, 3) | st.integers(100, 102), min_size=2, max_size=5)
FORMS = st.sampled_from(["\\boxed{%s}", "<answer>[%s]</answer>", "The answer is (%s).", "#### %s"])


@given(NUMBERS, st.data(), FORMS)
def test_only_the_same_numbers_in_the_same_order_are_right(gold, data, form):
    other = data.draw(st.permutations(gold) | st.just(list(dict.fromkeys(gold))) | NUMBERS)
    replies = [form % ", ".join(map(str, numbers)) for numbers in (gold, other)]
    for cell in (gold, np.array(gold), read_gold(gold).text):
        assert accuracy_reward(replies, solution=[cell] * 2) == [1, other == gold]


@pytest.mark.parametrize(
    ("answer", "gold", "expected"),
    [
        ("4 0\n0 7", [[4, 0], [0, 7]], 1),
        ("\\begin{pmatrix}4 & 0\\\\0 & 7\\end{pmatrix}", [[4, 0], [0, 7]], 1),
        ("[[4, 0, 0], [7]]", [[4, 0], [0, 7]], 0),
        ("x = \\frac{1}{2}, y = 8", [0.5, 8], 1),
        ("\\sqrt{9}, 8", [3, 8], 1),
        ("8, \\sqrt{9}", [3, 8], 0),
        ("\\sqrt{3}, 8", [3, 8], 0),
        ("3 or 8", [3, 8], 0),
        ("(3, 8)", "[3, 8]", 0),
    ],
)
def test_a_list_may_be_written_in_other_ways(answer, gold, expected):
    assert accuracy_reward([f"\\boxed{{{answer}}}"], solution=[gold]) == [expected]
