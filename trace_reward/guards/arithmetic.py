"""Check the calculations that a text writes out."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import islice

from ..text.expressions import EXPONENTS, Node, leftmost, operate, unsigned
from ..text.numbers import Number, Rational, find_numbers
from ..text.sentences import read_sentences
from ..text.vocabulary import is_denial
from .ambiguity import is_ambiguous
from .equations import Equation, find_equations

_MOST_INEXACT = 2000  # Judging these is the costly part, and only a loop writes more.
_APPROXIMATION = 0.05  # The relative error that "≈" and "about" allow.
_FLOAT_NOISE = 1e-11  # Calculators print 0.1 * 7 as 0.7000000000000001.
_DECIMALS = re.compile(r"\.(\d+)")
_LOOKS_ROUNDED = re.compile(r"\.(?:\d{3}|33|6[67]|17|83|14)|\.\d+\D")
_DOTS_FOR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_REMAINDER = re.compile(r"[^\d.\n]{0,30}?\b(?:remainder|rem|[Rr])(?![a-z])[^\d.]{0,12}(\d{1,30}+)(?! ?-)")
_RETRACTION = re.compile(
    r"\b(?:wait|no|oops|sorry|actually|mistake|error|wrong|incorrect|correction|not right|I mean|miscalculat\w+)\b",
    re.IGNORECASE,
)
_RETRACTION_REACH = 300  # Characters after a false calculation.


@dataclass(frozen=True)
class Calculation:
    """One equation between numbers, as it stands at `[start:end]` of its text."""

    text: str
    start: int
    end: int
    value: Fraction  # The right value of the side that computes; of the left one where both do.
    stated: Fraction  # The value of the other side.
    operands: tuple[Fraction, ...]  # The numbers of the side that computes, unsigned.
    holds: bool
    corrected: bool = False  # It is false, but the text later does it rightly, or takes it back for the right value.


def check_steps(text: str) -> list[Calculation]:
    """Return the false calculations in a text, in order.

    It reads plain text, LaTeX and English words, with units, percentages, rounding, remainders and chains of equals
    signs. It reports nothing where it is unsure: about algebra, other bases, unit conversions, scratch work, or an
    equation that the text itself denies. In a text of 2,000 characters or more, an equation with words in it counts
    only as a near miss. It runs no code, takes linear time, and stops after 2,000 equations that are not exactly true.

    Examples:
        >>> [(step.text, int(step.value)) for step in check_steps("She has 3 + 4 = 7 pens, worth 7 * $2 = $15.")]
        [('7 * $2 = $15', 14)]
    """
    if not isinstance(text, str):
        raise TypeError(f"check_steps takes one string, got {type(text).__name__}. Pass a message's `content`.")
    return list(false_calculations(find_equations(read_sentences(text))))


def false_calculations(equations: Sequence[Equation]) -> Iterator[Calculation]:
    """Yield the equations that no fair reading makes true. Each is judged only when it is asked for."""
    last_done_rightly = cache(lambda: {_task(each): index for index, each in enumerate(equations) if each.is_exact})
    inexact = (place for place, equation in enumerate(equations) if not equation.is_exact)
    for place in islice(inexact, _MOST_INEXACT):
        equation = equations[place]
        if _holds_loosely(equation) or is_ambiguous(equation):
            continue
        corrected = last_done_rightly().get(_task(equation), -1) > place or _is_taken_back(equation)
        if is_denial(equation.after) and not corrected:
            continue
        operands = tuple(map(Fraction, equation.operands))
        values = Fraction(equation.value), Fraction(equation.stated)
        yield Calculation(equation.text, equation.start, equation.end, *values, operands, False, corrected)


def _holds_loosely(equation: Equation) -> bool:
    """Whether rounding, a remainder or loose notation makes the equation true."""
    left, right = equation.left.root, equation.right.root
    text = equation.sentence.text
    if len(equation.operands) == 2 and (remainder := _REMAINDER.match(equation.after)):
        dividend, divisor = equation.operands
        return dividend == unsigned(equation.stated) * divisor + int(remainder[1])

    def without_scale(number: Number) -> Rational:  # "20 / 50 * 100 = 40%", "3 + 4 = 7 million"
        return number.parts[0] if len(number.parts) == 1 else number.value

    def with_thousands(number: Number) -> Rational:  # "1.200 + 300 = 1.500"
        return number.value * (1000 if _DOTS_FOR_THOUSANDS.fullmatch(text, number.start, number.end) else 1)

    def as_square(number: Number) -> Rational:  # Some models write "8²" as "82".
        base, last_digit = divmod(unsigned(number.value), 10)
        return base * (base if number.value > 0 else -base) if base and last_digit == 2 else number.value

    # In the running style, "3 + 4 = 7 * 2 = 14", only the beginning of the right side is the result.
    readings = [(left, beginning) for beginning in leftmost(right)]
    # A result may label the last part alone, as in "1000 / 2^8 = 256".
    readings += [(last, right) for last in left.operands[1:] if last.operands and last.operator != "("]
    readings += [(_with_wide_fraction_bar(left), _with_wide_fraction_bar(right))]
    for reread in (without_scale, with_thousands, as_square):
        if any(reread(number) != number.value for number in left.numbers + right.numbers):
            lefts, rights = (left, _reread(left, reread)), (right, _reread(right, reread))
            readings += [(first, second) for first in lefts for second in rights]
    return any(_are_close(first, equation.right.relation, second, text) for first, second in readings)


def _reread(node: Node, value_of: Callable[[Number], Rational]) -> Node:
    if node.number:
        value = value_of(node.number)
        return Node(value, number=node.number._replace(value=value, parts=()))
    return operate(node.operator, *(_reread(operand, value_of) for operand in node.operands))


def _with_wide_fraction_bar(node: Node) -> Node:
    """Read "8 * 7 / 2 * 4" as "8 * 7 / 2 / 4": after a division, every factor belongs below the bar."""
    if node.operator != "*":
        return node
    before, factor = _with_wide_fraction_bar(node.operands[0]), node.operands[1]
    last = before.operands[-1] if before.operator == "*" else before
    has_divided = before.operator == "/" or (last.number is not None and last.computes)  # "7/2" is one number.
    return operate("/" if has_divided else "*", before, factor)


def _are_close(left: Node, relation: str, right: Node, text: str) -> bool:
    """Any decimal of the result may be rounded or cut short. An operand such as 0.33 may be, but 0.25 is exact."""
    if left.value is None or right.value is None:
        return False
    difference = unsigned(left.value - right.value)
    allowed = 0.999 * (_error(left, text, _LOOKS_ROUNDED) + _error(right, text, _DECIMALS))  # 0.1 + 0.2 is not 0.4.
    if relation == "≈" or allowed or left.value.denominator > 1:
        allowed += (_APPROXIMATION if relation == "≈" else _FLOAT_NOISE) * unsigned(left.value)
    # A whole number may be rounded up or down: 10 / 3 makes 3 full boxes, and needs 4.
    is_whole = not right.computes and all(text[number.start : number.end][-1:].isdigit() for number in right.numbers)
    return difference <= allowed or (
        difference < 1 and is_whole and not _error(right, text, _DECIMALS) and right.value.denominator == 1
    )


def _error(node: Node, text: str, is_rounded: re.Pattern[str]) -> float:
    """Return how far a value can move, to first order, if each rounded number in it is off by its last place."""
    if number := node.number:
        written = text[number.start : number.end]
        if not (decimals := _DECIMALS.search(written)) or not is_rounded.search(written):
            return 0.0
        scale = abs(float(number.value / number.parts[0])) if number.parts and number.parts[0] else 1
        return 10.0 ** -len(decimals[1]) * scale
    errors = [_error(operand, text, is_rounded) for operand in node.operands]
    if node.operator in "+-(~" or not any(errors):
        return sum(errors)
    relative = sum(
        error / (float(unsigned(operand.value or 0)) or 1) for error, operand in zip(errors, node.operands, strict=True)
    )
    exponent = (node.operands[-1].value or 1) if node.operator == "^" else EXPONENTS.get(node.operator, 1)
    return relative * abs(float(exponent)) * float(unsigned(node.value or 0))


def _task(equation: Equation) -> tuple[Rational, frozenset[Rational]]:
    return equation.value, frozenset(equation.operands)


def _is_taken_back(equation: Equation) -> bool:
    """Whether a word of retraction follows soon, and after it the right value."""
    following = equation.sentence.source[equation.end : equation.end + _RETRACTION_REACH]
    retraction = _RETRACTION.search(following)
    if retraction is None:
        return False
    return any(unsigned(equation.value) in number.readings for number in find_numbers(following[retraction.end() :]))
