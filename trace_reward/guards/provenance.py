"""Keep account of which of the question's numbers each number of a trace rests on.

A number is a result if a formula gives it, or if it is one operation away from the numbers just before it. Any other
new number is taken on trust, since it may come from a step that we cannot follow, or from general knowledge. Each
number carries its sources: one bit for each of the question's numbers, and the bit `TRUSTED`.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import combinations, islice
from operator import or_

from ..text.expressions import Node, unsigned
from ..text.numbers import Number
from ..text.sentences import ParsedSentence, magnitude
from ..text.units import conversion_factors, named_units
from .question import Question

TRUSTED = 1
_CONSTANTS = (*range(13), 0.5, 0.25, 0.1, 0.05, 0.01, 3.14, 24, 30, 31, 52, 60, 90, 100, 180, 360, 1000)
_NEARBY = 6  # How many of the latest numbers, and of the latest results, may give a result without a formula.
_MOST_TRUSTED = 2  # In one sentence. In a long list of new numbers, some are bound to give others.
_TOLERANCE = 1e-6  # Relative. Magnitudes are rounded, so a third is 0.3333333.

Sources = dict[float, int]  # By magnitude, in the order of first use.


class NumberProvenance:
    """Reads a trace's sentences in order. `results` then has the sources of each number that a step gave."""

    def __init__(self, question: Question, answers: list[float]) -> None:
        self.results: Sources = {}
        self.formula_values: set[float] = set()
        self._answers = answers
        self._conversions = conversion_factors(named_units(" ".join(each.text for each in question.core)))
        self._nearby: list[tuple[float, int]] = []
        self._givens: Sources = {}
        bits: Sources = {1: 0}  # "One" is mostly an article or a rate's unit, so nobody is asked to use it.
        for number in (number for sentence in question.sentences for number in sentence.numbers):
            bit = bits.setdefault(magnitude(number.value), 1 << len(bits))
            _add(self._givens, _forms_of_given(number), bit)
        self._known: Sources = dict.fromkeys([*_CONSTANTS, *self._conversions], 0) | self._givens

    def read(self, sentence: ParsedSentence) -> None:
        formulas = [each.root for each in sentence.expressions if each.root.operands and each.root.value is not None]
        formula_ending_at = {root.numbers[-1].start: root for root in formulas}
        # Later steps go on from a formula's result, and not from its operands. But "20% of 60" leaves the 60 in use.
        operands = {number for root in formulas if root.operator != "%" for number in root.numbers}
        strays = [each for root in formulas[:1] for each in root.numbers if self._sources(each) is None]
        if any(abs(magnitude(each.value) - answer) <= 1 for each in strays for answer in self._answers):
            return  # It starts from the answer, as "321 / 3 = 107" and "320 + 1 = 321" do.
        carried = len(self._nearby)
        unexplained = 0
        inputs: Sources = {}  # The sentence's numbers so far, other than operands.
        for number in sentence.numbers:
            value = magnitude(number.value)
            may_be_answer = bool(inputs) and value in self._answers  # An answer may happen to equal a given.
            self._explain(number, may_be_answer)
            if number not in operands:
                is_new = not self._sources(number) and value not in self.results and value != 1
                unexplained += is_new
                if unexplained > _MOST_TRUSTED:
                    self._nearby.clear()
                    continue
                if is_new or may_be_answer:
                    self._trust(number, inputs, sentence)
                if (sources := self._sources(number)) is not None:
                    inputs[value] = sources
                    self._nearby.append((value, sources))
            if number.start in formula_ending_at:
                self._read_formula(formula_ending_at[number.start], union(inputs.values()))
        # The next sentence may use this one's numbers, and always the last two.
        del self._nearby[: -max(len(self._nearby) - carried, 2)]

    def _sources(self, number: Number) -> int | None:
        values = spellings(number)
        return self._known.get(values[0], self._known.get(values[-1]))

    def _note_result(self, values: list[float], sources: int) -> None:
        _add(self.results, values, sources)
        _add(self._known, values, sources)

    def _explain(self, number: Number, may_be_answer: bool) -> None:
        """Note a number as a result if it is a fraction of known numbers, or an unwritten step gives it."""
        values = spellings(number)
        parts = [self._known.get(magnitude(part)) for part in number.parts]
        if len(parts) > 1 and None not in parts:
            self._note_result(values, union(parts))
            self.formula_values.add(values[0])
        elif not self.results.keys().isdisjoint(values):  # "20 / 50 * 100 = 40%"
            self._note_result(values, union(map(self.results.get, values)))
        elif may_be_answer or values[0] not in self._givens:
            found = [sources for value in values for sources in self._unwritten_steps(value)]
            if found:
                self._note_result(values, union(found))

    def _trust(self, number: Number, inputs: Sources, sentence: ParsedSentence) -> None:
        """Let a number rest on those before it. An answer that follows only givens, in no formula, is just asserted."""
        values = spellings(number)
        if sentence.names_an_operation:  # "Adding the loose pens gives 243" goes on from the last result.
            inputs = inputs | dict(_latest(self.results)[-1:])
        goes_on = any(value in self.results and value not in self._givens for value in inputs)
        if values[0] in self._answers and (values[0] in self.results or not (goes_on or sentence.is_formula)):
            return
        if inputs:
            self._note_result(values, TRUSTED | union(inputs.values()))
        elif values[0] not in self._answers:
            _add(self._known, values, TRUSTED)

    def _read_formula(self, root: Node, context: int) -> None:
        """Note a formula's value, unless it only hands an operand back, as "321 * 1" and "12 + 5 - 5" do."""
        value = magnitude(root.value or 0)
        operands = [number.value for number in root.numbers]
        is_idle = root.value in operands and (1 in operands or len(operands) > 2)
        sources = self._sources_of_part(root)
        if sources is not None and not is_idle:
            self._note_result([value], sources | context)
            self.formula_values.add(value)

    def _sources_of_part(self, node: Node) -> int | None:
        if node.number:
            return self._sources(node.number)
        # A part that comes to nothing, as in "9 - 9 + 5", uses none of its numbers.
        inner = [self._sources_of_part(part) if part.value else 0 for part in node.operands]
        # Adding a number from nowhere can give any answer, so it shows nothing.
        return None if None in inner and node.operator in "+-(~" else union(inner)

    def _unwritten_steps(self, target: float) -> Iterator[int]:
        """Yield the sources of each way to `target` without a formula: one operation, a total, a unit or a rounding."""
        low = target * (1 - _TOLERANCE)
        high = target * (1 + _TOLERANCE)
        nearby = self._nearby[-_NEARBY:]
        latest = _latest(self.results)
        operands = [*nearby, *(result for result in latest[-2:] if result not in nearby)]
        for (a, first), (b, second) in combinations(sorted(operands), 2):
            grows = low <= a + b <= high or low <= a * b <= high
            shrinks = 0 < a < b and (low <= b - a <= high or low <= b / a <= high or low <= a / b <= high)
            if (grows or shrinks) and a and target not in (a, b):
                yield first | second
        for terms in (nearby, latest):
            for start in range(len(terms) - 2):
                if low <= sum(value for value, _ in terms[start:]) <= high:
                    yield union(sources for _, sources in terms[start:])
        for value, sources in nearby[-2:] or _latest(self._givens):
            if value and target and round(max(value / target, target / value), 6) in self._conversions:
                yield sources
        last_place = next((10**-places for places in range(7) if round(target, places) == target), 0)
        yield from (sources for exact, sources in latest if exact % 1 and abs(exact - target) < last_place)


def union(sources: Iterable[int | None]) -> int:
    return reduce(or_, filter(None, sources), 0)


def spellings(number: Number) -> list[float]:
    """Return a number's magnitudes. 20% may be meant as 0.2 or as 20, and 3 million as 3."""
    return list(map(magnitude, number.readings)) if len(number.parts) == 1 else [magnitude(number.value)]


def _add(table: Sources, values: Iterable[float], sources: int) -> None:
    for value in values:
        table[value] = table.get(value, 0) | sources


def _latest(table: Sources) -> list[tuple[float, int]]:
    return list(islice(reversed(table.items()), _NEARBY))[::-1]


def _forms_of_given(number: Number) -> list[float]:
    """Return the values as which a given may enter a calculation: a rise of 20% as 1.2, and half as a 2."""
    value = unsigned(number.value)
    forms = list(number.readings)
    if number.parts and value < 1:
        forms += [1 - value, 1 + value]
        if len(number.parts) == 1:
            forms += [100 - 100 * value, 100 + 100 * value]
    return list(map(magnitude, forms))
