"""Keep account of which numbers of a trace come from the question, and which come from nowhere.

A number is derived when numbers already known give it: the question's, common constants and earlier results. Either the
formula is written out, or the operands stand close by. Each number carries its sources: one bit for each of the
question's numbers that it rests on.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import combinations
from operator import or_

from ..text.formulas import Operand, formula_values, operator_in
from ..text.numbers import Number
from ..text.words import Wording
from .question import Question

_CONSTANTS = (*range(13), 0.5, 0.25, 0.1, 0.05, 0.01, 3.14, 24, 30, 60, 100, 1000)
# Conversions that a writer may use, and need not write, once the question names the unit.
_CONVERSIONS = {
    r"inch|feet|foot|dozen": (12,),
    r"second|minute|hour": (60,),
    r"week|fortnight": (7, 14),
    r"month": (12, 28, 31),
    r"year|annual": (12, 52, 365),
    r"cents?\b|percent|centimet": (100,),
    r"quarters": (25,),
    r"ounce": (16,),
    r"tons?\b": (2000,),
    r"mile": (5280,),
    r"degree|angle": (90, 180, 360),
}
_NEARBY = 6  # How many of the latest numbers may give a result without a formula.
_ROUNDABLE = 8  # How many of the latest inexact values may be written rounded.
_LONGEST_TOTAL = 8  # How many of the latest results may be added up without a formula.
_MOST_STRAYS = 2  # Numbers from nowhere in one sentence, after which only formulas count in it.
_MOST_NUMBERS = 20_000
_TOLERANCE = 1e-7


class Ledger:
    """Reads the sentences of a trace in order, and tells how much of the question a number rests on."""

    def __init__(self, question: Question) -> None:
        text = " ".join(token for sentence in question.sentences for token in sentence)
        units = {
            value for unit, values in _CONVERSIONS.items() if re.search(rf"\b(?:{unit})", text) for value in values
        }
        self._conversions = sorted(units)
        self._known: dict[float, int] = dict.fromkeys([*_CONSTANTS, *units], 0)
        self._givens: set[float] = set()
        self._results: dict[float, int] = {}
        self._promised: dict[float, int] = {}  # The values of the formulas written so far.
        self._roundings: set[float] = set()
        self._inexact: list[Operand] = []
        self._nearby: list[Operand] = []
        self._unused: dict[float, int] = {}  # Results that no formula has taken up yet.
        self._budget = _MOST_NUMBERS
        self._stated: list[Operand] = []
        bits: dict[float, int] = {}
        for number, forms in _given_forms(question.numbers):
            bit = bits.setdefault(_key(float(number.value)), 1 << len(bits))
            self._givens.update(forms)
            self._stated.append(Operand(forms[0], bit))
            self._known.update({form: self._known.get(form, 0) | bit for form in forms})
        # "One" is mostly an article or a rate's unit, so nobody is asked to use it.
        self._counted = _union(bit for value, bit in bits.items() if value != 1) or 1

    @property
    def given_count(self) -> int:
        return self._counted.bit_count()

    def givens_behind(self, number: Number) -> int:
        """On how many of the question's numbers this one rests as a result; 0 if it never was a result."""
        sources = _union(self._results.get(spelling, 0) for spelling in _spellings(number))
        return (sources & self._counted).bit_count()

    def has_formula(self, number: Number) -> bool:
        """Whether a formula that was written out gives this number, perhaps rounded."""
        spellings = _spellings(number)
        return any(spelling in self._promised for spelling in spellings) or spellings[0] in self._roundings

    def most_givens_joined(self) -> int:
        return max(((sources & self._counted).bit_count() for sources in self._results.values()), default=0)

    def read(self, sentence: Wording) -> None:
        numbers = sentence.numbers[: self._budget]
        self._budget -= len(numbers)
        carried, strays = len(self._nearby), 0
        operands: list[Operand] = []
        operators: list[str] = []
        for number, gap in zip(numbers, sentence.gaps, strict=False):
            operator = operator_in(gap) if operands else None
            if operator is None:
                spent = len(operands) if operators else 0
                self._close(operands, operators)
                if spent and self.has_formula(number):  # Later steps go on from the result, not from its operands.
                    del self._nearby[-spent:]
            if strays > _MOST_STRAYS:  # Among sprayed numbers, some are bound to give others.
                self._nearby, self._unused, carried = [], {}, 0
            sources = self._sources(number, is_stated="=" in gap, has_unknown=sentence.has_unknown)
            if sources is None:
                strays += 1
                self._close(operands, operators)
                continue
            if operator:
                operators.append(operator)
            operands.append(Operand(float(number.value), sources))
            self._nearby.append(Operand(abs(float(number.value)), sources))
        self._close(operands, operators)
        if numbers:  # The next sentence may use this one's numbers, and always the last two.
            self._nearby = self._nearby[-min(max(len(self._nearby) - carried, 2), _NEARBY) :]

    def _close(self, operands: list[Operand], operators: list[str]) -> None:
        """End a formula, and empty the lists for the next."""
        if operators:
            values = {operand.value for operand in operands}
            has_twins = len(operands) > max(len(values), 2)
            for value, sources in formula_values(operands, operators):
                # Neither "321 * 1" nor "12 + 5 - 5" works anything out.
                if Operand(value, sources) not in operands and not (has_twins and value in values):
                    self._promise(value, sources)
            for operand in operands:
                self._unused.pop(_key(operand.value), None)
        operands.clear()
        operators.clear()

    def _promise(self, value: float, sources: int) -> None:
        key = _key(value)
        self._promised[key] = self._promised.get(key, 0) | sources
        if key % 1:
            self._inexact = [*self._inexact[1 - _ROUNDABLE :], Operand(key, sources)]

    def _sources(self, number: Number, *, is_stated: bool, has_unknown: bool) -> int | None:
        """What a number rests on, or None if it comes from nowhere."""
        spellings = _spellings(number)
        value, parts = spellings[0], [_key(float(part)) for part in number.parts]
        if len(parts) > 1 and all(part in self._known for part in parts):
            self._promise(value, _union(self._known[part] for part in parts))
        found = [self._promised[spelling] for spelling in spellings if spelling in self._promised]
        if not found and value not in self._results and (is_stated or value not in self._givens):
            if found := self._rounded(value):
                self._roundings.add(value)
            else:
                found = [sources for spelling in spellings for sources in self._unwritten(spelling, has_unknown)]
        if found:
            if value not in self._results:
                self._unused = dict([*self._unused.items(), (value, _union(found))][-_LONGEST_TOTAL:])
            for spelling in spellings:
                self._results[spelling] = _union([self._results.get(spelling, 0), *found])
                self._known[spelling] = _union([self._known.get(spelling, 0), *found])
        return next((self._known[spelling] for spelling in spellings if spelling in self._known), None)

    def _rounded(self, value: float) -> list[int]:
        last_place = next((10**-places for places in range(7) if round(value, places) == value), _TOLERANCE)
        return [sources for exact, sources in self._inexact if abs(exact - value) < last_place]

    def _unwritten(self, target: float, has_unknown: bool) -> list[int]:
        return [
            sources for value, sources in self._mental_steps(target, has_unknown) if abs(value - target) < _TOLERANCE
        ]

    def _mental_steps(self, target: float, has_unknown: bool) -> Iterator[tuple[float, int]]:
        """What a writer does without a formula: one operation, a total, or a change of unit."""
        nearby = self._nearby[-_NEARBY:]
        unused = [Operand(*result) for result in self._unused.items()]
        operands = nearby + [result for result in unused[-2:] if all(result.value != near.value for near in nearby)]
        if has_unknown:  # "x + 4x" holds a 1.
            operands.append(Operand(1, 0))
        for first, second in combinations(operands, 2):
            low, high = sorted((first.value, second.value))
            if low and target not in (low, high):
                for value in (high + low, high - low, high * low, high / low, low / high):
                    yield value, first.sources | second.sources
        for terms in (nearby, unused):
            for count in range(3, len(terms) + 1):
                yield sum(term.value for term in terms[-count:]), _union(term.sources for term in terms[-count:])
        for value, sources in nearby[-2:] or self._stated[-_NEARBY:]:
            for factor in self._conversions:
                yield from ((value * factor, sources), (value / factor, sources))


def _key(value: float) -> float:
    return round(abs(value), 7)


def _union(sources: Iterable[int]) -> int:
    return reduce(or_, sources, 0)


def _spellings(number: Number) -> list[float]:
    """20% may be meant as 0.2 or as 20, and 3 million as 3."""
    values = number.readings if len(number.parts) == 1 else number.readings[:1]
    return [_key(float(value)) for value in values]


def _given_forms(numbers: Sequence[Number]) -> Iterator[tuple[Number, list[float]]]:
    """Each given, with the values as which it may enter a calculation: a rise of 20% as 1.2, and half as a 2."""
    previous = 0.0
    for number in numbers:
        value = abs(float(number.value))
        forms = [float(reading) for reading in number.readings]
        if number.parts and value < 1:
            forms += [1 - value, 1 + value]
            if len(number.parts) == 1:
                forms += [100 - 100 * value, 100 + 100 * value]
            elif number.in_words:  # "Three and a half".
                forms.append(previous + value)
        previous = value
        yield number, [_key(form) for form in forms]
