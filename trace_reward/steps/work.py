"""Whether a trace has done work that entitles its answer to a vote."""

from typing import NamedTuple

from .derivation import derive, read_answer
from .grounding import contributions, relevance
from .question import read_question
from .words import read_text

_ENOUGH_CONTRIBUTIONS = 5


class Work(NamedTuple):
    """What a trace shows for its answer."""

    backs_answer: bool  # The answer was worked out; or none is computed here, and it is no number of the question.
    effort: float  # In [0, 1]: how far the reasoning is about the question, and adds to it.


def read_work(question: str, reasoning: str, reply: str) -> Work:
    """Judge the work of a trace. It needs no tagger.

    >>> read_work("Al has 3 bags of 14 figs. How many figs?", "3 * 14 = 42", "42")
    Work(backs_answer=True, effort=1.0)
    >>> read_work("Al has 3 bags of 14 figs. How many figs?", "It is 42.", "42")
    Work(backs_answer=False, effort=0.0)
    """
    problem, sentences = read_question(question), read_text(reasoning)
    answer = read_answer(reply, problem)
    derivation = derive(sentences, problem, answer)
    if derivation is not None and derivation.reaches_answer:
        return Work(backs_answer=True, effort=1.0)
    is_given = bool(answer.numbers) and len(answer.tokens) == 1 and answer.tokens[0] in problem.terms
    added = min(1.0, contributions(sentences, problem) / _ENOUGH_CONTRIBUTIONS) ** 2
    on_topic = relevance(sentences, problem) if problem.terms else 1.0
    return Work(backs_answer=derivation is None and not is_given, effort=added * on_topic)
