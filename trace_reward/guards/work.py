"""Whether a trace has done work that entitles its answer to a vote."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from .grounding import effort
from .parsed_trace import ParsedTrace
from .question import Kind

_ENOUGH_CONTRIBUTIONS = 5


class Work(NamedTuple):
    """What a trace shows for its answer."""

    backs_answer: bool  # The answer was worked out; or none is computed here, and it is no number of the question.
    effort: float  # In [0, 1]: how far the reasoning is about the question, and adds to it.


def read_work(trace: ParsedTrace) -> Work:
    """Judge the work behind a rollout's answer. It may stand in the reply, after a thought that only plans."""
    in_thought = _work_in(trace)
    if in_thought == (True, 1) or trace.reply == trace.reasoning:
        return in_thought
    return max(in_thought, _work_in(replace(trace, reasoning=trace.reply, spans=None)))


def _work_in(trace: ParsedTrace) -> Work:
    if _works_past_answer(trace):
        return Work(backs_answer=False, effort=0.0)
    on_topic = trace.relevance(trace.sentences)
    if trace.is_derived:
        return Work(backs_answer=True, effort=on_topic)
    answer = trace.answer_sentence
    is_given = len(answer.numbers) == 1 and not answer.topics and answer.values <= trace.question.terms
    added = effort(trace.sentences, trace.question, _ENOUGH_CONTRIBUTIONS)
    return Work(backs_answer=trace.is_derived is None and not is_given, effort=added * on_topic)


def _works_past_answer(trace: ParsedTrace) -> bool:
    """Whether the answer is only an earlier step's result: the working goes on from it with a given not yet used.

    Rollouts agree more often on an early result than on the last, so a vote would reward answering with one. A check
    of the answer leads back to a number of the question, or uses no new one.
    """
    if trace.question.kind is not Kind.ARITHMETIC or not trace.answer_sentence.numbers:
        return False
    value = trace.answer_sentence.numbers[0].value
    unused = Counter(number.value for sentence in trace.question.sentences for number in sentence.numbers)
    givens = set(unused)
    reached = passed = False
    for equation in trace.equations:
        operands, stated = equation.operands, equation.stated
        if stated == value:
            reached, passed = True, False
        elif reached and value in operands and stated not in givens:
            passed = passed or any(unused[operand] > 0 for operand in operands if operand != value)
        unused.subtract(givens.intersection(operands))
    return passed
