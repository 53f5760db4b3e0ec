"""What one sentence says: its words, numbers and expressions. All the guards work on these."""

import re
from itertools import pairwise

from ..locks import cached_property
from ..segmentation import split_sentences
from .expressions import Expression, find_expressions
from .numbers import Number, Rational, find_numbers
from .tokens import EQUATING, OPENING, OPERATING, blank_number, read_kinds, read_places, read_words, with_plain_spaces
from .vocabulary import stem

_LIST_MARKER = re.compile(r"(?:(?:[-*+•>]|#{1,6}|\d{1,3}[.):]|[Ss]tep \d{1,3}[.:]?)\**+\s++|\*\*){0,4}")
_VARIABLES = frozenset("bcdefghjklmnpqrstuvwxyz")
_OPERATORS = frozenset("+-*/")
_RELATIONS = frozenset([*"=≈<>≤≥≡", "==", "<=", ">=", "\\equiv", "\\le", "\\leq", "\\ge", "\\geq"])
_HYPOTHESES = frozenset({"if", "assume", "assuming", "suppose", "contradiction", "contradicts", "otherwise"})
_LARGEST = 10**150  # The product of two magnitudes still fits a float.


class ParsedSentence:
    """One sentence of `source`. Each part is worked out once, when it is first asked for.

    Attributes:
        text: The sentence without its list marker. It stands at `source[start:]`.
        words: Its words, signs and runs of digits, each in one spelling.
        shape: The same with every number as "0".
    """

    def __init__(self, source: str, start: int = 0, end: int | None = None) -> None:
        marker = _LIST_MARKER.match(source, start, len(source) if end is None else end)
        self.source, self.start = source, marker.end() if marker else start
        self.text = with_plain_spaces(source[self.start : end])
        self.words = read_words(self.text)
        self.shape = tuple(map(blank_number, self.words))

    @cached_property
    def numbers(self) -> list[Number]:
        return find_numbers(self.text)

    @cached_property
    def values(self) -> set[float]:
        """The magnitude of each number, and of the parts of a fraction or a percentage."""
        values = set()
        for number in self.numbers:
            values.add(magnitude(number.value))
            if number.parts:
                values.update(map(magnitude, number.parts))
        return values

    @cached_property
    def keywords(self) -> tuple[str, ...]:
        """The runs of digits, and the stems of the words that say something about a subject."""
        return tuple(filter(None, map(stem, self.words)))

    @cached_property
    def topics(self) -> set[str]:
        return {keyword for keyword in self.keywords if not keyword[0].isdigit()}

    @cached_property
    def terms(self) -> set[str | float]:
        return {*self.topics, *self.values}

    @property
    def has_variable(self) -> bool:
        return not _VARIABLES.isdisjoint(self.words)

    @property
    def supposes(self) -> bool:
        return not _HYPOTHESES.isdisjoint(self.words)

    @property
    def names_an_operation(self) -> bool:
        return any(kind in self.kinds for kind in "ASMD")

    @property
    def has_operator(self) -> bool:
        return not _OPERATORS.isdisjoint(self.words)

    @property
    def may_equate(self) -> bool:
        """A quick test that every sentence with an equation between numbers passes."""
        if self.shape.count("0") < 2 or EQUATING.isdisjoint(self.words) or not self._may_compute:
            return False
        after_a_number = self.shape[self.shape.index("0") :]
        return any(word in EQUATING and following in OPENING for word, following in pairwise(after_a_number))

    @property
    def is_formula(self) -> bool:
        """Whether it relates things by a sign or as in "7 plus 5 is 12", and says more than "x = x" or "1 + 1 = 2"."""
        says_a_sum = "is" in self.words and self.shape.count("0") > 2 and self.has_operator
        if _RELATIONS.isdisjoint(self.words) and not says_a_sum:
            return False
        variables = len(_VARIABLES.intersection(self.words))
        return len(set(self.keywords)) + variables >= (2 if variables else 3)

    @cached_property
    def kinds(self) -> str:
        """The kind of each token, with each of `numbers` as one token."""
        return read_kinds(self.text, self.numbers)

    @cached_property
    def places(self) -> list[tuple[int, int]]:
        """Where each token of `kinds` stands in `source`."""
        return [(self.start + start, self.start + end) for start, end in read_places(self.text, self.numbers)]

    @cached_property
    def expressions(self) -> list[Expression]:
        """The expressions that hold a number; none if the sentence computes nothing."""
        if self._may_compute and (len(self.numbers) > 1 or any(number.parts for number in self.numbers)):
            return find_expressions(self.kinds, self.numbers)
        return []

    @property
    def _may_compute(self) -> bool:
        return not OPERATING.isdisjoint(self.words) or "(" in self.text or "!" in self.text


def read_sentences(text: str) -> list[ParsedSentence]:
    return [ParsedSentence(text, span.start, span.end) for span in split_sentences(text)]


def magnitude(value: Rational) -> float:
    """Return a value without its sign, rounded so that two ways to compute it give the same key."""
    if isinstance(value, int):
        return value if 0 <= value <= _LARGEST else min(abs(value), _LARGEST)
    top, bottom = abs(value.numerator), value.denominator
    return round(top / bottom, 7) if top < _LARGEST * bottom else _LARGEST
