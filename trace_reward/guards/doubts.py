"""Reasons to report nothing about an equation whose sides differ: it may not be a claim about ordinary arithmetic."""

import re
from fractions import Fraction
from functools import lru_cache

from ..text.expressions import unsigned
from ..text.units import converts_between, is_multiple_of, named_units, share_a_dimension
from ..text.vocabulary import stem
from .equations import Equation

_OTHER_SYSTEM = re.compile(
    r"(?:\b|\\[pb])mod(?:ulo|ular|ulus)?\b|\\equiv|≡|congruen|\bbase[- ]?(?:\$|\\\()? ?(?:\d|two|eight|sixteen|[a-z]\b)"
    r"|\b(?:binary|octal|hex|hexadecimal|xor|boolean|clock|carry the)\b"
)
_MODULUS = re.compile(r"mod(?:ulo|ulus)?[\s{}$\\(]{0,4}(\d{1,9})")
_MOST_MODULI = 4
_DENIED = re.compile(
    r"contradict|impossible|absurd|\bfalse\b|untrue|no solution|\\neq?\b|≠|extraneous|inconsistent|invalid"
    r"|(?:not|n't|never) (?:be )?(?:true|possible|hold|valid|work|satisf|equal|a solution|the case)"
    r"|which is (?:\w+ )?(?:wrong|incorrect|not correct)|^\W{0,4}\?"
)
_SUPPOSED = re.compile(r"\b(?:(?:if|whether|suppose|assum\w+|would \w+|not)(?: that)?|than)\W{0,6}$", re.IGNORECASE)
_PREPOSITION = re.compile(
    r"(?<!result )(?<!value )(?<!total )(?<!sum )(?<!product )"
    r"\b(?:of|for|in|after|on|at|with|to|and|a|as|when)[ $\\(]{1,6}$"
)
_RESULT_UNIT = re.compile(r"(?:[ $}]|\\[,;) ]|\\text\{){0,6}[A-Za-z¢]*(?:/[a-z]+| per [a-z]+)?")
# A hexadecimal number, a number said again as in "0.2 (20%)", or a range.
_OTHER_NOTATION = re.compile(r"0x\d|.*\d \(\d+%\)|\d+(?:-\d+)+ (?![a-z]* ?=|is |gives )[a-z]{3}")


def is_doubtful(equation: Equation) -> bool:
    """Whether the notation, the units or the words nearby leave room for the equation to be no mistake."""
    before, after = equation.before, equation.after
    return bool(
        _names_a_quantity(equation)
        or _is_loose_verb(equation)
        or _adds_unlike_things(equation)
        or _converts_units(equation)
        or _OTHER_NOTATION.match(equation.text)
        or _SUPPOSED.search(before[-40:])
        or _DENIED.search(after.lower())
        or _OTHER_SYSTEM.search(f"{before} {after}".lower())
        or any((equation.value - equation.stated) % modulus == 0 for modulus in _moduli(equation.sentence.source))
    )


def _names_a_quantity(equation: Equation) -> bool:
    """The left side is a label, as in "Day 1 = 3 * 4", "3/4 of the class = 15" or "the cost of 3 pens + 5 = 11"."""
    left = equation.left
    previous = equation.sentence.kinds[left.first - 1] if left.first else "."
    if not left.root.computes:
        return left.kinds != "0" or previous not in ".ns(=" or equation.right.relation != "="
    if left.root.number:
        return unsigned(equation.value) < 1 < equation.stated
    return left.kinds.startswith("0_") and bool(_PREPOSITION.search(equation.before[-20:]))


def _is_loose_verb(equation: Equation) -> bool:
    """A verb claims equality only between a calculation and one number, and not in "the perimeter of 3 x 4 is 14"."""
    right = equation.right
    return right.relation == "i" and bool(right.root.operands[1:] or _PREPOSITION.search(equation.before[-20:]))


def _adds_unlike_things(equation: Equation) -> bool:
    """As in "80 + 25% = 100", or in "2m + 30 = 110" and "3 shirts + 2 hats = $50", where the units are variables."""
    left, right = equation.left, equation.right
    chain = equation.sentence.kinds[left.first : right.first + len(right.kinds)]
    if "0l" in chain[:-1] and 0 < chain.count("0l") < chain.count("0"):
        return True
    if left.root.operator not in ("+", "-") or "*" in left.kinds or "/" in left.kinds:
        return False
    numbers = left.root.numbers
    if 0 < sum(len(number.parts) == 1 and unsigned(number.value) < 1 for number in numbers) < len(numbers):
        return True
    things = {thing.rstrip("s") for thing in re.findall(r"\d ?([a-z]+)", equation.text) if stem(thing)}
    return len(things) > 1 and equation.stated >= 2 * equation.value


def _converts_units(equation: Equation) -> bool:
    """As in "3 feet + 6 inches = 42 inches" or "0.5 * 3 = 90 minutes"."""
    source, unit = equation.sentence.source, _RESULT_UNIT.match(equation.after)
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
