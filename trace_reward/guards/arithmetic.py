"""Check the calculations that a text writes out."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

from ..text.numbers import find_numbers
from .doubts import is_doubtful
from .equations import Equation, find_equations
from .readings import holds_loosely, stated_remainder

_RETRACTION = re.compile(
    r"\b(?:wait|no|oops|sorry|actually|mistake|error|wrong|incorrect|correction|not right|I mean|miscalculat\w+)\b",
    re.IGNORECASE,
)
_MOST_INEXACT = 2000  # Judging these is the costly part, and only a loop writes more.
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
    """The false calculations in a text, in order.

    Reads plain text, LaTeX and English words, with units, percentages, rounding, remainders and chains of equals
    signs. It says nothing where it is unsure: about algebra, modular arithmetic, other bases, unit conversions, or an
    equation that the text itself calls a contradiction. It runs no code, and takes linear time on any text. Reading
    stops after 2,000 equations that are not exactly true.

    Example:
        >>> [(step.text, int(step.value)) for step in check_steps("She has 3 + 4 = 7 pens, worth 7 * $2 = $15.")]
        [('7 * $2 = $15', 14)]
    """
    if not isinstance(text, str):
        raise TypeError(f"check_steps takes one string, got {type(text).__name__}. Pass a message's `content`.")
    return [calculation for calculation in read_calculations(text) if not calculation.holds]


@lru_cache(maxsize=4)  # Several checks of one trace read it in turn.
def read_calculations(text: str) -> tuple[Calculation, ...]:
    """The calculations that could be judged, true and false, in order."""
    calculations, inexact = [], 0
    for equation in find_equations(text):
        exact = equation.left.quantity.value == equation.right.quantity.value
        inexact += not exact
        if inexact > _MOST_INEXACT:
            break
        holds = exact or _verdict(equation, text)
        if holds is not None:
            calculations.append(_calculation(equation, text, holds))
    return _with_corrections(calculations, text)


def _calculation(equation: Equation, text: str, holds: bool) -> Calculation:
    computed, stated = equation.left, equation.right
    if computed.is_one_number:  # "24 = 8 * 3"
        computed, stated = stated, computed
    start, end = equation.start, equation.end
    operands = tuple(abs(number.value) for number in computed.numbers)
    return Calculation(text[start:end], start, end, computed.quantity.value, stated.quantity.value, operands, holds)


def _verdict(equation: Equation, text: str) -> bool | None:
    """Whether an equation whose sides differ is true after all; None where that is unsure."""
    remainder = stated_remainder(equation, text)
    if remainder is not None:
        dividend, divisor = (number.value for number in equation.left.numbers)
        holds = dividend == abs(equation.right.quantity.value) * divisor + remainder
    else:
        holds = holds_loosely(equation)
    if holds:
        return True
    return None if is_doubtful(equation, text) else False


def _with_corrections(calculations: list[Calculation], text: str) -> tuple[Calculation, ...]:
    last_done_rightly = {_task(calculation): calculation.start for calculation in calculations if calculation.holds}
    marked = []
    for calculation in calculations:
        if not calculation.holds:
            redone = last_done_rightly.get(_task(calculation), -1) > calculation.start
            calculation = replace(calculation, corrected=redone or _is_taken_back(calculation, text))
        marked.append(calculation)
    return tuple(marked)


def _task(calculation: Calculation) -> tuple[Fraction, frozenset[Fraction]]:
    return calculation.value, frozenset(calculation.operands)


def _is_taken_back(calculation: Calculation, text: str) -> bool:
    """Whether a word of retraction follows soon, and after it the right value."""
    following = text[calculation.end : calculation.end + _RETRACTION_REACH]
    retraction = _RETRACTION.search(following)
    if retraction is None:
        return False
    return any(abs(calculation.value) in number.readings for number in find_numbers(following[retraction.end() :]))
