import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from known_cases import cases, each_case, model_text
from trace_reward import AccuracyReward, Rollout, accuracy_reward

pytestmark = pytest.mark.filterwarnings("ignore:accuracy_reward")


@each_case("accuracy")
def test_known_grades(case):
    chat = [{"role": "assistant", "content": case["completion"]}]
    assert accuracy_reward([case["completion"], chat], solution=[case["gold"]] * 2) == [case["expected"]] * 2


@each_case("wording")
def test_grades_whatever_the_wording(case):
    test_wild_grades(case)


@pytest.mark.parametrize("case", [case for case in cases("reach") if "expected" in case], ids=lambda case: case["kind"])
def test_no_rule_reaches_too_far(case):
    test_wild_grades(case)


@each_case("accuracy-wild")
def test_wild_grades(case):
    columns = {name: [value] for name, value in case["columns"].items()}
    assert accuracy_reward([case["completion"]], **columns) == [case["expected"]]


@pytest.mark.parametrize(
    ("completion", "gold", "expected"),
    [
        ("She has 72 apples.", "72", 1),
        ("She has 72 apples", "72", 1),
        ("8 * 9 = 72", "72", 1),
        ("- 72 seats remain.", "72", 1),
        ("So it is 72, I think.", "72", 1),
        ("It is 70 or 72.", "72", 0),
        ("Add 72 and", "72", 0),
        ("The answer is 70 or 72.", "72", 0),
        ("The answer is not 72.", "72", 0),
        ("It would be wrong to say 72.", "72", 0),
        ("The answer is half of 72.", "72", 0),
        ("The answer is the square root of 72.", "72", 0),
        ("Half of 144 is 72.", "72", 1),
        ("The answer is 72. If there were 7 rows, the answer would be 63.", "72", 1),
        ("The answer is 72. If there were 7 rows, the answer would be 63.", "63", 0),
        ("If we multiply the two, the answer would be 72.", "72", 1),
        ("- Option A: too small.\n\nThe closest option is C (2.5 eV).", "C", 1),
        ("The answer is 8 * 9 = 72.", "72", 1),
        ("The answer is 3\\sqrt{2}.", "3", 0),
        ("The answer is $3\\sqrt{2}$.", "\\sqrt{18}", 1),
        ("The answer is 72!", "72", 1),
        ("The answer is 1.5 million.", "1,500,000", 1),
        ("The answer is 72. That answer is correct.", "72", 1),
        ("The answer is 70. Wait, I miscounted. The answer is 72.", "72", 1),
        ("**Answer:** The 5 friends bring 14 records.", "14", 1),
        ("**Final Answer**\n\n$$\n72\n$$", "72", 1),
        ("#### 1. Count the rows\nThere are 72 seats.", "72", 1),
        ("#### Step 1\nThere are 72 seats.", "72", 1),
        ("#### $1,200", "1200", 1),
        ("#### 70\n#### 72", "72", 0),
        ("<answer>70</answer><answer>72</answer>", "72", 0),
        ("<answer>\\boxed{72}", "72", 1),
        ("\\boxed{70}\n\\boxed{72}", "72", 0),
        ("\\boxed{70, 72}", "72", 0),
        ("\\boxed{70 \\text{ or } 72}", "72", 0),
        ("Maybe \\boxed{70}. Or maybe \\boxed{72}.", "72", 0),
        ("One row has \\boxed{9}. In all there are \\boxed{72}.", "72", 1),
        ("\\boxed{70}. Wait, that is wrong. The answer is 72.", "72", 1),
        ("\\boxed{\\frac12} or \\boxed{0.5}", "1/2", 1),
        ("\\boxed{2} and \\boxed{5}", "5, 2", 1),
        ("\\boxed{x = 72}", "72", 1),
        ("\\boxed{-3 \\text{ and } 0}", "-3,0", 1),
        ("\\boxed{-3}", "-3,0", 0),
        ("\\boxed{2 + 3h}", "5", 0),
        ("\\boxed{2\\sqrt{3} \\text{ cm}}", "\\sqrt{12}", 1),
        ("\\boxed{x^2 + y^2 = 25}", "25", 0),
        ("\\boxed{[5,100]}", "5100", 0),
        ("\\boxed{(1,200)}", "(1, 200)", 1),
        ("\\boxed{72x}", "72", 0),
        ("\\boxed{2\\pi}", "2", 0),
        ("\\boxed{\\$1{,}200.50}", "1200.5", 1),
        ("\\boxed{12\\,500}", "12500", 1),
        ("\\boxed{20 \\text{ cm}^2}", "20", 1),
        ("\\boxed{15\\,\\mathrm{m/s}}", "15", 1),
        ("\\boxed{90^\\circ}", "90", 1),
        ("\\boxed{-\\$8}", "-8", 1),
        ("\\boxed{2\\frac{1}{2}}", "2.5", 1),
        ("\\boxed{25\\%}", "0.25", 1),
        ("\\boxed{0.333333}", "\\frac{1}{3}", 1),
        ("\\boxed{0.33}", "\\frac{1}{3}", 0),
        ("\\boxed{1234567.4}", "1234567", 0),
        ("\\boxed{10^{-20}}", "10^{-21}", 0),
        ("\\boxed{7.4 \\times 10^{-12}}", "7.4e-12", 1),
        ("\\boxed{\\frac{1}{0}}", "0", 0),
        ("\\boxed{1e999999999}", "1", 0),
        ("\\boxed{E_1, E_2}", "E_{1},E_{2}", 1),
        ("\\boxed{\\text{East}}", "east", 1),
        ("\\boxed{0x3c2a}", "0x1854", 0),
        ("\\boxed{0xFF}", "0xff", 1),
        ("\\boxed{0b11}", "0b10", 0),
        ("It is 72, not 70.", "72", 1),
        ("Answer: She saves $60 in 3 weeks.", "60", 1),
        ("\\boxed{8d00}", "0x36d28", 0),
        ("The answer is 45 (9 rows of 5).", "45", 1),
        ("The answer is 45 (or 46).", "45", 0),
        ("So the total is 72 (8 x 9).", "72", 1),
        ("The answer is \\boxed{70}. The answer is \\boxed{72}.", "72", 0),
        ("\\boxed{(0.0000001, 1)}", "(0.0000004, 1)", 0),
        ("\\boxed{(0.5, 1)}", "(\\frac12, 1)", 1),
        ("\\boxed{seat}", "east", 0),
        ("The answer is (B).", "B", 1),
        ("\\boxed{5}", "Halve $10$ to get $\\boxed{5}$.", 1),
        ("\\boxed{0.3}", 0.1 + 0.2, 1),
        ("\\boxed{7}", np.int64(7), 1),
        ("\\boxed{7}", float("nan"), None),
    ],
)
def test_further_grades(completion, gold, expected):
    assert accuracy_reward([completion], answer=[gold]) == [expected]


@given(st.integers(-(10**15), 10**15), st.sampled_from(["\\boxed{{{:,}}}", "#### {}", "So she has ${:,}.00 left."]))
def test_an_integer_matches_itself_and_not_its_neighbour(number, form):
    assert accuracy_reward([form.format(number)] * 2, solution=[f"Work.\n#### {number:,}", number + 1]) == [1, 0]


@given(model_text, st.sampled_from(["72", "x^2", Fraction(1, 3)]))
def test_any_text_gets_a_grade(text, gold):
    assert accuracy_reward([text], solution=[gold]) in ([0.0], [1.0])


def test_a_whole_number_beside_choices_is_an_index_unless_it_is_one_of_them():
    replies = ["Answer: C", "Answer: 7", "Answer: 2", "Answer: B"]
    assert accuracy_reward(replies, answer=[2] * 4, choices=[["1", "2", "7"]] * 4) == [1, 1, 0, 0]
    assert accuracy_reward(replies, answer=["2"] * 4, choices=[["1", "2", "7"]] * 4) == [0, 0, 1, 0]


def test_an_equation_gives_its_right_side_if_the_question_asks_for_its_left():
    assert accuracy_reward(["\\boxed{x + y = 9}"] * 2, answer=[9, 9], prompts=["Find x+y.", "Find x."]) == [1, 0]


def test_strict_takes_only_marked_answers():
    replies = ["She has 72 apples.", "#### 72", "\\boxed{72}", "<answer>72</answer>", "The answer is 72."]
    assert AccuracyReward(strict=True)(replies, solution=[72] * 5) == [0, 1, 1, 1, 1]


def test_a_cut_off_reply_is_paid_only_for_a_complete_mark():
    replies = ["So far we have 72.", "The answer is 72", "#### 72", "#### 72\nI hope", "\\boxed{72} and"]
    assert accuracy_reward(replies, solution=[72] * 5, truncated=[True] * 5) == [0, 0, 0, 1, 1]


def test_a_prefilled_thought_that_never_closes_has_no_answer():
    replies = ["Perhaps \\boxed{72}. That makes 72.", "Hm.</think>72"]
    assert accuracy_reward(replies, solution=[72] * 2, prompts=["How many?\n<think>\n"] * 2) == [0, 1]


def test_reasoning_tags_are_configurable():
    assert AccuracyReward(reasoning_tags=["plan"])(["<plan>\\boxed{72}</plan>Unsure."], solution=[72]) == [0]


def test_a_worked_solution_without_a_mark_gives_way_to_the_answer_column():
    assert accuracy_reward(["#### 7"], solution=["we add them up " * 20], answer=[7]) == [1]


@pytest.mark.parametrize(
    ("last_row", "message", "unusable"),
    [(("5", "7"), "'Why 7' has gold columns that disagree", 0), (("N/A", None), "'Why 7' has an unusable gold", 1 / 8)],
)
def test_one_bad_gold_in_a_batch_is_reported_once(last_row, message, unusable):
    reward, logs = AccuracyReward(), {}
    solution, answer = map(list, zip(*[("5", "5.0")] * 7, last_row, strict=True))
    columns = {"solution": solution, "answer": answer, "prompts": [f"Why {row}" for row in range(8)]}
    with pytest.warns(UserWarning, match=message) as warned:
        for _ in range(2):
            assert reward(["#### 5"] * 8, **columns, log_metric=logs.__setitem__)[:7] == [1] * 7
    assert len(warned) == 1 and logs["accuracy_reward/unusable_gold"] == unusable


def test_logged_golds_grade_a_run_again():
    replies, logged = ["Answer: Lisboa", "#### 5", "#### 5"], {}
    golds = [["Lisbon", "Lisboa"], "Work.\n#### 7", "N/A"]
    paid = accuracy_reward(replies, solution=golds, truncated=[False, True, None], log_extra=logged.__setitem__)
    assert accuracy_reward(replies, solution=logged["accuracy_reward/gold"]) == paid == [1, 0, None]
    assert logged["accuracy_reward/cut_off"] == ["false", "true", ""]


def test_a_missing_gold_lists_the_columns():
    with pytest.raises(ValueError, match=r"present are: label, question\."):
        accuracy_reward(["7"], prompts=["?"], question=["?"], label=[7])
    with pytest.raises(ValueError, match="one entry for each"):
        accuracy_reward(["7"], solution="7")


def test_threads_get_their_own_symbolic_verdicts_around_a_tower():
    answers = [f"\\boxed{{2^{{{power}}}}}" for power in range(3, 10)] + ["\\boxed{8^{8^{8^{8}}}}"]
    with ThreadPoolExecutor(8) as pool:
        grades = list(pool.map(lambda answer: accuracy_reward([answer], solution=[32])[0], answers))
    assert grades == [0, 0, 1, 0, 0, 0, 0, 0]


def test_no_process_outlives_a_killed_trainer():
    code = (
        "from trace_reward import accuracy_reward as grade\n"
        "print(grade(['#### 2^2'], solution=[4]), flush=True); grade(['#### 9^{9^{9^9}}'], solution=[4]); input()"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as trainer:
        assert trainer.stdout.readline().strip() == b"[1.0]"
        [grader] = psutil.Process(trainer.pid).children()
        trainer.kill()
    for alive in psutil.wait_procs([grader], timeout=30)[1]:
        assert alive.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("rendered", "value", "warns"), [(None, 1, True), ("Assistant: <think>\n", 0, False), ("Assistant: ", 1, False)]
)
def test_a_box_in_what_may_be_an_unfinished_thought_is_not_paid_silently(recwarn, rendered, value, warns):
    known = {"prompt": [{"role": "user", "content": "What is 4 * 6?"}], "gold": 24, "cut_off": True}
    rollout = Rollout.from_completion("Maybe \\boxed{24}. But wait, let", rendered_prompt=rendered, **known)
    assert AccuracyReward().evaluate([rollout])[0].value == value
    assert any("rendered_prompt" in str(warning.message) for warning in recwarn) == warns
