"""The ways in which an equation can be true although its two sides differ: rounding, and loose notation."""

import re
from collections.abc import Iterator
from fractions import Fraction

from ..text.expressions import Quantity, evaluate
from ..text.tokens import Kind, Token
from .equations import Equation

_APPROXIMATION = 0.05  # The relative error that "≈" and "about" allow.
_FLOAT_NOISE = 1e-14  # Calculators print 0.1 * 7 as 0.7000000000000001.
_MAX_CUTS = 3  # How many places are tried for the start or the end of a side.
_LOOKS_ROUNDED = re.compile(r"\.(?:\d{3}|33|6[67]|17|83|14)|\.\d+\D")
_DOTS_FOR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_REMAINDER = re.compile(
    r"(?:[\s,($]|\\[,;) ]|\\quad|\\text\{){0,8}(?:[a-z]+,? ){0,3}?(?:(?:with|and) )?(?:a )?"
    r"(?:(?:remainder|rem\.?|[Rr])(?: of| is)?(?:[\s}$:=]|\\[,;( ]){0,8}(\d{1,30})|(\d{1,30}) (?:\w+ )?(?:left|remain))"
)


def stated_remainder(equation: Equation, text: str) -> Fraction | None:
    """The 2 in "17 / 5 = 3 remainder 2"; None unless the equation is one division that is followed by a remainder."""
    divides = any(token.symbol in ("/", "bar", "frac") for token in equation.left.tokens)
    if not (divides and len(equation.left.numbers) == 2 and equation.right.is_one_number):
        return None
    match = _REMAINDER.match(text, equation.end, equation.end + 80)
    return Fraction(match[1] or match[2]) if match else None


def holds_loosely(equation: Equation) -> bool:
    """Whether any fair reading makes the equation true."""
    return any(_close(left, equation.relation, right) for left, right in _readings(equation))


def _readings(equation: Equation) -> Iterator[tuple[list[Token], list[Token]]]:
    left, right = equation.left.tokens, equation.right.tokens
    yield left, right
    if any(token.kind is Kind.SCALE for token in left + right):  # "20 / 50 * 100 = 40%", "3 + 4 = 7 million"
        yield left, _without_scales(right)
        yield _without_scales(left), right
        yield _without_scales(left), _without_scales(right)
    if any(_DOTS_FOR_THOUSANDS.fullmatch(token.symbol) for token in left + right):
        yield _dots_as_separators(left), _dots_as_separators(right)
    yield _without_restatements(left), right
    # The running style, "3 + 4 = 7 * 2 = 14"; a remark in brackets; an exclamation mark.
    ends = [index for index, token in enumerate(right) if token.kind in (Kind.OPERATOR, Kind.OPEN, Kind.POSTFIX)]
    for end in ends[:_MAX_CUTS]:
        yield left, right[:end]
    # A dash that is no sign: "minus 3 * 4 = 12", "5 apples - 3 * 4 = 12".
    if left[0].symbol == "-" and left[0].end < left[1].start:
        yield left[1:], right
    starts = [index for index in range(1, len(left)) if left[index].symbol == "-" and left[index - 1].kind is Kind.UNIT]
    for start in starts[-_MAX_CUTS:]:
        if sum(token.kind is Kind.NUMBER for token in left[start:]) > 1:
            yield left[start + 1 :], right


def _without_scales(tokens: list[Token]) -> list[Token]:
    return [token for token in tokens if token.kind is not Kind.SCALE]


def _without_restatements(tokens: list[Token]) -> list[Token]:
    """Without a bracket that says the number before it again, as in "0.2 (20%)"."""
    kinds = [token.kind for token in tokens]
    for index in range(len(tokens)):
        if kinds[index : index + 5] == [Kind.NUMBER, Kind.OPEN, Kind.NUMBER, Kind.SCALE, Kind.CLOSE]:
            return tokens[: index + 1] + tokens[index + 5 :]
    return tokens


def _dots_as_separators(tokens: list[Token]) -> list[Token]:
    return [
        token._replace(value=token.value * 1000) if _DOTS_FOR_THOUSANDS.fullmatch(token.symbol) else token
        for token in tokens
    ]


def _close(left_tokens: list[Token], relation: str, right_tokens: list[Token]) -> bool:
    """Any decimal of the result may be rounded or cut short. An operand such as 0.33 may be, but 0.25 is exact."""
    operands = [t if _LOOKS_ROUNDED.search(t.symbol) else t._replace(last_place=0.0) for t in left_tokens]
    left, right = evaluate(operands, rounded=True), evaluate(right_tokens, rounded=True)
    if left is None or right is None:
        return False
    difference = abs(left.value - right.value)
    allowed = 0.999 * (left.error + right.error)  # A whole last place is too much: 0.1 + 0.2 is not 0.4.
    if relation == "≈":
        allowed += _APPROXIMATION * abs(left.value)
    elif right.error:
        allowed += _FLOAT_NOISE * abs(left.value)
    return difference <= allowed or (difference < 1 and _is_rounded_to_whole(right, right_tokens))


def _is_rounded_to_whole(result: Quantity, tokens: list[Token]) -> bool:
    """Up or down: 10 / 3 makes 3 full boxes, and needs 4."""
    plain = all(token.kind is not Kind.SCALE for token in tokens)
    one_number = sum(token.kind is Kind.NUMBER for token in tokens) == 1
    return plain and one_number and result.value.denominator == 1 and not result.error
