"""Keep account of which numbers of a trace come from the question, and which come from nowhere.

A number is derived when numbers already known give it: the question's, common constants and earlier results. Either the
formula is written out, or the operands stand close by. Each number carries its sources: one bit for each of the
question's numbers that it rests on.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import combinations, pairwise
from operator import or_

from ..text.expressions import Node, unsigned
from ..text.numbers import Number
from ..text.sentences import ParsedSentence, magnitude
from ..text.units import conversion_factors, named_units
from .question import Question

_CONSTANTS = (*range(13), 0.5, 0.25, 0.1, 0.05, 0.01, 3.14, 24, 30, 31, 52, 60, 90, 100, 180, 360, 1000)
_NEARBY = 6  # How many of the latest numbers may give a result without a formula.
_ROUNDABLE = 8  # How many of the latest inexact values may be written rounded.
_LONGEST_TOTAL = 8  # How many of the latest results may be added up without a formula.
_MOST_UNEXPLAINED = 2  # Numbers from nowhere in one sentence, after which only formulas count in it.
_TOLERANCE = 1e-6  # Relative. Magnitudes are rounded, so a third is 0.3333333.

Operand = tuple[float, int]  # A magnitude and its sources.


class Ledger:
    """Reads the sentences of a trace in order, and tells how much of the question a number rests on.

    Attributes:
        given_count: How many distinct numbers the question's core gives.
    """

    def __init__(self, question: Question) -> None:
        self._conversions = conversion_factors(named_units(" ".join(each.text for each in question.core)))
        self._known: dict[float, int] = dict.fromkeys([*_CONSTANTS, *self._conversions], 0)
        self._givens: set[float] = set()
        self._results: dict[float, int] = {}
        self._formula_values: dict[float, int] = {}
        self._inexact: list[Operand] = []
        self._nearby: list[Operand] = []
        self._unused: dict[float, int] = {}  # Results that no formula has taken up yet.
        bits: dict[float, int] = {}
        for value, forms in _given_forms(number for sentence in question.sentences for number in sentence.numbers):
            bit = bits.setdefault(value, 1 << len(bits))
            self._givens.update(forms)
            self._known.update({form: self._known.get(form, 0) | bit for form in forms})
        self._stated = list(bits.items())[-_NEARBY:]
        # "One" is mostly an article or a rate's unit, so nobody is asked to use it.
        self._counted = union(bit for value, bit in bits.items() if value != 1) or 1
        core = {magnitude(number.value) for sentence in question.core for number in sentence.numbers}
        self.given_count = len(core - {1}) or 1

    def givens_behind(self, number: Number) -> int:
        """Count the question's numbers that this one rests on as a result; 0 if it never was a result."""
        sources = union(self._results.get(spelling, 0) for spelling in _spellings(number))
        return (sources & self._counted).bit_count()

    def has_formula(self, number: Number) -> bool:
        """Whether a formula that was written out gives this number, perhaps rounded."""
        return not self._formula_values.keys().isdisjoint(_spellings(number))

    def most_givens_joined(self) -> int:
        return max(((sources & self._counted).bit_count() for sources in self._results.values()), default=0)

    def knows(self, numbers: Iterable[Number]) -> bool:
        return all(magnitude(number.value) in self._known for number in numbers)

    def read(self, sentence: ParsedSentence, by_tool: bool = False) -> None:
        """Take in a sentence. In a tool's step, the last number rests on all the others, with or without a formula."""
        if "0" not in sentence.shape or not sentence.numbers:
            return
        expressions = sentence.expressions
        roots = [expression.root for expression in expressions if expression.root.operands]
        formulas = {numbers[-1].start: root for root in roots if (numbers := root.numbers)}
        # What a formula is said to equal must come from that formula, and not from its operands in some other way.
        claimed = {
            right.root.number.start
            for left, right in pairwise(expressions)
            if right.relation and right.root.number and left.root.operands[1:] and left.root.value is not None
        }
        sources: dict[int, int | None] = {}
        carried, has_variable = len(self._nearby), sentence.has_variable
        unexplained = spent = 0
        *arguments, last = sentence.numbers
        tool_result = last if by_tool and all(each.value != last.value for each in arguments) else None
        for number in sentence.numbers:
            if number is tool_result and not unexplained and not self.has_formula(number):
                self._note_formula(magnitude(number.value), union(filter(None, sources.values())))
            if spent and self.has_formula(number):  # Later steps go on from the result, not from its operands.
                del self._nearby[-spent:]
            if unexplained > _MOST_UNEXPLAINED:  # In a long list of numbers, some are bound to give others.
                self._nearby, self._unused, carried = [], {}, 0
            found = sources[number.start] = self._read_number(number, has_variable, number.start in claimed)
            if found is None:
                unexplained += 1
            else:
                self._nearby.append((magnitude(number.value), found))
            spent = self._read_formula(formulas[number.start], sources) if number.start in formulas else 0
        # The next sentence may use this one's numbers, and always the last two.
        self._nearby = self._nearby[-min(max(len(self._nearby) - carried, 2), _NEARBY) :]

    def _read_formula(self, root: Node, sources: dict[int, int | None]) -> int:
        """Note the values of a formula and of its parts. Return how many known operands it uses up."""
        operands = [(magnitude(number.value), sources[number.start]) for number in root.numbers]
        values = {value for value, _ in operands}
        has_twins = len(operands) > max(len(values), 2)
        # Neither "321 * 1" nor "12 + 5 - 5" works anything out.
        for value, found in _steps(root, sources, is_whole=True):
            if found is not None and (value, found) not in operands and not (has_twins and value in values):
                self._note_formula(value, found)
        for value in values:
            self._unused.pop(value, None)
        keeps_operands = root.value is None or root.operator == "%"  # After "20% of 60", the 60 is still needed.
        return 0 if keeps_operands else sum(found is not None for _, found in operands)

    def _note_formula(self, value: float, sources: int) -> None:
        self._formula_values[value] = self._formula_values.get(value, 0) | sources
        if value % 1:
            self._inexact = [*self._inexact[1 - _ROUNDABLE :], (value, sources)]

    def _read_number(self, number: Number, has_variable: bool, is_claimed: bool) -> int | None:
        """Return what a number rests on, or None if it comes from nowhere."""
        spellings = _spellings(number)
        value = spellings[0]
        if len(number.parts) > 1 and None not in (parts := [self._known.get(magnitude(part)) for part in number.parts]):
            self._note_formula(value, union(filter(None, parts)))
        found = [self._formula_values[spelling] for spelling in spellings if spelling in self._formula_values]
        if not found and value not in self._results and (is_claimed or has_variable or value not in self._givens):
            if self._inexact and (found := self._rounded(value)):
                self._formula_values[value] = union(found)
            elif not is_claimed:
                for spelling in spellings:
                    found += self._mental_steps(spelling, has_variable)
        if found:
            if value not in self._results:
                self._unused = dict([*self._unused.items(), (value, union(found))][-_LONGEST_TOTAL:])
            for spelling in spellings:
                self._results[spelling] = union([self._results.get(spelling, 0), *found])
                self._known[spelling] = union([self._known.get(spelling, 0), *found])
        return self._known.get(value, self._known.get(spellings[-1]))

    def _rounded(self, value: float) -> list[int]:
        near = [(abs(exact - value), sources) for exact, sources in self._inexact if abs(exact - value) < 1]
        if not near:
            return []
        last_place = next((10**-places for places in range(7) if round(value, places) == value), 0)
        return [sources for distance, sources in near if distance < last_place]

    def _mental_steps(self, target: float, has_variable: bool) -> Iterator[int]:
        """Yield the sources of each way to `target` without a formula: one operation, a total, or a change of unit."""
        low, high = target * (1 - _TOLERANCE), target * (1 + _TOLERANCE)
        nearby, unused = self._nearby[-_NEARBY:], list(self._unused.items())
        operands = [*nearby, *(result for result in unused[-2:] if result[0] not in dict(nearby))] if unused else nearby
        if has_variable:  # "x + 4x" holds a 1.
            operands = [*operands, (1, 0)]
        for (a, first), (b, second) in combinations(sorted(operands), 2):
            grows = low <= a + b <= high or low <= a * b <= high
            shrinks = 0 < a < b and (low <= b - a <= high or low <= b / a <= high or low <= a / b <= high)
            if (grows or shrinks) and a and target not in (a, b):
                yield first | second
        for terms in (nearby, unused):
            total, sources = 0.0, 0
            for count, (value, found) in enumerate(reversed(terms) if len(terms) > 2 else (), start=1):
                total, sources = total + value, sources | found
                if count > 2 and low <= total <= high:
                    yield sources
        for value, sources in nearby[-2:] or self._stated if target and self._conversions else ():
            if value and round(max(value / target, target / value), 6) in self._conversions:
                yield sources


def _steps(node: Node, sources: dict[int, int | None], is_whole: bool = False) -> list[tuple[float, int | None]]:
    """Return the value and the sources of each part of a formula, and last those of the whole."""
    if node.number:
        return [(magnitude(node.number.value), sources[node.number.start])]
    steps, parts = [], []
    for operand in node.operands:
        steps += _steps(operand, sources)
        parts.append(steps[-1][1])
    if node.value is None or None in parts:
        return [*steps, (0, None)]
    value = magnitude(node.value)
    cancels = (
        not is_whole and len(parts) == 2 and parts[0] == parts[1] and (node.operator, value) in (("-", 0), ("/", 1))
    )
    is_idle = cancels or (node.operator == "*" and not value)  # Neither "9 - 9 + 5" nor "0 * 9" uses the 9.
    return [*steps, (value, 0 if is_idle else union(filter(None, parts)))]


def union(sources: Iterable[int]) -> int:
    return reduce(or_, sources, 0)


def _spellings(number: Number) -> list[float]:
    """20% may be meant as 0.2 or as 20, and 3 million as 3."""
    return list(map(magnitude, number.readings)) if len(number.parts) == 1 else [magnitude(number.value)]


def _given_forms(numbers: Iterable[Number]) -> Iterator[tuple[float, list[float]]]:
    """Yield each given, and the values as which it may enter a calculation: a rise of 20% as 1.2, and half as a 2."""
    for number in numbers:
        value, forms = unsigned(number.value), list(number.readings)
        if number.parts and value < 1:
            forms += [1 - value, 1 + value]
            if len(number.parts) == 1:
                forms += [100 - 100 * value, 100 + 100 * value]
        yield magnitude(value), list(map(magnitude, forms))
