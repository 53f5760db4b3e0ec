"""Reasons to report nothing about an equation whose sides differ: it may not be a claim about ordinary arithmetic."""

import math
import re
from bisect import bisect
from fractions import Fraction
from functools import lru_cache

from ..text.expressions import unsigned
from ..text.numbers import find_numbers
from ..text.units import converts_between, is_multiple_of, named_units, share_a_dimension, unit_named
from .equations import Equation

_OTHER_SYSTEM = re.compile(
    r"(?:\b|\\[pb])mod(?:ulo|ular|ulus)?\b|\\equiv|≡|congruen|\bbase[- ]?(?:\$|\\\()? ?(?:\d|two|eight|sixteen|[a-z]\b)"
    r"|\b(?:binary|octal|hex|hexadecimal|xor|boolean|clock|carry the)\b"
)
_MODULUS = re.compile(r"mod(?:ulo|ulus)?[\s{}$\\(]{0,4}(\d{1,9})")
_MOST_MODULI = 4
_SUPPOSED = re.compile(r"\b(?:(?:if|whether|suppose|assum\w+|would \w+|not)(?: that)?|than)\W{0,6}$", re.IGNORECASE)
_PREPOSITION = re.compile(
    r"(?<!result )(?<!value )(?<!total )(?<!sum )(?<!product )"
    r"\b(?:of|for|in|after|on|at|with|to|and|a|as|when)[ $\\(]{1,6}$"
)
_UNIT = re.compile(r"(?:[ $}]|\\[,;) ]|\\text\{){0,6}(?P<name>[A-Za-z¢]*)(?:/[a-z]+| per [a-z]+)?")
# A hexadecimal number, a label as in "0.2 (20%)" or "$2 (half price)", or a range.
_OTHER_NOTATION = re.compile(
    r"0x\d|.*\w \((?:[\d.]+%?|[^-+*/×()]*[a-z]{3}[^-+*/×()]*\d|(?:half|[\d.]+) [a-z ]+)\)"
    r"|\d+(?:-\d+)+,? (?![a-z]* ?=)[a-z]"
)
_JOINED_BEFORE = re.compile(r"(?:(?<![\\A-Za-z])[A-Za-z]++|['’′])\Z")  # "year2", "g'(3)"
_JOINED_AFTER = re.compile(r"\d(\|[A-Za-z]|[A-Za-z]{2,})")  # "3|P|", "5Tri"
_X_AS_A_VARIABLE = re.compile(r"x(?<![A-Za-z]x)(?: ?[-+=^²)]|\()")
_LONG_TEXT, _NEAR_MISS = 2000, 0.05  # Characters; and a share of the true value.
_LOOSE_KINDS = frozenset("_ir")  # Words within an equation, a verb for its "=", and a root.
_SENTENCE_OPENERS = ".ns(="  # The kinds of punctuation, a line's end, a word such as "so", a bracket and a relation.


def is_ambiguous(equation: Equation) -> bool:
    """Whether the notation, the units or the words nearby leave room for the equation to be no mistake."""
    return bool(
        _may_be_misread(equation)
        or _may_be_algebra(equation)
        or _names_a_quantity(equation)
        or _is_loose_verb(equation)
        or _starts_on_a_part(equation)
        or _adds_unlike_things(equation)
        or _converts_units(equation)
        or _OTHER_NOTATION.match(equation.text)
        or _SUPPOSED.search(equation.before[-40:])
        or _OTHER_SYSTEM.search(f"{equation.before} {equation.after}".lower())
        or any((equation.value - equation.stated) % modulus == 0 for modulus in _moduli(equation.sentence.source))
    )


def _may_be_misread(equation: Equation) -> bool:
    """A long text gives us many chances to misread. There a loosely written equation counts only as a near miss."""
    if len(equation.sentence.source) < _LONG_TEXT or math.isclose(equation.value, equation.stated, rel_tol=_NEAR_MISS):
        return False
    kinds = equation.left.kinds + equation.right.relation + equation.right.kinds.rstrip("_")
    may_go_on_from_before = equation.text[0] in "-−" or equation.before.endswith("- ")
    return may_go_on_from_before or not _LOOSE_KINDS.isdisjoint(kinds)


def _may_be_algebra(equation: Equation) -> bool:
    """Whether a letter that we read as a unit or as "times", or did not read, may be a variable: "900 - 180 = 24t"."""
    sentence = equation.sentence
    chain = sentence.kinds[equation.left.first : equation.right.first + len(equation.right.kinds)]
    if "X" in chain and _X_AS_A_VARIABLE.search(equation.before + equation.text + equation.after):
        return True
    if 0 < chain.count("0l") < chain.count("0"):
        return True
    joined = _JOINED_AFTER.findall(equation.text + equation.after[:2])
    if any(not unit_named(word) for word in joined):
        return True
    return equation.text[0] in "(0123456789" and _JOINED_BEFORE.search(equation.before) is not None


def _names_a_quantity(equation: Equation) -> bool:
    """The left side is a label, as in "Day 1 = 3 * 4", "3/4 of the class = 15" or "the cost of 3 pens + 5 = 11"."""
    left = equation.left
    if not left.root.computes:
        previous = equation.sentence.kinds[left.first - 1] if left.first else "."
        stands_alone = left.kinds == "0" and previous in _SENTENCE_OPENERS
        return not stands_alone or equation.right.relation != "="
    if left.root.number:
        return unsigned(equation.value) < 1 < equation.stated or bool(equation.right.root.operands[1:])
    return left.kinds.startswith("0_") and bool(_PREPOSITION.search(equation.before[-20:]))


def _is_loose_verb(equation: Equation) -> bool:
    """A verb claims equality only between a bare calculation and one number, and leaves the sign open.

    It does not in "the perimeter of 3 x 4 is 14", "40 times 8 tenths is 32" or "1/4 is 0.75 gallons".
    """
    left, right = equation.left, equation.right
    if right.relation != "i":
        return False
    is_bare = bool(left.root.operands) and "_" not in left.kinds and not _PREPOSITION.search(equation.before[-20:])
    return not is_bare or bool(right.root.operands[1:]) or equation.value == -equation.stated


def _starts_on_a_part(equation: Equation) -> bool:
    """Whether the right side is only the first piece of the working, as in "28 * 15 = 28 * 10 = 280, plus 140 is 420".

    Then the sentence goes on after the chain, or the left side's true value follows.
    """
    left, right = equation.left.root, equation.right.root
    rewrites_the_whole = left.operator == right.operator == "("
    if not left.operands or not right.computes or rewrites_the_whole:
        return False
    place = bisect(equation.sentence.expressions, equation.right.first, key=lambda each: each.first)
    if any(not later.relation for later in equation.sentence.expressions[place : place + 3]):
        return True
    written = {number.value for number in left.numbers + right.numbers}
    return equation.value not in written and any(each.value == equation.value for each in find_numbers(equation.after))


def _adds_unlike_things(equation: Equation) -> bool:
    """As in "80 + 25% = 100", or in "3 shirts + 2 hats = $50", where the units are variables."""
    left = equation.left
    if left.root.operator not in ("+", "-") or "*" in left.kinds or "/" in left.kinds:
        return False
    numbers = left.root.numbers
    if 0 < sum(len(number.parts) == 1 and unsigned(number.value) < 1 for number in numbers) < len(numbers):
        return True
    following = (_UNIT.match(equation.sentence.text, number.end) for number in numbers)
    things = {unit["name"].rstrip("s") for unit in following if unit}
    return "_" in left.kinds and len(things) > 1 and equation.stated >= 2 * equation.value


def _converts_units(equation: Equation) -> bool:
    """As in "3 feet + 6 inches = 42 inches" or "0.5 * 3 = 90 minutes"."""
    source, unit = equation.sentence.source, _UNIT.match(equation.after)
    middle = equation.sentence.places[equation.right.first - 1][0]
    given = named_units(source[max(equation.start - 1, 0) : middle])
    resulting = named_units(source[middle : equation.end + (unit.end() if unit else 0)])
    adds = any(sign in equation.left.kinds + equation.right.kinds for sign in "+-")
    if adds and share_a_dimension(given | resulting):
        return True
    if not equation.value or not given | resulting:
        return False
    ratio = Fraction(equation.stated, equation.value)
    return converts_between(given | resulting, ratio) or any(is_multiple_of(new, ratio) for new in resulting - given)


@lru_cache(maxsize=1)
def _moduli(text: str) -> list[int]:
    """Return the first few moduli that a text names."""
    return [modulus for modulus in dict.fromkeys(map(int, _MODULUS.findall(text))) if modulus > 1][:_MOST_MODULI]
