"""Whether a trace has done work that entitles its answer to a vote."""

from collections import Counter
from typing import NamedTuple

from ..text.words import Wording, read_sentence, read_text
from .arithmetic import read_calculations
from .derivation import derive
from .grounding import contributions, relevance
from .question import Kind, Question, read_question

_ENOUGH_CONTRIBUTIONS = 5


class Work(NamedTuple):
    """What a trace shows for its answer."""

    backs_answer: bool  # The answer was worked out; or none is computed here, and it is no number of the question.
    effort: float  # In [0, 1]: how far the reasoning is about the question, and adds to it.


def read_work(question: str, reasoning: str, answer: str) -> Work:
    """Judge the work behind `answer`, a result of `final_answer`. It needs no tagger.

    >>> read_work("Al has 3 bags of 14 figs. How many figs?", "3 * 14 = 42", "42")
    Work(backs_answer=True, effort=1.0)
    >>> read_work("Al has 3 bags of 14 figs. How many figs?", "It is 42.", "42")
    Work(backs_answer=False, effort=0.0)
    """
    problem, sentences, stated = read_question(question), read_text(reasoning), read_sentence(answer)
    if _works_past(stated, reasoning, problem):
        return Work(backs_answer=False, effort=0.0)
    derivation = derive(sentences, problem, stated)
    if derivation is not None and derivation.by_formula:
        return Work(backs_answer=True, effort=1.0)
    on_topic = relevance(sentences, problem) if problem.terms else 1.0
    if derivation is not None and derivation.reaches_answer:
        return Work(backs_answer=True, effort=on_topic)
    is_given = bool(stated.numbers) and len(stated.tokens) == 1 and stated.tokens[0] in problem.terms
    added = min(1.0, contributions(sentences, problem) / _ENOUGH_CONTRIBUTIONS) ** 2
    return Work(backs_answer=derivation is None and not is_given, effort=added * on_topic)


def _works_past(answer: Wording, reasoning: str, question: Question) -> bool:
    """Whether the answer is only an earlier step's result: the working goes on from it with a given not yet used.

    Rollouts agree more often on an early result than on the last, so a vote would pay for answering with one. A check
    of the answer leads back to a number of the question, or uses no new one.
    """
    if question.kind is not Kind.ARITHMETIC or not answer.numbers:
        return False
    value = answer.numbers[0].value
    unused = Counter(number.value for number in question.numbers)
    givens = set(unused)
    reached = passed = False
    for step in read_calculations(reasoning):
        if step.stated == value:
            reached, passed = True, False
        elif reached and value in step.operands and step.stated not in givens:
            passed = passed or any(unused[operand] > 0 for operand in step.operands if operand != value)
        unused.subtract(step.operands)
    return passed
