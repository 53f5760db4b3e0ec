"""Find the places where a text says that one arithmetic expression equals another."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

from ..locks import cached_property
from ..text.expressions import Expression, Node, unsigned
from ..text.numbers import Rational
from ..text.sentences import ParsedSentence

_NEARBY = 160  # Characters.


@dataclass(eq=False)
class Equation:
    """One link of a chain, with a value on each side: `a = b = c` is two equations."""

    sentence: ParsedSentence
    left: Expression
    right: Expression

    @property
    def is_exact(self) -> bool:
        return self.left.root.value == self.right.root.value

    @property
    def value(self) -> Rational:
        """The value of the side that computes."""
        return cast(Rational, self._sides[0].value)

    @property
    def stated(self) -> Rational:
        return cast(Rational, self._sides[1].value)

    @property
    def operands(self) -> list[Rational]:
        """The unsigned numbers of the side that computes."""
        numbers = self._sides[0].numbers
        return [part for each in numbers for part in (each.parts if len(each.parts) == 2 else [unsigned(each.value)])]

    @property
    def start(self) -> int:
        return self.sentence.places[self.left.first][0]

    @cached_property
    def end(self) -> int:
        """Where the right side ends in the source, without its unit."""
        return self.sentence.places[self.right.first + len(self.right.kinds.rstrip("_")) - 1][1]

    @property
    def text(self) -> str:
        return self.sentence.source[self.start : self.end]

    @property
    def before(self) -> str:
        return self.sentence.source[max(self.start - _NEARBY, 0) : self.start]

    @property
    def after(self) -> str:
        return self.sentence.source[self.end : self.end + _NEARBY]

    @property
    def _sides(self) -> tuple[Node, Node]:
        left, right = self.left.root, self.right.root
        return (left, right) if left.computes else (right, left)  # "24 = 8 * 3"


def find_equations(sentences: Iterable[ParsedSentence]) -> list[Equation]:
    """Return the equations between purely numerical expressions, in order. "1 dozen = 12" computes nothing."""
    return [
        Equation(sentence, left, right)
        for sentence in sentences
        if sentence.may_equate
        for left, right in pairwise(sentence.expressions)
        if right.relation and left.root.value is not None and right.root.value is not None
        if left.root.computes or right.root.computes
    ]
