"""The values that a run of numbers and operators may have. Brackets are not read: every grouping counts."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_LONGEST_FORMULA = 6  # Operands, for which every grouping is tried.
_LONGEST_GAP = 60  # Characters between two operands: units and labels.

_OPERATORS = {
    "+": r"\+|\bplus\b|加",
    "-": r"(?<![^\W\d])[-−–]|[-−–](?![^\W\d])|\bminus\b|减",
    "^": r"\^|\*\*",
    "*": r"[*×·⋅]|\\times|\\cdot|\b(?:times|multiplied by)\b|(?<![^\W\d])x(?![^\W\d])|乘|\A\s*(?:of\b|\)?\s*\(\s*\Z)",
    "/": r"/(?![^\W\d])|÷|\\div|\}\s*\{|\bdivided by\b|除",
}
_OPERATOR = re.compile("|".join(f"({pattern})" for pattern in _OPERATORS.values()))
_BREAK = re.compile(r"[=≈,;]|\\approx|\b(?:is|equals|gives|so)\b")


class Operand(NamedTuple):
    value: float
    sources: int  # One bit for each of the question's numbers that it rests on.


def operator_in(gap: str) -> str | None:
    """The operator that joins the numbers on both sides of `gap`, if there is one."""
    if len(gap) > _LONGEST_GAP or _BREAK.search(gap):
        return None
    found = [list(_OPERATORS)[match.lastindex - 1] for match in _OPERATOR.finditer(gap) if match.lastindex]
    return next((operator for operator in found if operator in "+-"), found[-1] if found else None)


def formula_values(operands: Sequence[Operand], operators: Sequence[str]) -> Iterator[Operand]:
    """The values of a formula and of its parts."""
    if len(operands) > _LONGEST_FORMULA:
        yield from _by_precedence(operands, operators)
        return
    spans = {(index, index): {operand} for index, operand in enumerate(operands)}
    for length in range(1, len(operands)):
        for first in range(len(operands) - length):
            last = first + length
            spans[first, last] = {
                _apply(left, operators[middle], right)
                for middle in range(first, last)
                for left in spans[first, middle]
                for right in spans[middle + 1, last]
            }
            yield from sorted(spans[first, last])


def _by_precedence(operands: Sequence[Operand], operators: Sequence[str]) -> Iterator[Operand]:
    """A long formula as a sum of products; and as a mean, with its last operator applied to all before it."""
    total, sign, product = Operand(0, 0), "+", operands[0]
    for operator, operand in zip(operators, operands[1:], strict=True):
        so_far = _apply(total, sign, product)
        if operator in "+-":
            yield product
            total, sign, product = so_far, operator, operand
        else:
            product = _apply(product, operator, operand)
    yield from (product, _apply(total, sign, product), _apply(so_far, operator, operand))


def _apply(left: Operand, operator: str, right: Operand) -> Operand:
    first, second = left.value, right.value
    if operator == "+":
        value = first + second
    elif operator == "-":
        value = first - second
    elif operator == "*":
        value = first * second
    elif operator == "/":
        value = first / second if second else 0.0
    else:
        value = abs(first) ** second if 1e-6 < abs(first) < 1e6 and abs(second) < 40 else 0.0
    cancels = left.sources == right.sources and (operator, value) in (("-", 0), ("/", 1))  # "9 - 9" uses no 9.
    vanishes = operator == "*" and Operand(0, 0) in (left, right)
    return Operand(value, 0 if cancels or vanishes else left.sources | right.sources)
