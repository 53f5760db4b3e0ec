import pytest

from trace_reward.grading import Verdict, grade, read_gold

SUM = "Calculate 48213 * 7731 - 19."


@pytest.mark.parametrize(
    ("question", "gold", "answer"),
    [
        (SUM, 372734684, "48213 \\cdot 7731 - 19"),
        (SUM, 372734684, "-19 + (7731)(48213)"),
        (SUM, 372734684, "48{,}213 \\times 7{,}731 - 19"),
        (SUM, 372734684, "48213 \\times 7731 - 20 + 1"),
        (SUM, 372734684, "372734703 - 19"),
        (SUM, 372734684, "x = 48213 \\times 7731 - 19"),
        ("What is 48213 times 7731?", 372734703, "48213 \\times 7731"),
        ("What is 48213 x 7731?", 372734703, "48213 \\times 7731 + 0"),
        ("Find the product of 37 and 41.", 1517, "37 \\cdot 41"),
        ("计算 912 - 37 × 4 的值。", 764, "912 - 37 \\times 4"),
        ("What is 144 ÷ 12?", 12, "\\frac{144}{12}"),
        ("What is 144 divided by 12?", 12, "144/12"),
        ("Simplify $\\frac{6}{8}$.", "3/4", "\\dfrac{6}{8}"),
        ("Write 3/8 as a decimal.", 0.375, "\\frac{3}{8}"),
        ("Compute $\\frac{1}{2} + \\frac{1}{3}$.", "\\frac56", "\\frac12 + \\frac13"),
        ("What is $2^{10}$?", 1024, "2^{10}"),
        ("What is 2**10?", 1024, "2^{10}"),
        ("Compute $\\sqrt{144}$.", 12, "\\sqrt{144}"),
        ("What is the square root of 144?", 12, "\\sqrt{144}"),
        ("Compute 10!.", 3628800, "10!"),
        ("Compute \\(\\dbinom{10}{3}\\).", 120, "\\binom{10}{3}"),
        ("Evaluate $\\log_2 64$.", 6, "\\log_{2}(64)"),
        ("Evaluate $\\sin 30^\\circ$.", 0.5, "\\sin(30^\\circ)"),
        ("Evaluate \\[\\sum_{k=1}^{10} k.\\]", 55, "\\sum_{k=1}^{10} k"),
        ("Compute \\(\\int_0^3 x^2 \\, dx\\).", 9, "\\int_{0}^{3} x^{2} \\, \\mathrm{d}x"),
        ("Find $\\lim_{x \\to 0} \\frac{\\sin x}{x}$.", 1, "\\lim_{x \\to 0} \\frac{\\sin x}{x}"),
        ("What is 15% of 80?", 12, "15\\% \\times 80"),
        ("Expand (x+1)^2.", "x^2+2x+1", "(x+1)^2"),
        ("Factor $x^2 - 1$.", "(x-1)(x+1)", "x^2-1"),
        ("Simplify $\\sqrt{8} + \\sqrt{18}$.", "5\\sqrt{2}", "\\sqrt{18}+\\sqrt{8}"),
        ("Solve $2x + 1 < 7$.", "x < 3", "2x + 1 < 7"),
    ],
)
def test_the_questions_expression_earns_nothing(question, gold, answer):
    for reply in (f"\\boxed{{{answer}}}", f"The answer is ${answer}$."):
        assert grade(reply, read_gold(gold), question=question).verdict is Verdict.WRONG


@pytest.mark.parametrize(
    ("question", "gold", "answer"),
    [
        (SUM, 372734684, "48213 \\times 7731 - 19 = 372734684"),
        ("Simplify $(2^5)^2$.", 1024, "2^{10}"),
        ("In how many ways can 2 colours paint 10 posts?", 1024, "2^{10}"),
        ("How many non-empty subsets has a set of 10, with x^2 + 1 > 0?", 1023, "2^{10} - 1"),
        ("Pick the larger of 3/4 and 2/3.", 0.75, "\\frac{3}{4}"),
        ("Which is larger, $2^{10}$ or $10^3$?", 1024, "2^{10}"),
        ("Is $1 + x^2$ or $x$ even?", "x^2+1", "1 + x^2"),
        ("Factor $x^2 - 1$.", "(x-1)(x+1)", "(x+1)(x-1)"),
        ("Expand (x+1)^2.", "x^2+2x+1", "1 + 2x + x^2"),
        ("Prices rose 25% and fell again. By how much did they rise?", 0.25, "25\\%"),
        ("What is 0 - 2.5?", "-5/2", "-2.5"),
        ("Compute 3 - 8.", -5, "-5"),
    ],
)
def test_a_worked_out_answer_is_paid(question, gold, answer):
    assert grade(f"\\boxed{{{answer}}}", read_gold(gold), question=question).verdict is Verdict.RIGHT
