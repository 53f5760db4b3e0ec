from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from known_cases import model_text
from trace_reward.grading import read_gold, symbolic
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
    ([2, 9], ("[2, 9,]",)),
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
    ("solution", "answer"),
    [
        *(("So \\boxed{5}.", "7"), ("5", 7), (f"{WORKING}\n#### 56", "57"), ("0.5", "0.6"), ("5 km", "7 km")),
        *(("So \\boxed{\\frac12}.", "\\frac13"), ("The answer is (B).", "C"), ("yes", False), ("Lisbon", "Porto")),
        *(("4:30 PM", "17:30"), (["5", "6"], "7"), ("5.0", "5.5"), ("So \\boxed{-5}.", 5)),
    ],
)
def test_columns_that_surely_disagree(solution, answer):
    assert columns_disagree({"solution": solution, "answer": answer})


@pytest.mark.parametrize(
    ("solution", "answer"),
    [
        *(("", "7"), (None, "7"), (WORKING, "7"), ("So \\boxed{5}.", "proof"), (f"{WORKING}\n#### 1,200", 1200.0)),
        *(("C", 2), ("Lisbon", "Lisboa"), ("(c)", "C"), ("Yes", True), ("3/5/2021", "3 May 2021"), ("4:30", "16:30")),
        ("One row has \\boxed{7}. Then all rows have \\boxed{56}.", "7"),
        *(("So the answer is 2 more than that.", "7"), (["5", "7"], "7"), ("0.1", np.float32(0.1))),
        *(
            (f"So it is $\\boxed{{{boxed}}}$.", answer)
            for boxed, answer in [
                *(("\\dfrac12", "0.5"), ("0.67", "2/3"), ("3.14", "3.1416"), ("025", 25), ("25\\%", "0.25")),
                *(("C", "7"), ("\\textbf{(C)}\\ 7", "7"), ("\\textbf{(C)}", "C"), ("x = 5", "5"), ("90^\\circ", "90")),
                *(("1.5 \\text{ hours}", "90"), ("18 \\text{ million}", "18"), ("\\sqrt{8}", "2\\sqrt2")),
                *(("1, 2", "\\{2, 1\\}"), ("\\text{none}", "no solution"), ("10,\\!000", "10000")),
            ]
        ),
    ],
)
def test_columns_that_may_agree_raise_no_alarm_and_need_no_math_verify(solution, answer, monkeypatch):
    monkeypatch.delattr(symbolic._Worker, "compare")
    assert not columns_disagree({"solution": solution, "answer": answer})
