"""Whether a thought ends on another answer than its reply gives. The grader reads both."""

from collections.abc import Sequence

from ..elements import HESITANT, Element, LabelSet
from ..grading import Gold, Verdict, final_answer, grade
from ..grading.answer_types import may_be_rivals
from ..text.sentences import ParsedSentence, magnitude
from ..text.vocabulary import is_denial
from .equations import find_equations
from .parsed_trace import ParsedTrace

_ENDING = 8  # How many of the last sentences may hold the conclusion.


def concludes_otherwise(trace: ParsedTrace, labels: Sequence[LabelSet]) -> bool:
    """Read the thought backwards, until it concludes, comes to the reply's answer, or rejects what went before."""
    may_be_unmarked = True
    for index in reversed(range(len(trace.sentences))[-_ENDING:]):
        sentence = trace.sentences[index]
        ending = trace.reasoning[sentence.start :]
        concluded = final_answer(ending, cut_off=False, question=trace.question_text)
        if concluded and trace.answer and may_be_rivals(concluded, trace.answer):
            strict = not (may_be_unmarked and _concludes_unmarked(trace, index, labels[index], concluded))
            found = grade(ending, Gold((trace.answer,)), question=trace.question_text, strict=strict, cut_off=False)
            if found.verdict is not Verdict.UNREADABLE:
                return found.verdict is Verdict.WRONG
            may_be_unmarked = False
        agrees = concluded == trace.answer or sentence.values & trace.answer_sentence.values
        if agrees or Element.REBUTTAL in labels[index] or is_denial(sentence.text):
            return False
        may_be_unmarked = may_be_unmarked and HESITANT.isdisjoint(labels[index])
    return False


def _concludes_unmarked(trace: ParsedTrace, index: int, labels: LabelSet, concluded: str) -> bool:
    """Whether an unmarked value is a conclusion: no trial, no check, and no other number beside the reply's answer."""
    sentence = trace.sentences[index]
    values = ParsedSentence(f" {concluded}").values
    is_trial = any(each.supposes for each in trace.sentences[max(index - 1, 0) : index + 1])
    is_check = labels & {Element.MONITORING, Element.REBUTTAL} or (values and Element.EVALUATION in labels)
    stated = sentence.values.difference(*(map(magnitude, each.operands) for each in find_equations([sentence])))
    states_the_answer = any(abs(value - own) < 1 for value in stated for own in trace.answer_sentence.values)
    if is_trial or is_check or states_the_answer or values & trace.question.terms:
        return False
    has_marked_the_answer = final_answer(trace.reasoning, cut_off=False) == trace.answer
    if any(values & earlier.values for earlier in trace.sentences[:index]):
        return len(sentence.numbers) == 1 and not has_marked_the_answer
    return Element.CLAIM in labels or not has_marked_the_answer
