from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from known_cases import model_text
from trace_reward.grading import read_gold
from trace_reward.grading.grader import columns_disagree

WORKING = "Each crate has 8 jars, so $7 \\times 8 = 56$."
GOLDS = [
    (" 1,200 ", ("1,200",)),
    ("\\frac{3}{4}", ("\\frac{3}{4}",)),
    (Fraction(1, 3), ("1/3",)),
    (np.bool_(True), ("True",)),
    (np.float32(0.5), ("0.5",)),
    ("<think>\\boxed{5}? No.</think><answer> 6 </answer>", ("6",)),
    ("<SOLUTION>6</SOLUTION>", ("6",)),
    ("<answer>$\\boxed{6}$</answer>", ("6",)),
    (f"{WORKING}\n#### 56", ("56",)),
    (f"{WORKING}\nA: 56", ("56",)),
    (f"{WORKING} The answer is: 56.", ("56",)),
    (f"{WORKING} The answer is 56 jars in all.", ("56 jars in all",)),
    ("Whales breathe air. The answer is (C).", ("(C)",)),
    ("So $x=\\boxed{2}$ or $x=\\boxed{9}$.", ("2, 9",)),
    ("The roots are $\\boxed{1}$, $\\boxed{2}$, and $\\boxed{9}$.", ("1, 2, 9",)),
    ("The roots are $\\boxed{2}$ and\n\\[\\boxed{9}.\\]", ("2, 9",)),
    ("It is $\\boxed{4}$, that is, $\\boxed{4}$.", ("4",)),
    ("One row has \\boxed{9}. In all there are \\boxed{72}.", ("72",)),
    ("\\boxed{None}", ("None",)),
    ("none", ("none",)),
    ("Na", ("Na",)),
    ("[1, 6]", ("[1, 6]",)),
    ("Olivia is a knight, and Lily is a knave.", ("Olivia is a knight, and Lily is a knave.",)),
    (["Lisbon", "", "Lisboa", None], ("Lisbon", "Lisboa")),
    (np.array(["Lisbon", "Lisboa"]), ("Lisbon", "Lisboa")),
    ("['Lisbon', \"Côte d'Azur\"]", ("Lisbon", "Côte d'Azur")),
    ("['Lisbon' 'Lisboa']", ("Lisbon", "Lisboa")),
    ('["Caf\\u00e9"]', ("Café",)),
    ("['\\\\frac{1}{2}']", ("\\frac{1}{2}",)),
    ('["\\frac{1}{2}"]', ("\\frac{1}{2}",)),
    ("['7.2\\n']", ("7.2",)),
    ('["\\nx = \\\\nu\\r\\n", "\\t5\\\\times 2"]', ("x = \\nu", "5\\times 2")),
    ("['2\\nu \\neq 3\\times\\rho']", ("2\\nu \\neq 3\\times\\rho",)),
    ("['5\\xa0km']", ("5\xa0km",)),
    ('["a \\ud835\\udc65"]', ("a 𝑥",)),
    ("a\ud800", ("a\ufffd",)),
    (str({"style": "rule", "ground_truth": '["48\\n"]'}), ("48",)),
    (10**999, ("1" + "0" * 999,)),
    ([56], ("56",)),
    ([2, 9], ("2, 9",)),
    ({"style": "rule", "ground_truth": "56"}, ("56",)),
    ({"reward_model": {"style": "rule", "ground_truth": {"target": np.array(["a b", "c"])}}}, ("a b", "c")),
    ({"reward_model": '{"style": "rule", "ground_truth": "56"}'}, ("56",)),
    ({"answer": {"value": "Lisbon", "aliases": ["Lisboa"], "type": "entity"}}, ("Lisbon", "Lisboa")),
    ({"answers": {"text": ["Lisbon"], "answer_start": [17]}}, ("Lisbon",)),
    ({"solution": "C", "answer": 2}, ("C",)),
    ({"solution": "5", "answer": "7"}, ("5",)),
    ({"solution": "\\boxed{5}", "answer": "7"}, ("5",)),
    ({"solution": "Leonardo da Vinci", "answer": 2}, ("Leonardo da Vinci",)),
    ({"solution": "So \\boxed{5}.", "answer": "proof"}, ("5",)),
    *(
        ({"solution": solution, "answer": "56"}, ("56",))
        for solution in (
            *(WORKING, "7 * 8 = 56", "Multiply 7 by 8.", "See the figure.", "N/A", "nan", None, float("nan")),
            *("One crate has \\boxed{8} jars; multiply by 7.", "Solution 3", "8. Multiply.", "Omitted"),
        )
    ),
    ({"solution": "It is 56, choice \\boxed{C}.", "answer": "56"}, ("56", "C")),
]


@pytest.mark.parametrize(("cell", "aliases"), GOLDS, ids=range(len(GOLDS)))
def test_golds_are_read_and_read_back(cell, aliases):
    gold = read_gold(cell)
    assert gold.aliases == aliases
    assert read_gold(gold.text) == gold


@pytest.mark.parametrize(
    "cell",
    [
        *("N/A", "n/a", "NaN", " nan ", "NA", "None", "null", "-", "[]", "['']", "<answer></answer>", "\\boxed{}"),
        *([], {}, {"style": "rule", "ground_truth": None}, {"reward_model": {"style": "rule"}}, object(), "7" * 1001),
        *("#DIV/0!", "#N/A", "#NAME?", "#NV", "Err:502", "#####", {"answer": " #REF! "}),
        *(WORKING, "8. Solution. Multiply the number of crates by the jars in each."),
    ],
)
def test_what_is_no_gold(cell):
    assert read_gold(cell) is None


@given(model_text | st.lists(model_text, max_size=3))
def test_any_gold_reads_back_as_itself(cell):
    if (gold := read_gold(cell)) is not None:
        assert read_gold(gold.text) == gold


@pytest.mark.parametrize(
    ("solution", "answer", "disagree"),
    [
        ("So \\boxed{5}.", "7", True),
        ("5", "7", True),
        ("So \\boxed{\\frac12}.", "0.5", False),
        ("So \\boxed{C}.", "7", False),
        (WORKING, "7", False),
        (None, "7", False),
    ],
)
def test_columns_disagree_only_where_both_give_an_answer(solution, answer, disagree):
    assert columns_disagree({"solution": solution, "answer": answer}) == disagree
