"""The types of answer. A gold's type says how a reply is parsed and compared."""

from functools import lru_cache

from .base import AnswerType, Verdict
from .choice import Choice
from .date_time import DateTime
from .expression import Formula
from .number import PlainNumber
from .text import Text
from .yes_no import YesNo

__all__ = ["Verdict", "type_of"]

CHOICE, YES_NO, DATE_TIME, NUMBER, TEXT, EXPRESSION = Choice(), YesNo(), DateTime(), PlainNumber(), Text(), Formula()
ANSWER_TYPES = (CHOICE, YES_NO, DATE_TIME, NUMBER, TEXT, EXPRESSION)  # The narrowest first; the last takes anything.


@lru_cache(maxsize=4096)
def type_of(gold: str) -> AnswerType:
    """Return the type of a gold answer."""
    return next(answer_type for answer_type in ANSWER_TYPES if answer_type.recognises(gold))


def may_be_rivals(first: str, second: str) -> bool:
    """Whether two answers surely differ, or one is an option's letter, which only the question can tell from a value.

    Formulas are never rivals, and neither are texts of several words, which may say the same in another way.
    """
    types = {type_of(first), type_of(second)}
    if len(types) > 1:
        return CHOICE in types and EXPRESSION not in types
    is_phrase = TEXT in types and " " in first + second
    return not is_phrase and type_of(first).surely_differ(first, second)
