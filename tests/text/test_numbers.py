from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trace_reward.text.numbers import find_numbers


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It costs $1,200.50, or 1{,}200 or 1,\\!200.", ["1200.5", 1200, 1200]),
        ("1,2,3 and 12,3456", [1, 2, 3, 12, 3456]),
        ("5-3, 5 - 3, x = -3, (−4), -$5", [5, 3, 5, 3, -3, -4, -5]),
        ("20% or 20\\% or twenty percent", ["1/5"] * 3),
        ("3/4, \\frac{3}{4}, \\dfrac34, ¾, three quarters", ["3/4"] * 5),
        ("2 1/2, 2\\frac{1}{2}, 2½", ["5/2"] * 3),
        ("It ends.5 is next, then .5 and 2e3.", [5, "1/2", 2000]),
        ("1.5 million, two hundred and five, Twenty-one, seventeen", [1500000, 205, 21, 17]),
        ("one thousand two hundred, a dozen, two dozen", [1200, 12, 24]),
        ("half, twice, a third of it, the third day", ["1/2", 2, "1/3"]),
        ("someone often weighs tennis balls", []),
        ("共有12个, ١٢", [12, 12]),
        ("1 200, 12\\,500, 3'400, 12,34,567.5, 1.234.567,5", [1200, 12500, 3400, "1234567.5", "1234567.5"]),
        ("4{,}5 and 0{,}125 and 3.400", ["4.5", "0.125", "3.4"]),
        ("$35k, but 2k and $2k + 1$", [35000, 2, 2, 1]),
        ("5万, 3亿5000万, 2千5百万, 3만 5천, 5千米", [50000, 350_000_000, 25_000_000, 35000, 5]),
        ("7.4 \\times 10^{-2}, 3 x 10^2, 2 Millionen, 3 dozen", ["0.074", 300, 2_000_000, 36]),
        ("9" * 5000 + " and 7", [7]),
    ],
)
def test_values(text, expected):
    assert [number.value for number in find_numbers(text)] == [Fraction(value) for value in expected]


def test_a_number_has_its_span_and_its_other_readings():
    text = "Take -48/2, then 20% of five."
    fraction, percentage, word = find_numbers(text)
    assert [text[number.start : number.end] for number in (fraction, percentage, word)] == ["-48/2", "20%", "five"]
    assert fraction.readings == (24, 48, 2)
    assert percentage.readings == (Fraction(1, 5), 20)
    assert word.in_words and not fraction.in_words


PIECES = ["0", "1", "234", ",", ".", "/", " ", "-", "%", "e", "\\frac", "{", "}", "½", "²", "ſix", "twİce", "half"]
PIECES += ["$", "k", "万", "{,}", " million", "x10^", "٫"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=20).map("".join))
def test_any_text_gives_ordered_spans(text):
    bounds = [bound for number in find_numbers(text) for bound in (number.start, number.end)]
    assert bounds == sorted(bounds)
