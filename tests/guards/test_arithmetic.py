from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from known_cases import cases, each_case
from trace_reward.guards.arithmetic import check_steps
from trace_reward.guards.equations import find_equations
from trace_reward.text.sentences import read_sentences

# Each is true with its first value, and false with its second.
FORMS = [
    ("She has 3 + 4 = {} pens.", "7", "8"),
    ("So 12 × $1,250.50 = ${}.", "15,006", "15,060"),
    ("6 x 200 = {} sticks", "1200", "1300"),
    ("- 3 * 4 = **{}**", "12", "13"),
    ("(3 - -6 - 9 * 4) = {}.", "-27", "-33"),
    ("-2^2 + 2**3 + 3² = {}", "13", "21"),
    ("6 ÷ 2/3 = {}", "9", "1"),
    ("(3 + 9 + 2) = ({} + 2)", "12", "14"),
    ("2 1/2 + 1½ = {}", "4", "3"),
    ("5(5) + 1 = {}", "26", "27"),
    ("5! / 2 = {}!", "60", "61"),
    ("He pays 5*700 = $<<5*700={0}>>{0}.", "3500", "3600"),
    ("3 plates × $6.00/plate = ${}.", "18.00", "19.00"),
    ("10 bunches × 4 bananas per bunch = {} bananas", "40", "44"),
    ("8 (this week) - 4 (last week) = {}.", "4", "5"),
    ("5 apples + 3 oranges = {} fruits", "8", "9"),
    ("5kg + 3kg = {}kg", "8", "9"),
    ("4 m × 3 m = {} m²", "12", "14"),
    ("60 miles/hour * 2 hours = {} miles", "120", "130"),
    ("2 hours * 60 minutes/hour = {} minutes", "120", "130"),
    ("1.5 million + 500,000 = {} million", "2", "3"),
    ("20% of $50 = ${}", "10", "15"),
    ("15 percent of 200 is {}.", "30", "35"),
    ("20 / 50 * 100 = {}%", "40", "45"),
    ("3/4 = {}%", "75", "80"),
    ("200/3 = {}", "66.67", "66.69"),
    ("200/3 = {}", "66.66", "66.5"),
    ("10 / 3 = {} boxes", "4", "5"),
    ("0.1 + 0.2 = {}", "0.3", "0.4"),
    ("0.333 * 9000 = {}", "3000", "3100"),
    ("22 / 7 ≈ {}", "3.1", "3.6"),
    ("3.0e8 / 5.2e-7 = {} × 10^14", "5.8", "6.8"),
    ("17 ÷ 5 = 3 remainder {}", "2", "1"),
    ("17 divided by 5 is 3 with a remainder of {}.", "2", "4"),
    ("3 + 4 = 7 * 2 = {}", "14", "15"),
    ("3 + 4 = {0} * 1 = {0}", "7", "8"),
    ("Total = 2 * (3 + 4) = 2 * 7\n  = {}", "14", "16"),
    (r"\[ \text{{Cost}} = 18 \times 4 = \${} \]", "72", "74"),
    (r"$\frac{{1}}{{2}} + \dfrac{{1}}{{3}} = \frac{{{}}}{{6}}$", "5", "2"),
    (r"\(30 \, \text{{dollars}} - 24 \, \text{{dollars}} = \boxed{{{}}}\)", "6", "7"),
    (r"$\sqrt{{12^2 + (-9)^2}} = {}$", "15", "16"),
    (r"$\sqrt{{2}} \approx {}$", "1.41", "1.73"),
    (r"$\binom{{5}}{{2}} \cdot 2^{{3}} = {}$", "80", "60"),
    (r"$180^\circ - 30^\circ = {}^\circ$", "150", "140"),
    (r"so $24 = 2^3 \cdot {}$", "3", "5"),
    ("\\begin{{align*}}\nx &= 3 \\cdot 4 + 1 \\\\\n&= 12 + 1 \\\\\n&= {}\n\\end{{align*}}", "13", "14"),
    ("Three times four equals {}.", "twelve", "thirteen"),
    ("So 12 minus 5 is {}, and we go on.", "7", "8"),
    ("Half of 10 is {}.", "5", "6"),
    ("5 squared is {}.", "25", "20"),
    ("The sum of 3 and 4 is {}.", "7", "8"),
    ("Subtracting 3 from 10 gives {}.", "7", "6"),
    ("Then subtract 5 from -1 to get {}.", "-6", "4"),
    ("$12 000 + $20 500 = ${}", "32 500", "33 500"),
    ("80 * 20 = {} grams for the MTB", "1600", "1700"),
    ("15 cups/hour x $0.50/cup x 4 hours = ${}", "30", "60"),
    ("The result of 4 * 5 is {}.", "20", "21"),
    ("25g+20g={}g", "45", "50"),
    ("15g+10g={}g", "25", "30"),
    ("Now 7 plus 5 is {}.", "12", "13"),
    ("6 * 7 = 42 and 42 + 8 = {} more than before", "50", "51"),
    ("| he can carry | 3 * 4 = {} |", "12", "13"),
    ("It is given by 2 * 3 = {} times.", "6", "7"),
    ("7 * 8 = 56 = 50 + {}", "6", "7"),
    ("That makes 6 * 7, which is {}.", "42", "48"),
    ("If he buys 3, he pays 3 * 4 = {} dollars.", "12", "13"),
    ("所以一共有3×4={}个。", "12", "13"),
    ("Sie hat also 3 · 4 = {} Äpfel.", "12", "13"),
]


@pytest.mark.parametrize(("form", "right", "wrong"), FORMS)
def test_a_form_is_read_when_true_and_caught_when_false(form, right, wrong):
    assert find_equations(read_sentences(form.format(right))) and not check_steps(form.format(right))
    assert len(check_steps(form.format(wrong))) == 1


@pytest.mark.parametrize(
    "text",
    [
        "x + 3 + 4 = 10",
        "2x + 30 = 110, and 3 + 4 = 2y",
        "cost - 3 * 4 = 5",
        "f(3) + 2 = 7 and gcd(4, 6) + 2 = 4",
        r"\log_2 8 + 1 = 4, \sin 30 + 1 = 1.5, \sqrt[3]{8} = 2",
        "3 shirts + 2 hats = $50",
        "80 + 25% = 100",
        "60 km/h * 30 min = 30 km",
        "Day 1 = 3 * 4 = 12",
        "3/4 of the class = 15",
        "1 dozen = 12, 0 = 5",
        "5 + 4 = 2 (mod 7)",
        r"$5 \cdot 3 = 1 \pmod{7}$",
        "In binary, 1 + 1 = 10.",
        "We work modulo 7. " + "Some words. " * 30 + "Then 5 * 3 = 1.",
        "11 + 3 = 2 pm, and 10:30 + 2 = 12:30",
        "3 feet + 6 inches = 42 inches",
        "0.5 * 3 = 90 minutes",
        "5 * 20 cents = $1",
        "150 / 60 = 2 hours 30 minutes",
        "Then 2 + 2 = 5, a contradiction.",
        "This gives 2(3) + 1 = 8, which is false.",
        "Is 3 * 4 = 13? Suppose 1 + 1 = 3.",
        "3 + 4 != 8, 3 + 4 <= 8, 3 + 4 == 8",
        "The last digit of 7^4 is 1.",
        "6/2(1+2) = 1",
        "3,5 + 1,5 = 5 und 1.200 + 300 = 1.500 und 1 000 + 2 = 1002",
        "1 + 2 + ... + 10 = 55 and 1/3 = 0.333...",
        "165 * 0.20 (20%) = 33, 45 = 2S - 5 and 2m + 30 = 110",
        "1 / 0 = 5",
        "2 * 60 = 120 = 2 hours, and 3 + 9 = 12 = 12 * 60 = 720",
        "The share of 20-30 year-olds is about 0.3.",
        "0.10*7=0.7000000000000001, 0x2 = 2, 12t² - 4 = 0",
        "The 3-4-5 triangle is 5 long. Take 40, minus 2 * 8 = 16.",
        r"\begin{pmatrix} 2 \\ 1 \end{pmatrix} = \frac{5}{6}",
        "3x -12 = 0",
        "10^3 x 10^1 = 10^4, and Book 3 (45) + 31 = 76",
        "So 227 divided by 60 is 3 hours with a remainder. 3 times 60 is 180.",
        "So 345 = 15 + 3|P|, and 90 + year2 + 45 = 200.",
        r"Then 5Tri + 14 = 44, or 5\text{Tri} + 14 = 44.",
        "So 29 * 1837 = 29 * 1800 = 52200. Then 29 * 37 = 1073, and the total is 53273.",
        "1000 / 7 = 7 * 142 = 994, remainder 6",
        "Months 15-24, which is 10 months. And 32 - 37 is 5 years ago.",
        "40 times 8 tenths is 32, and 1/4 is 0.75 gallons.",
        "It costs $4 (full price) + $2 (half price) = $6, or 3 * (pen price) - 1 = 3 * 2 - 1.",
        "The discriminant is 32 - 4 * 1 * 2 = 1.",
        "This gives 2 * 3 = 7. This is incorrect, so that case fails.",
        "__import__('os').getpid() + 1 = 2",
    ],
)
def test_it_is_silent_where_unsure(text):
    assert check_steps(text) == []


def test_a_false_calculation_has_its_place_and_the_right_value():
    text = "First 1 + 1 = 2. Then (in all 7 * $2.50 = $15) is paid."
    (step,) = check_steps(text)
    assert step.text == text[step.start : step.end] == "7 * $2.50 = $15"
    assert (step.value, step.stated, step.operands) == (Fraction(35, 2), 15, (7, Fraction(5, 2)))


@pytest.mark.parametrize(
    ("rest", "corrected"),
    [
        ("Wait, that should be 56.", True),
        ("No, that is wrong: 8 * 7 = 56.", True),
        ("Some words. " * 50 + "Again, 7 * 8 = 56.", True),
        ("Wait, let me go on with 54.", False),
        ("Also 50 + 6 = 56.", False),
    ],
)
def test_a_correction_needs_the_right_value(rest, corrected):
    assert [step.corrected for step in check_steps(f"So 7 * 8 = 54. {rest}")] == [corrected]


def test_a_slip_after_the_right_calculation_is_not_corrected():
    assert not check_steps("7 * 8 = 56. So 7 * 8 = 54.")[0].corrected


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9^9 = 1",
        "99999999! = 1",
        "(" * 50_000 + "1 + 1" + ")" * 50_000 + " = 3",
        "(" * 150 + "1 + 1" + ")" * 150 + " = 3",
        "1 * " + "- " * 300 + "1 + 1 = 3",
        "\\sqrt" * 300 + "4 = 3",
        "9" * 5000 + " + 1 = 3",
        "1" + ",000" * 5000 + " + 1 = 3",
        "1 + " * 20_000 + "1 = 3",
        "1e99 * " * 20 + "1 = 3",
        "1 + 1 =" + " " * 200_000,
    ],
    ids=lambda text: text[:12],
)
def test_what_is_too_large_is_skipped(text):
    assert check_steps(text) == []


def test_a_loop_of_false_sums_is_read_up_to_the_limit():
    assert len(check_steps("1 + 1 = 3\n" * 50_000)) == 2000


def test_a_list_of_messages_is_refused():
    with pytest.raises(TypeError, match="one string"):
        check_steps([{"role": "assistant", "content": "1 + 1 = 3"}])


EXPRESSIONS = st.recursive(
    st.integers(-99, 99).map(lambda number: (f"({number})" if number < 0 else str(number), number)),
    lambda inner: st.tuples(inner, st.sampled_from("+-*"), inner).map(
        lambda parts: (
            f"({parts[0][0]} {parts[1]} {parts[2][0]})",
            {"+": int.__add__, "-": int.__sub__, "*": int.__mul__}[parts[1]](parts[0][1], parts[2][1]),
        )
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None)
@given(EXPRESSIONS, st.integers(-3, 3))
def test_whole_number_arithmetic_is_judged_exactly(expression, offset):
    written, value = expression
    found = check_steps(f"So 1 * {written} = {value + offset}.")
    assert [step.value for step in found] == ([value] if offset else [])


PIECES = (
    r"0 1 12 0.5 0.333 1e99 ½ + - * / ^ ! % = = ≈ ( ) { } \frac \sqrt \binom \text{m} \\ $ . , of is half ſix mod base"
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*PIECES.split(), " ", " ", "\n"]) | st.text(max_size=1), max_size=16).map("".join))
def test_any_text_gives_true_spans(text):
    assert all(step.text == text[step.start : step.end] != "" for step in check_steps(text))


@pytest.mark.parametrize("case", [case for case in cases("reach") if "false" in case], ids=lambda case: case["kind"])
def test_a_bare_root_or_function_takes_only_what_it_touches(case):
    assert [step.value for step in check_steps(case["completion"])] == [2] * case["false"]


@each_case("true-steps")
def test_known_true_steps_are_not_flagged_and_false_ones_are(case):
    assert len(check_steps(case["completion"])) == case["false"]


@pytest.mark.parametrize(
    ("equation", "false"),
    [
        ("So 17 * 23 = 491.", 1),
        ("So 17 times 23 is 401.", 1),
        ("That is 1,800 + 2 monitors = 2,400.", 0),
        ("Take away the good days (8 + 2) gives 2 left.", 0),
        ("At the next stop: -50 + 100 = 190.", 0),
    ],
)
def test_in_a_long_text_a_loose_equation_counts_only_as_a_near_miss(equation, false):
    assert len(check_steps("Some words. " * 200 + equation)) == false
