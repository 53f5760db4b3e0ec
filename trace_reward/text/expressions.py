"""Evaluate the tokens of an arithmetic expression exactly, within fixed limits. No code is ever run."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from .tokens import Kind, Token

MAX_TOKENS = 400
_MAX_DEPTH = 40
_MAX_BITS = 900  # Of a numerator or a denominator, so that every value also fits a float.
_MAX_FACTORIAL = 140

# A fraction bar with no spaces binds more tightly than a division: 6 ÷ 2/3 is 9.
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "bar": 3, "^": 5}
_SIGN_PRECEDENCE = 4
_END = Token(Kind.BREAK, "", 0, 0)


class Quantity(NamedTuple):
    value: Fraction
    error: float = 0.0  # How far rounded operands and irrational roots can move the value.


def evaluate(tokens: Sequence[Token], *, rounded: bool = False) -> Quantity | None:
    """The value of an expression, or None where it is malformed, ambiguous, undefined or too large.

    With `rounded`, each number may be off by its last place.
    """
    if len(tokens) > MAX_TOKENS:
        return None
    try:
        return _Parser(tokens, rounded).whole()
    except (ArithmeticError, ValueError):
        return None


class _Parser:
    """A precedence-climbing parser that computes as it reads. It raises ValueError on what it cannot read."""

    def __init__(self, tokens: Sequence[Token], rounded: bool) -> None:
        self._ahead = [_END, *(token for token in reversed(tokens) if token.kind is not Kind.UNIT)]
        self._rounded = rounded

    def whole(self) -> Quantity:
        quantity = self._expression(0, 0)
        if self._ahead[-1] is not _END:
            raise ValueError("tokens are left over")
        return quantity

    def _expression(self, min_precedence: int, depth: int) -> Quantity:
        if depth > _MAX_DEPTH:
            raise ValueError("nested too deeply")
        left = self._operand(depth)
        symbol = ""
        while True:
            token = self._ahead[-1]
            implicit = token.kind is Kind.OPEN or token.kind is Kind.FUNCTION
            if not implicit and token.kind is not Kind.OPERATOR:
                return left
            if implicit and symbol in ("/", "bar"):
                raise ValueError("6/2(1+2) has two readings")
            symbol = "*" if implicit else token.symbol
            precedence = _PRECEDENCE[symbol]
            if precedence < min_precedence:
                return left
            if not implicit:
                self._ahead.pop()
            right = self._expression(precedence if symbol == "^" else precedence + 1, depth + 1)
            left = _apply(symbol, left, right)

    def _operand(self, depth: int) -> Quantity:
        token = self._ahead[-1]
        if token.kind is Kind.OPERATOR and token.symbol == "-":
            self._ahead.pop()
            value, error = self._expression(_SIGN_PRECEDENCE, depth + 1)
            return Quantity(-value, error)
        quantity = self._atom(depth)
        while self._ahead[-1].kind in (Kind.SCALE, Kind.POSTFIX):
            token = self._ahead.pop()
            if token.kind is Kind.SCALE:
                quantity = _apply("*", quantity, Quantity(token.value))
            elif token.symbol == "!":
                quantity = Quantity(Fraction(math.factorial(_small_count(quantity))))
            else:
                quantity = _apply("^", quantity, Quantity(Fraction(2 if token.symbol == "²" else 3)))
        return quantity

    def _atom(self, depth: int) -> Quantity:
        token = self._ahead.pop()
        if token.kind is Kind.NUMBER:
            return Quantity(token.value, token.last_place if self._rounded else 0.0)
        if token.kind is Kind.OPEN:
            inside = self._expression(0, depth + 1)
            if self._ahead.pop().kind is Kind.CLOSE:
                return inside
        elif token.kind is Kind.FUNCTION and depth <= _MAX_DEPTH:
            first = self._atom(depth + 1)
            if token.symbol == "sqrt":
                if self._ahead[-1].kind is Kind.OPEN:
                    raise ValueError("this may be a root with an index")
                return _apply("^", first, Quantity(Fraction(1, 2)))
            second = self._atom(depth + 1)
            if token.symbol == "frac":
                return _apply("/", first, second)
            return Quantity(Fraction(math.comb(_small_count(first), _small_count(second))))
        raise ValueError("an operand is missing")


def _small_count(quantity: Quantity) -> int:
    if quantity.value.denominator != 1 or quantity.value > _MAX_FACTORIAL:
        raise ValueError("not a small whole number")
    return int(quantity.value)


def _apply(symbol: str, left: Quantity, right: Quantity) -> Quantity:
    """One operation. Errors are carried to first order."""
    (a, a_error), (b, b_error) = left, right
    inexact = a_error or b_error
    if symbol in ("+", "-"):
        result = Quantity(a + b if symbol == "+" else a - b, a_error + b_error)
    elif symbol == "*":
        result = Quantity(a * b, inexact and a_error * abs(b) + b_error * abs(a))
    elif symbol == "^":
        result = _power(left, right)
    else:
        result = Quantity(a / b, inexact and (a_error + b_error * abs(a / b)) / abs(b))
    if _bits(result.value) > _MAX_BITS:
        raise OverflowError
    return result


def _power(base: Quantity, exponent: Quantity) -> Quantity:
    if _bits(base.value) * abs(exponent.value) > 2 * _MAX_BITS:
        raise OverflowError
    if exponent.value.denominator == 1:
        value, error = base.value**exponent.value.numerator, 0.0
    else:
        root = math.pow(base.value, exponent.value)
        value, error = Fraction(f"{root:.12g}"), root * 1e-9
    if base.error:
        error += abs(value * exponent.value / base.value) * base.error
    if exponent.error and base.value > 0:
        error += value * abs(math.log(base.value)) * exponent.error
    return Quantity(value, error)


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())
