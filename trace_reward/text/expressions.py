"""The grammar of expressions, which the arithmetic check and derivation share. No code is ever run.

An expression is parsed into a tree of exact values. A part that is unknown, ambiguous or too large has no value, and
neither has anything that is computed from it.
"""

import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from .numbers import Number, Rational

_MAX_TOKENS = 400
_MAX_DEPTH = 40
_MAX_BITS = 900  # Of a numerator or a denominator, so that every value also fits a float.
_MAX_FACTORIAL = 140

# Where a sentence's `kinds` hold the first string, each match is overwritten with a kind. "_" marks a skipped token.
_WORD = "[wloASMD]"
_REWRITES = [
    ("a", re.compile(r"a(?=[wsoiASMD])"), "w"),  # "a day"
    ("X", re.compile(r"(?<=[0)wl])X(?=[0(f])"), "*"),  # "6 x 200"
    ("o", re.compile(r"o(?<=[0)]o)(?=[0(f])"), "%"),  # "20% of 50"
    ("*", re.compile(r"\*(?=[.sk]|\Z)"), "."),  # "6 times."
    ("n", re.compile(r"n(?<!nn)n*+(?=[=≈])"), "_"),  # The next line continues the chain.
    ("(", re.compile(r"\((?<![-+*/].)(?:[wlsoka/]|\(w+\)){1,8}\)(?<!\([la]\))"), "_"),  # "8 (this week)"
    ("/", re.compile(r"/[wl]"), "_"),  # "$6/plate"
    ("w-w", re.compile(r"(?<=w)-(?=w)"), "_"),
    ("", re.compile(r"[²³^](?<=[wl_].)(?:(?<!\^)|0|\(0\))"), "_"),  # "12 m²"
    (
        "",
        re.compile(rf"(?<=[0)!²³_]){_WORD}(?:_*+{_WORD}){{0,4}}+(?=_*+[-+*/)=≈i])|(?<=0)l"),
        "_",
    ),  # "3 red apples + 4"
]
_PHRASE = re.compile(r"([ASMD])(o?)0k0(?=[=≈i])")  # "Subtracting 3 from 10 gives"
_PHRASE_SIGNS = {"A": ".+", "S": "~+", "M": ".*", "D": "./"}
_BRACKET_OR_BREAK = re.compile(r"[()c]|[^-+*/^%!²³~0?xXlafbr_()c]+")
_STRETCH = re.compile(r"[-+*/^~0?xXlafbr(c][-+*/^%!²³~0?xXlafbr_()c]*+")
_COMPUTES = re.compile(r"[-+*/^!²³fbr]|[0)][o(0]|X|0k0")
_NUMBER = re.compile("[0?]")
_UNKNOWN_KINDS = frozenset("?xXlac")  # An expression that holds one has no value, and need not be parsed.
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "%": 2, "^": 4}
_SIGN_PRECEDENCE = 3
EXPONENTS: dict[str, Rational] = {"²": 2, "³": 3, "r": Fraction(1, 2)}


class Node(NamedTuple):
    """One number, or one operation on other nodes."""

    value: Rational | None
    operator: str = ""
    operands: tuple["Node", ...] = ()
    number: Number | None = None

    @property
    def numbers(self) -> list[Number]:
        numbers = [self.number] if self.number else []
        for node in self.operands:
            numbers += node.numbers
        return numbers

    @property
    def computes(self) -> bool:
        """Whether it is more than one number. "48/2" is one number, and also a division."""
        if self.number:
            return len(self.number.parts) == 2 and not self.number.in_words
        return self.operator not in ("(", "~") or self.operands[0].computes


class Expression(NamedTuple):
    """An expression, which starts at the token `first` of its sentence."""

    root: Node
    first: int
    kinds: str  # With "_" for its units.
    relation: str  # What joins it to the expression before it: "=", "≈", "i" for a verb, or nothing.


_UNKNOWN = Node(None)


def find_expressions(kinds: str, numbers: Sequence[Number]) -> list[Expression]:
    """Return the expressions among a sentence's tokens that hold a number; none if the sentence computes nothing."""
    if not _COMPUTES.search(kinds) and not any(number.parts for number in numbers):
        return []
    number_at = dict(zip((match.start() for match in _NUMBER.finditer(kinds)), numbers, strict=True))
    kinds, expressions, previous_end = _rewritten(kinds), [], -2
    for match in _STRETCH.finditer(kinds):
        first, end = match.span()
        if "0" not in match[0] or end - first > _MAX_TOKENS:
            continue
        before = kinds[first - 1 : first] if first else "="
        relation = before if first == previous_end + 1 and before in "=≈i" else ""
        subtracts_from_a_word = match[0][0] == "-" and before not in "=≈in"  # "cost - 3 * 4"
        if subtracts_from_a_word or not _UNKNOWN_KINDS.isdisjoint(match[0]):
            root = _UNKNOWN
        elif match[0] == "0":
            root = _leaf(number_at[first])
        else:
            tokens = [(kind, number_at.get(place)) for place, kind in enumerate(match[0], first) if kind != "_"]
            root = _ExpressionParser(tokens).expression(0, 0)
        expressions.append(Expression(root, first, match[0], relation))
        previous_end = end
    return expressions


def operate(operator: str, *operands: Node) -> Node:
    """Return the node for one operation."""
    left, right = operands[0].value, operands[-1].value
    try:
        value = None if left is None or right is None else _compute(operator, left, right)
    except (ArithmeticError, ValueError):
        value = None
    return Node(value if value is None or _bits(value) <= _MAX_BITS else None, operator, operands)


def unsigned(value: Rational) -> Rational:
    return -value if value < 0 else value


def leftmost(node: Node) -> Iterator[Node]:
    """Yield a node and each of its beginnings: 7 * 2 + 1, 7 * 2 and 7."""
    yield node
    if node.operands and node.operator not in "(~fbr":
        yield from leftmost(node.operands[0])


def _leaf(number: Number) -> Node:
    return Node(number.value if _bits(number.value) <= _MAX_BITS else None, "", (), number)


def _rewritten(kinds: str) -> str:
    """Mark units and labels as skipped, settle the tokens that have two meanings, and break at unpaired brackets."""
    for needed, pattern, kind in _REWRITES:
        if needed in kinds:
            kinds = pattern.sub(lambda match: kind * len(match[0]), kinds)  # noqa: B023
    kinds = _PHRASE.sub(lambda match: f"{'.' * len(match[2])}{'0'.join(_PHRASE_SIGNS[match[1]])}0", kinds)
    if "(" not in kinds and ")" not in kinds:
        return kinds
    tokens, opened = list(kinds.replace("(", ".").replace(")", ".")), []
    for match in _BRACKET_OR_BREAK.finditer(kinds):
        if match[0] in "(c":
            opened.append(match.start())
        elif match[0] == ")" and opened:
            start = opened.pop()
            tokens[start], tokens[match.start()] = kinds[start], ")"
        else:
            opened.clear()
    return "".join(tokens)


class _ExpressionParser:
    """A precedence-climbing parser. It never fails: what it cannot read becomes an unknown operand."""

    def __init__(self, tokens: list[tuple[str, Number | None]]) -> None:
        self._ahead = [(")", None), *reversed(tokens)]

    def expression(self, min_precedence: int, depth: int) -> Node:
        left = self._operand(depth)
        while (kind := self._ahead[-1][0]) != ")":
            operator = kind if kind in _PRECEDENCE else self._implied_operator(left)
            precedence = _PRECEDENCE.get(operator, 2)
            if precedence < min_precedence:
                break
            if kind in _PRECEDENCE:
                self._ahead.pop()
            right = self.expression(precedence if operator == "^" else precedence + 1, depth + 1)
            is_ambiguous = operator == "^" and any(node.number and node.number.parts for node in (left, right))  # 2^3/4
            left = operate("?" if is_ambiguous else operator, left, right)
        return left

    def _implied_operator(self, left: Node) -> str:
        """Return the operator between two operands that stand side by side."""
        kind, number = self._ahead[-1]
        if kind == "0" and number and number.value < 0:  # "5 -3"
            return "+"
        divides = left.operator == "/" or (left.number is not None and left.computes)  # 6/2(1+2) has two readings.
        return "*" if kind in "(fbr" and not divides else "?"

    def _operand(self, depth: int) -> Node:
        kind, number = self._ahead[-1]
        if depth > _MAX_DEPTH:
            del self._ahead[1:]
            return _UNKNOWN
        if kind in "-~":
            self._ahead.pop()
            return operate("~", self.expression(_SIGN_PRECEDENCE, depth + 1))
        if kind == "0" and number and self._ahead[-2][0] in "^²³" and number.value < 0:  # -2^2 is -4.
            self._ahead[-1] = (kind, number._replace(value=-number.value))
            return operate("~", self.expression(_SIGN_PRECEDENCE, depth + 1))
        node = self._atom(depth)
        if self._ahead[-1][0] in "!²³":
            node = operate(self._ahead.pop()[0], node)
        return node

    def _atom(self, depth: int) -> Node:
        kind, number = self._ahead[-1]
        if kind == ")" or kind in _PRECEDENCE or depth > _MAX_DEPTH:
            return _UNKNOWN
        self._ahead.pop()
        if kind == "0" and number:
            return _leaf(number)
        if kind == "(":
            inside = self.expression(0, depth + 1)
            del self._ahead[max(len(self._ahead) - 1, 1) :]
            return operate("(", inside)
        if kind == "r":
            inside = self._atom(depth + 1)
            if inside.number and inside.computes:  # In "√16/2" the root takes only the 16.
                top, bottom = (_leaf(inside.number._replace(value=part, parts=())) for part in inside.number.parts)
                return operate("/", operate("r", top), bottom)
            root = operate("r", inside)
            return operate("?", root) if self._ahead[-1][0] == "(" else root  # It may be \sqrt[3]{8}.
        return operate(kind, self._atom(depth + 1), self._atom(depth + 1)) if kind in "fb" else _UNKNOWN


def _compute(operator: str, left: Rational, right: Rational) -> Rational | None:
    match operator:
        case "+":
            return left + right
        case "-":
            return left - right
        case "*" | "%":
            return left * right
        case "/" | "f":
            return left // right if left % right == 0 else Fraction(left, right)
        case "(" | "~":
            return left if operator == "(" else -left
        case "^" | "²" | "³" | "r":
            return _power(left, EXPONENTS.get(operator, right))
        case "!" | "b" if left.denominator == right.denominator == 1 and left <= _MAX_FACTORIAL:
            return math.factorial(int(left)) if operator == "!" else math.comb(int(left), int(right))
    return None


def _power(base: Rational, exponent: Rational) -> Rational | None:
    if _bits(base) * unsigned(exponent) > 2 * _MAX_BITS:
        return None
    if exponent.denominator == 1:
        return Fraction(base) ** exponent.numerator
    return Fraction(f"{math.pow(base, exponent):.15g}")


def _bits(value: Rational) -> int:
    return (abs(value.numerator) | value.denominator).bit_length()
