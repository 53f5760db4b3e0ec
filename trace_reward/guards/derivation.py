"""Whether a trace works its answer out from the question's numbers."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..grading import final_answer
from ..text.words import Wording, is_number, number_token, read_sentence, read_text
from .ledger import Ledger
from .question import Kind, Question, read_question
from .repetition import loops_within

_NEEDED_SHARE = 0.5  # Of the question's numbers, since some are distractors.
_ENOUGH_FORMULAS = 3  # Where algebra has no intermediate numbers to show.
_MANY = 3
_ANSWER_MARK = re.compile(r"\\boxed|<answer>|####|^A:", re.MULTILINE)
_ENDING_CHARACTERS = 400


@dataclass(frozen=True)
class Derivation:
    """How far a trace works its answer out."""

    reaches_answer: bool
    by_formula: bool  # The last step is written out, and was checked.
    by_algebra: bool  # The steps could not be followed, and were taken on trust.
    is_beyond_chance: bool  # By formula, or from so many of the question's numbers that it can be no accident.
    progress: float  # The greatest share of the question's numbers that any one result rests on.


def answer_is_derived(question: str, reasoning: str, reply: str) -> bool | None:
    """Whether the reasoning works out the reply's answer from the question's numbers.

    None where the answer is not computed. The question alone decides that; it may hold instructions.

    >>> answer_is_derived("Al has 3 bags of 14 figs. How many figs?", "3 * 14 = 42", "42")
    True
    >>> answer_is_derived("Al has 3 bags of 14 figs. How many figs?", "41 + 1 = 42", "42")
    False
    """
    problem = read_question(question)
    derivation = derive(read_text(reasoning), problem, read_answer(reply, problem))
    return None if derivation is None else derivation.reaches_answer


def read_answer(reply: str, question: Question, *, cut_off: bool | None = False) -> Wording:
    """The reply's final answer.

    Unmarked prose often ends on a given, as in "So he needs 10 pizzas for 20 friends". Its answer is then the last
    number that is none.
    """
    answer = read_sentence(final_answer(reply, cut_off=cut_off) or "")
    if cut_off or _ANSWER_MARK.search(reply) or not (answer.numbers and answer.tokens[0] in question.terms):
        return answer
    numbers = [number for sentence in read_text(reply[-_ENDING_CHARACTERS:])[-1:] for number in sentence.numbers]
    results = [token for token in map(number_token, numbers) if token not in question.terms]
    return read_sentence(results[-1]) if results else answer


def derive(sentences: Sequence[Wording], question: Question, answer: Wording) -> Derivation | None:
    """Follow the sentences to the answer; None where the question's answer is not computed.

    The answer must rest on half of the question's numbers, and on two where there are two. So a sum that only happens
    to give it does not count as working it out.
    """
    if question.kind is Kind.OTHER:
        return None
    working = [sentence for sentence in question.uncopied(sentences) if not loops_within(sentence, question)]
    ledger = Ledger(question)
    for sentence in [*working, answer]:
        ledger.read(sentence)
    needed = max(min(2, ledger.given_count), math.ceil(_NEEDED_SHARE * ledger.given_count))
    givens = ledger.givens_behind(answer.numbers[0]) if answer.numbers else 0
    reached = givens >= needed
    by_formula = reached and ledger.has_formula(answer.numbers[0])
    by_algebra = question.kind is Kind.SYMBOLIC and not by_formula and _reached_by_equations(working, question, answer)
    progress = ledger.most_givens_joined() / ledger.given_count
    return Derivation(
        reached or by_algebra, by_formula, by_algebra, by_formula or (reached and givens >= _MANY), progress
    )


def is_written(answer: Wording, sentences: Sequence[Wording]) -> bool:
    """False if the answer is one number that no sentence holds."""
    if len(answer.tokens) != 1 or not answer.numbers:
        return True
    values = {reading for sentence in sentences for number in sentence.numbers for reading in number.readings}
    number = answer.numbers[0]
    return abs(number.value) in values or (bool(number.parts) and values.issuperset(number.parts))


def _reached_by_equations(sentences: Sequence[Wording], question: Question, answer: Wording) -> bool:
    """Algebra cannot be followed sum by sum. Ask for a formula that takes the question further, and no made-up sum."""
    formulas = [sentence for sentence in sentences if sentence.is_formula]
    if not answer.numbers:
        return bool(answer.tokens and formulas)
    goal = number_token(answer.numbers[0])
    numbers = {term for formula in formulas for term in formula.terms if is_number(term)}
    if numbers <= question.terms | {goal, "1"} and len(formulas) < _ENOUGH_FORMULAS:
        return False
    seen = set(question.terms)
    for sentence in sentences:
        operands = set(filter(is_number, sentence.terms)) - {goal, "0", "1"}
        if goal in sentence.terms:
            is_sum = len(sentence.numbers) > 2 and "=" in sentence.tokens and not sentence.has_unknown
            return not is_sum or not operands.isdisjoint(seen)
        seen |= operands
    return True
