"""Find the places where a text says that one arithmetic expression equals another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from ..text.expressions import Quantity, evaluate
from ..text.tokens import Kind, Token, tokenize

# A sentence goes on over a line end where the next line continues its calculation.
_SENTENCE_END = re.compile(r"\.(?<!\.\.)[ ](?=[A-Z])|\n(?![\s&\\\[\]$]{0,20}+(?:[=≈+]|approx|times|cdot))")
# Tokenizing is the costly part, so it is spent only on sentences that pass both of these.
_HAS_RELATION = re.compile(r"[=≈＝]|approx|equal| (?:is|are|was|makes|gives|yields|get|results in) [-\\$*(\dnzotfsear]")
_HAS_OPERATION = re.compile(
    r"[-−–+＋*×·⋅∗/÷^²³√!%]|\\(?:times|cdot|div|[dt]?frac|d?binom)|sqrt|\d\(| [xX] |\dx\d"
    r"|plus|minus|times|ultipl|ivid|ubtract|[Aa]dd|(?:alf|sum|product|percent) of|wice|squared|cubed|power"
)
_BOUNDARIES = (Kind.RELATION, Kind.WORD, Kind.BREAK)


@dataclass(frozen=True)
class Side:
    """An expression that could be evaluated."""

    tokens: list[Token]
    quantity: Quantity

    @property
    def numbers(self) -> list[Token]:
        return [token for token in self.tokens if token.kind is Kind.NUMBER]

    @property
    def is_one_number(self) -> bool:
        computes = any(token.kind in (Kind.FUNCTION, Kind.POSTFIX) for token in self.tokens)
        return len(self.numbers) == 1 and not computes


@dataclass(frozen=True)
class Equation:
    """One link of a chain that computes something: `a = b = c` is two equations."""

    left: Side
    relation: str  # "=", "≈", or "is" for any verb.
    right: Side
    before: Token | None  # What stands before the left side in its sentence.

    @property
    def start(self) -> int:
        return self.left.tokens[0].start

    @property
    def end(self) -> int:
        return next(token.end for token in reversed(self.right.tokens) if token.kind is not Kind.UNIT)


def find_equations(text: str) -> Iterator[Equation]:
    """The equations between purely numerical expressions, in order."""
    bounds = [0, *(match.start() for match in _SENTENCE_END.finditer(text)), len(text)]
    for start, end in pairwise(bounds):
        if _HAS_RELATION.search(text, start, end) and _HAS_OPERATION.search(text, start, end):
            yield from _equations_among(tokenize(text, start, end))


def _equations_among(tokens: list[Token]) -> Iterator[Equation]:
    bounds = [-1, *(index for index, token in enumerate(tokens) if token.kind in _BOUNDARIES), len(tokens)]
    right = None
    for previous, index, following in zip(bounds, bounds[1:], bounds[2:], strict=False):
        last_right, right = right, None
        if tokens[index].kind is not Kind.RELATION:
            continue
        before = tokens[previous] if previous >= 0 else None
        stretch = tokens[previous + 1 : index]
        chained = last_right is not None and last_right.tokens == stretch
        left = last_right if chained else _left_side(stretch, before)
        right = left and _right_side(tokens[index + 1 : following])
        if left and right and left.is_one_number and right.is_one_number and not chained:
            right = None  # "1 dozen = 12" computes nothing, and starts no chain.
        if left and right:
            yield Equation(left, tokens[index].symbol, right, before)


def _left_side(tokens: list[Token], before: Token | None) -> Side | None:
    """The expression that ends the tokens. It begins after a bracket that is still open, as in "(3 + 4 = 7)"."""
    opened = []
    for index, token in enumerate(tokens):
        if token.kind is Kind.OPEN:
            opened.append(index)
        elif token.kind is Kind.CLOSE and opened:
            opened.pop()
    if opened:
        return _side(tokens[opened[-1] + 1 :])
    if len(tokens) > 1 and tokens[0].symbol == "-" and before is not None and before.kind is not Kind.RELATION:
        is_dash = tokens[0].end < tokens[1].start or tokens[0].start == before.end
        if is_dash and before.kind is Kind.WORD:  # "cost - 3 * 4" subtracts from what is not known.
            return None
    return _side(tokens)


def _right_side(tokens: list[Token]) -> Side | None:
    """The expression that begins the tokens. It ends at a bracket that it does not both open and close."""
    opened = []
    for index, token in enumerate(tokens):
        if token.kind is Kind.OPEN:
            opened.append(index)
        elif token.kind is Kind.CLOSE:
            if not opened:
                return _side(tokens[:index])
            opened.pop()
    return _side(tokens[: opened[0]] if opened else tokens)


def _side(tokens: list[Token]) -> Side | None:
    if not tokens or any(token.kind is Kind.UNKNOWN for token in tokens):
        return None
    quantity = evaluate(tokens)
    return None if quantity is None else Side(tokens, quantity)
