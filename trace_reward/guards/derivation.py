"""Whether a trace works its answer out from the question's numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..text.numbers import Number
from ..text.sentences import ParsedSentence, magnitude
from .equations import find_equations
from .ledger import Ledger
from .prose import ProseLedger
from .question import Kind, Question, terms_of

_NEEDED_SHARE = 0.5  # Of the question's numbers, since some are distractors.
_ENOUGH_FORMULAS = 3  # Where algebra has no intermediate numbers to show.
_MANY = 3
_ROUNDING = 1e-2


@dataclass(frozen=True)
class Derivation:
    """How far a trace works its answer out."""

    reaches_answer: bool
    by_formula: bool  # The last step is written out, and was checked.
    by_algebra: bool  # The steps could not be followed, and were taken on trust.
    is_beyond_chance: bool  # By formula, or from so many of the question's numbers that it can be no accident.
    progress: float  # The greatest share of the question's numbers that any one result rests on.
    followed: float  # Where the answer was reached only leniently, the share of the steps that were followed.


def derive(
    sentences: Sequence[ParsedSentence],
    question: Question,
    answer: ParsedSentence,
    tool_steps: Sequence[ParsedSentence] = (),
) -> Derivation | None:
    """Follow the sentences to the answer. Return None where the question's answer is not computed.

    The answer must rest on half of the question's numbers, and on two where there are two. So a sum that only happens
    to give it does not count as working it out.
    """
    if question.kind is Kind.OTHER:
        return None
    working, ledger = question.uncopied(sentences), Ledger(question)
    needed = max(min(2, ledger.given_count), math.ceil(_NEEDED_SHARE * ledger.given_count))
    goal = answer.numbers[0] if answer.numbers else None
    steps = [*working, answer]
    givens, followed = _follow(ledger, steps, tool_steps, goal, needed), 1.0
    progress = min(1.0, ledger.most_givens_joined() / ledger.given_count)
    if goal and givens < needed and question.kind is Kind.ARITHMETIC:
        ledger = ProseLedger(question, goal)
        givens, followed = _follow(ledger, steps, tool_steps, goal, needed), ledger.followed_share()
    if goal and givens >= needed and ledger.has_formula(goal):
        return Derivation(True, True, by_algebra=False, is_beyond_chance=True, progress=1.0, followed=followed)
    names_the_sum = _names_the_sum(working, question, answer)
    reached = givens >= needed or names_the_sum
    by_algebra = question.kind is Kind.SYMBOLIC and _reached_by_algebra([*tool_steps, *working], question, answer)
    is_beyond_chance = names_the_sum or (reached and givens >= _MANY)
    return Derivation(reached or by_algebra, False, by_algebra, is_beyond_chance, progress, followed)


def _follow(
    ledger: Ledger, steps: Sequence[ParsedSentence], tools: Sequence[ParsedSentence], goal: Number | None, needed: int
) -> int:
    """Read until a formula gives the goal from `needed` of the question's numbers. Return how many it rests on."""
    unread, givens = list(reversed(tools)), 0
    for sentence in steps:
        # A tool's step has no place among the sentences, so it is read as soon as its arguments are known.
        while unread and (sentence is steps[-1] or ledger.knows(unread[-1].numbers[:-1])):
            ledger.read(unread.pop(), by_tool=True)
        ledger.read(sentence)
        if goal and (givens := ledger.givens_behind(goal)) >= needed and ledger.has_formula(goal):
            break
    return givens


def is_written(answer: ParsedSentence, sentences: Sequence[ParsedSentence]) -> bool:
    """Return False if the answer is one number that no sentence holds."""
    if len(answer.numbers) != 1 or answer.topics or answer.has_variable:
        return True
    return any(not answer.values.isdisjoint(sentence.values) for sentence in reversed(sentences))


def _names_the_sum(sentences: Sequence[ParsedSentence], question: Question, answer: ParsedSentence) -> bool:
    """Whether the question is one sum, which the trace names and does in its head: "I add 97 and 96"."""
    if not question.sums or question.kind is not Kind.SYMBOLIC or find_equations(sentences):
        return False
    written = terms_of(sentences)
    return any(
        all(not written.isdisjoint(map(magnitude, number.readings)) for number in root.numbers)
        for root in question.sums
        if any(math.isclose(magnitude(root.value or 0), value, rel_tol=_ROUNDING) for value in answer.values)
    )


def _reached_by_algebra(sentences: Sequence[ParsedSentence], question: Question, answer: ParsedSentence) -> bool:
    """Algebra cannot be followed sum by sum. Ask for a formula that takes the question further, and no made-up sum."""
    formulas = [sentence for sentence in sentences if sentence.is_formula]
    if not answer.numbers:
        return bool(answer.words and formulas)
    goal = magnitude(answer.numbers[0].value)
    seen = set(question.terms)
    if len(formulas) < _ENOUGH_FORMULAS and all(formula.values <= seen | {goal, 1} for formula in formulas):
        return False
    for sentence in sentences:
        operands = sentence.values - {goal, 0, 1}
        if goal in sentence.values:
            is_sum = len(sentence.numbers) > 2 and "=" in sentence.words and not sentence.has_variable
            return not is_sum or not operands.isdisjoint(seen)
        seen |= operands
    return True
