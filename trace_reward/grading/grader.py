"""Grade a reply against a gold answer."""

from collections import defaultdict

from .answer_types import CHOICE, MOMENT, NO_VALUE, NUMBER, AnswerType, Context, Value, Verdict, type_of
from .answer_types.choice import split_label
from .extraction import find_commitment
from .formatting import strip_formatting
from .gold import Gold, column_golds
from .marks import MAX_ANSWER_CHARACTERS

_DECISIVE = (CHOICE, MOMENT)


def grade(reply: str, gold: Gold, *, question: str = "", strict: bool = False, cut_off: bool | None = None) -> Verdict:
    """Return whether a reply commits to the gold answer, and to no other.

    Args:
        question: The problem's text. An answer that only copies its expression is wrong.
        strict: Accept only marked answers.
        cut_off: Whether a limit ended the reply; None if only its wording can tell.
    """
    verdicts: dict[AnswerType, set[Verdict]] = defaultdict(set)
    readings: dict[AnswerType, list[Value]] = {}
    for answer_type, answer in _accepted_answers(gold):
        if answer_type not in readings:
            readings[answer_type] = read_values(reply, answer_type, strict=strict, cut_off=cut_off)
        if not (values := readings[answer_type]):
            continue
        verdict = Verdict.WRONG if NO_VALUE in values else answer_type.compare(values, answer, Context(question, reply))
        verdicts[answer_type].add(verdict)
        # The right text does not make up for the wrong letter, nor the right year for the wrong date.
        if verdict is Verdict.RIGHT and not any(verdicts[other] for other in _DECISIVE if other is not answer_type):
            return verdict
    found = set().union(*verdicts.values())
    if not found:
        return Verdict.UNREADABLE
    return Verdict.GAVE_UP if Verdict.GAVE_UP in found else Verdict.WRONG


def columns_disagree(columns: object) -> bool:
    """Whether a row's gold columns give different answers, so that one of them must be wrong."""
    golds = column_golds(columns)
    return any(
        all(grade(f"\\boxed{{{alias}}}", golds[0]) is not Verdict.RIGHT for alias in other.aliases)
        for other in golds[1:]
        if other != golds[0]
    )


def read_values(reply: str, answer_type: AnswerType, *, strict: bool, cut_off: bool | None) -> list[Value]:
    """Return the values of one type that a reply commits to. More than one is a hedge or a list."""
    commitment = find_commitment(
        reply,
        cut_off=cut_off,
        is_answer=lambda mark: _is_too_long(mark.text) or answer_type.is_answer(mark),
        may_be_a_step=answer_type.may_be_a_step,
    )
    if not commitment.marks:
        return [] if strict else answer_type.read_unmarked(commitment.unmarked)
    if any(_is_too_long(mark.text) for mark in commitment.marks):
        return []
    readings = [answer_type.read(mark) for mark in commitment.marks]
    return list(dict.fromkeys(value for values in readings for value in values)) if readings[-1] else []


def _is_too_long(text: str) -> bool:
    return len(text) > MAX_ANSWER_CHARACTERS


def _accepted_answers(gold: Gold) -> list[tuple[AnswerType, str]]:
    """Return the answers that a gold accepts with their types, decisive ones first. "(B) 12" accepts both B and 12."""
    accepted = []
    for alias in gold.aliases:
        letter, option_text = split_label(strip_formatting(alias))
        if letter and type_of(alias) is not CHOICE:
            accepted += [(CHOICE, letter), (type_of(option_text), option_text)]
        else:
            accepted.append((type_of(alias), alias))
        if alias in ("e", "i", "j"):  # A constant, or an option.
            accepted.append((CHOICE, alias))
        elif type_of(alias) is MOMENT and NUMBER.recognises(alias):  # "4 PM"
            accepted.append((NUMBER, alias))
    return sorted(accepted, key=lambda answer: answer[0] not in _DECISIVE)
