"""Follow working that is written in words, as in "Subtracting these 10 elves from the 40 leaves 30"."""

import math
import operator
from collections.abc import Iterator
from functools import reduce
from itertools import permutations

from ..text.numbers import Number
from ..text.sentences import ParsedSentence, magnitude
from .ledger import Ledger, union
from .question import Question

_OPERATIONS = dict.fromkeys(("add", "sum"), operator.add)  # By the stem of their names.
_OPERATIONS |= {"subtr": operator.sub, "multi": operator.mul, "divid": operator.truediv}
_OPERAND_REACH = 10  # How many of the latest numbers a step of two operands may use. One of three may use half as many.
_ROUNDED_OPERAND = 1e-3  # The relative error that an operand such as 3.333 leaves in a result.


class ProseLedger(Ledger):
    """A more lenient ledger, for a trace whose answer the strict one could not reach.

    Prose names an operation, and refers to operands that it wrote earlier. So where this sentence or the one before
    names one, it is tried on all the latest numbers. If that fails, the sentence's last number is taken on trust,
    unless it is the answer.
    """

    def __init__(self, question: Question, answer: Number) -> None:
        super().__init__(question)
        self._answer = magnitude(answer.value)
        self._written: dict[float, int] = {}
        self._keywords: tuple[str, ...] = ()
        self._unfollowed: set[float] = set()

    def followed_share(self) -> float:
        """Return the share of the trace's new numbers that were followed, and neither trusted nor unexplained."""
        return 1 - len(self._unfollowed) / max(len(self._unfollowed | self._results.keys()), 1)

    def read(self, sentence: ParsedSentence, by_tool: bool = False) -> None:
        self._named = {_OPERATIONS[word] for word in (*self._keywords, *sentence.keywords) if word in _OPERATIONS}
        self._keywords, self._numbers = sentence.keywords, sentence.numbers
        super().read(sentence, by_tool)

    def _note_formula(self, value: float, sources: int) -> None:
        super()._note_formula(value, sources)
        self._remember(value, sources)

    def _read_number(self, number: Number, has_variable: bool, is_claimed: bool) -> int | None:
        value, sources = magnitude(number.value), super()._read_number(number, has_variable, is_claimed)
        if not is_claimed and (value == self._answer or value not in self._written):
            found = list(self._named_steps(value))
            if value == self._answer and number is not self._numbers[0]:  # It may happen to equal a given.
                found += self._mental_steps(value, has_variable)
            if not found and sources is None and value != self._answer:
                self._unfollowed.add(value)
                if self._named and number is self._numbers[-1]:
                    found = [each for _, each in self._nearby]
            if found:
                sources = self._results[value] = self._known[value] = union([sources or 0, *found])
        if sources is not None:
            self._remember(value, sources)
        elif is_claimed:
            self._unfollowed.add(value)
        return sources

    def _remember(self, value: float, sources: int) -> None:
        earlier = [each for each in self._written.items() if each[0] != value]
        self._written = dict([*earlier, (value, sources)][-_OPERAND_REACH:])

    def _named_steps(self, target: float) -> Iterator[int]:
        pool = [each for each in self._written.items() if each[0]]
        for operation in self._named:
            for operands in (*permutations(pool, 2), *permutations(pool[-_OPERAND_REACH // 2 :], 3), self._nearby[-2:]):
                values = [value for value, _ in operands if value]
                tolerance = _ROUNDED_OPERAND if any(round(value, 2) != value for value in (*values, target)) else 1e-9
                is_step = len(values) > 1 and (1 not in values or operation in (operator.add, operator.sub))
                if is_step and math.isclose(reduce(operation, values), target, rel_tol=tolerance):
                    yield union(sources for _, sources in operands)
