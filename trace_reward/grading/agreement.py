"""Read and compare answers where there is no gold."""

import re

from .answer_types import (
    ANSWER_TYPES,
    CHOICE,
    EXPRESSION,
    MOMENT,
    NO_VALUE,
    NUMBER,
    TEXT,
    YES_NO,
    AnswerType,
    Context,
    Value,
    Verdict,
    type_of,
)
from .answer_types.choice import split_label
from .answer_types.text import readings
from .extraction import find_commitment
from .formatting import strip_formatting
from .grader import read_values
from .markers import DOUBTS, ORS, any_word
from .marks import MAX_ANSWER_CHARACTERS, Mark
from .numbers import parse_number
from .prose import last_sentences

_HEDGE = re.compile(any_word(ORS + DOUBTS), re.IGNORECASE)


def final_answer(reply: str, *, cut_off: bool | None = None) -> str | None:
    """Return the one answer that a reply commits to, of any type; None for a hedge, or where there is none.

    >>> final_answer("So she pays **$1,200**."), final_answer("Answer: (C) a whale"), final_answer("It is 5 or 6.")
    ('1200', 'C', None)
    """
    commitment = find_commitment(reply, cut_off=cut_off, is_answer=lambda mark: True)
    if not commitment.marks:
        for answer_type in _unmarked_types(commitment.unmarked):
            if (values := answer_type.read_unmarked(commitment.unmarked)) and NO_VALUE not in values:
                return _only_answer(values, answer_type)
    elif len(commitment.marks[-1].text) <= MAX_ANSWER_CHARACTERS:
        for answer_type in _likely_types(commitment.marks[-1]):
            if values := read_values(reply, answer_type, strict=True, cut_off=cut_off):
                return _only_answer(values, answer_type)
    return None


def same_answer(first: str, second: str) -> bool:
    """Whether two results of `final_answer` are equal, as the grader sees it. Only formulas go to math-verify."""
    if first == second:
        return True
    gold, other = sorted((first, second), key=lambda answer: (ANSWER_TYPES.index(type_of(answer)), answer))
    answer_type = type_of(gold)
    if type_of(other) not in (answer_type, EXPRESSION if answer_type is NUMBER else None):
        return False
    values = answer_type.read(Mark(other, "box"))
    return bool(values) and NO_VALUE not in values and answer_type.compare(values, gold, Context()) is Verdict.RIGHT


def _likely_types(mark: Mark) -> tuple[AnswerType, ...]:
    """Return the types to try on a mark: its own or, if it is prose, any that it may hold."""
    text = strip_formatting(mark.text).rstrip(".")
    if split_label(text)[0]:
        return (CHOICE,)
    own = type_of(text)
    is_prose = own is EXPRESSION and mark.kind != "box" and re.search("[a-z]{3} ", text)
    if own is TEXT or is_prose:
        return CHOICE, YES_NO, MOMENT, NUMBER, TEXT
    ends_on_a_result = own is EXPRESSION and re.fullmatch(r"[^,;]*=[-\d./ ]+", text)
    return (NUMBER,) if ends_on_a_result else (own,)


def _unmarked_types(text: str) -> tuple[AnswerType, ...]:
    """Return the types to try where nothing is marked. Numbers come first if the text ends on one."""
    if any(character.isdigit() for sentence in last_sentences(text)[:1] for character in sentence):
        return NUMBER, MOMENT, CHOICE, EXPRESSION
    return CHOICE, YES_NO, NUMBER


def _only_answer(values: list[Value], answer_type: AnswerType) -> str | None:
    if NO_VALUE in values:
        return None
    texts = [(readings(value.text)[-1] if answer_type is TEXT else value.text).rstrip(".") for value in values]
    numbers = [parse_number(text) for text in texts]
    differ = any(
        text != texts[-1] and not (number and numbers[-1] and number.matches(numbers[-1]))
        for text, number in zip(texts, numbers, strict=True)
    )
    return None if differ or _HEDGE.search(texts[-1]) else texts[-1]
