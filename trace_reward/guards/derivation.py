"""Whether a trace works its answer out. A step that we cannot follow is no evidence against it; having no steps is."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from ..text.sentences import ParsedSentence, magnitude
from .equations import find_equations
from .provenance import TRUSTED, NumberProvenance, spellings, union
from .question import Kind, Question

_NEEDED_SHARE = 0.5  # Of a word problem's numbers, since some are distractors.
_UNREAD_FORMULAS = 2  # So many show that a word problem is solved by other means than arithmetic.
_FURTHER_KINDS = frozenset("^²³!br")  # Powers, factorials, binomials and roots.
_MANY = 3


class Derivation(NamedTuple):
    """How far a trace's numbers lead from the question to its answer."""

    reaches_answer: bool
    is_beyond_chance: bool  # The steps end in a formula, or join so many givens that it can be no accident.
    progress: float  # The greatest share of the question's numbers that any one result rests on.


def follow_numbers(steps: Sequence[ParsedSentence], question: Question, answer: ParsedSentence) -> Derivation:
    """Follow the numbers of the steps to the answer.

    In a word problem, the answer must rest on half of the question's numbers, and on two where there are two. So a sum
    that only happens to give it does not count. A step that is taken on trust may stand for all but one of them.
    """
    given = len({magnitude(number.value) for sentence in question.core for number in sentence.numbers} - {1}) or 1
    needed = max(min(2, given), math.ceil(_NEEDED_SHARE * given))
    goals = spellings(answer.numbers[0]) if answer.numbers else []
    provenance = NumberProvenance(question, goals)
    for sentence in [*steps, answer]:
        provenance.read(sentence)
        sources = union(map(provenance.results.get, goals))
        if _givens_in(sources) >= needed:
            break
    givens = _givens_in(sources)
    is_followed = question.kind is Kind.ARITHMETIC and not sources & TRUSTED
    by_formula = not provenance.formula_values.isdisjoint(goals)
    return Derivation(
        reaches_answer=givens >= (needed if is_followed else 1),
        is_beyond_chance=givens >= needed and (by_formula or question.kind is Kind.SYMBOLIC or givens >= _MANY),
        progress=min(1.0, max(map(_givens_in, provenance.results.values()), default=0) / given),
    )


def shows_algebra(steps: Sequence[ParsedSentence], question: Question, answer: ParsedSentence) -> bool:
    """Whether the working is in formulas that cannot be followed sum by sum, and that go beyond the question."""
    if question.kind is Kind.ARITHMETIC:
        unread = list(islice((each for each in steps if each.is_formula and _is_unread(each)), _UNREAD_FORMULAS))
        return len(unread) == _UNREAD_FORMULAS and bool(answer.numbers) and is_written(answer, steps)
    formulas = (each for each in steps if each.is_formula or (each.has_operator and "0" in each.shape))
    first = list(islice(formulas, _MANY))
    if len(first) == _MANY or not answer.numbers:
        return bool(answer.words and first)
    return any(formula.values - question.terms - answer.values - {1} for formula in first if _is_unread(formula))


def is_written(answer: ParsedSentence, sentences: Sequence[ParsedSentence]) -> bool:
    """Return False if the answer is one number that no sentence holds."""
    if len(answer.numbers) != 1 or answer.topics or answer.has_variable:
        return True
    return any(not answer.values.isdisjoint(sentence.values) for sentence in reversed(sentences))


def _givens_in(sources: int) -> int:
    return (sources & ~TRUSTED).bit_count()


def _is_unread(formula: ParsedSentence) -> bool:
    """Whether a formula does more than name a value, as "p = 9" does, and is not done with + - * / on numbers."""
    if not formula.has_operator and len(formula.numbers) < 2:
        return False
    goes_further = any(each.root.value is None or _FURTHER_KINDS & set(each.kinds) for each in formula.expressions)
    return goes_further or not find_equations([formula])
