"""How a verdict is reached.

1. Extract. The reply loses its courtesies and any restated or invented problem (`trimming`). Its answer is in the last
   box, tag or `####` line, else after "the answer is" (`markers`), unless the reply denies or retracts it. Rivals that
   are offered beside it are extracted too (`extraction`). With no marker, the answer is in the reply's conclusion.
2. Parse. The gold's type, such as number or choice, says how values are read from those spans (`answer_types`). What is
   read never depends on the gold's value, so a reply that lists candidates cannot be right for each of them.
3. Compare. Every value must equal the gold, so a hedge is wrong. So is a copy of the question (`echo`). Only formulas
   go to math-verify (`symbolic`).
"""

import re
from functools import lru_cache
from itertools import combinations, product, starmap
from typing import NamedTuple

from ..text.numbers import find_numbers
from .answer_types import ANSWER_TYPES, CHOICE, DATE_TIME, EXPRESSION, NUMBER, TEXT, YES_NO, type_of
from .answer_types.base import NO_VALUE, AnswerType, Value, Verdict
from .answer_types.choice import split_label
from .extraction import Reply, extract, last_sentences, read_reply
from .formatting import strip_formatting
from .gold import Gold, column_golds
from .markers import MAX_ANSWER_CHARACTERS, Candidate
from .options import find_options

_DECISIVE = (CHOICE, DATE_TIME)  # The right text does not make up for the wrong letter, nor the year for the date.


class Grade(NamedTuple):
    """A verdict, and the answer that was read from the reply: several for a hedge, and empty for none."""

    verdict: Verdict
    answer: str = ""


def grade(reply: str, gold: Gold, *, question: str = "", strict: bool = False, cut_off: bool | None = None) -> Grade:
    """Return whether a reply gives the gold answer, and no other.

    Args:
        question: The problem's text. An answer that only copies from it is wrong. Where it lists options, an option's
            letter and its text are one answer.
        strict: Accept only marked answers.
        cut_off: Whether a limit ended the reply; None if only its wording can tell.
    """
    trimmed, options = read_reply(reply, question, cut_off), find_options(question)
    found = _grade(trimmed, gold, strict)
    gold_letters = dict(_aliases_by_type(gold)).get(CHOICE, [])
    if letters := [letter for letter in options if any(CHOICE.matches(letter, alias) for alias in gold_letters)]:
        if found.verdict is Verdict.UNREADABLE:  # The reply names no letter.
            given = [letter for letter, text in options.items() if text and _marks(trimmed, Gold((text,)))]
            return Grade(Verdict.RIGHT if given == letters else Verdict.WRONG, ", ".join(given)) if given else found
    elif options and final_answer(reply, cut_off=cut_off, question=question) in options:
        letters = [letter for letter, text in options.items() if _marks(_boxed(text), gold)]
        is_right = found.verdict is Verdict.RIGHT
        # The reply's letter decides, unless it is a part of the right text, as in "B cells".
        if len(letters) == 1 and not (is_right and _parse(_boxed(options[letters[0]]), CHOICE, True)):
            return _grade(trimmed, Gold((letters[0],)), strict)
    return found


def final_answer(reply: str, *, cut_off: bool | None = None, question: str = "") -> str | None:
    """Return the one answer that a reply gives, of any type; None for a hedge, or where there is none.

    >>> final_answer("So she pays **$1,200**."), final_answer("Answer: (C) a whale"), final_answer("It is 5 or 6.")
    ('1200', 'C', None)
    """
    trimmed = read_reply(reply, question, cut_off)
    spans, unmarked = extracted = extract(trimmed, lambda span: True)
    for answer_type in _likely_types(spans[-1]) if spans else _likely_unmarked_types(unmarked):
        all_count = all(span.kind == "aside" or answer_type.is_answer(span) for span in spans)
        values = _parse(trimmed, answer_type, bool(spans), extracted if all_count else None)
        if values and (spans or NO_VALUE not in values):
            return None if NO_VALUE in values else answer_type.only_answer(values)
    return None


def columns_disagree(columns: object) -> bool:
    """Whether a row's gold columns surely give different answers, so that one of them is wrong.

    Formulas, answers of different types and one value in two forms are never said to differ.

    >>> [columns_disagree({"solution": "So \\\\boxed{2/3}.", "answer": answer}) for answer in ("0.67", "0.7", "0.5")]
    [False, False, True]
    """
    for first, second in combinations(column_golds(columns), 2):
        answer_type, *others = {type_of(alias) for alias in (*first, *second)}
        if not others and all(starmap(answer_type.surely_differ, product(first, second))):
            return True
    return False


def _grade(reply: Reply, gold: Gold, strict: bool) -> Grade:
    found = Grade(Verdict.UNREADABLE)
    for answer_type, aliases in _aliases_by_type(gold):
        if values := _parse(reply, answer_type, strict):
            answer = ", ".join(value.text for value in values if value != NO_VALUE)
            for alias in aliases:
                verdict = Verdict.WRONG if NO_VALUE in values else answer_type.compare(values, alias, reply)
                if verdict is Verdict.RIGHT:
                    return Grade(verdict, answer)
                if found.verdict is not Verdict.GAVE_UP:
                    found = Grade(verdict, found.answer or answer)
            if answer_type in _DECISIVE:
                break
    return found


def _marks(reply: Reply, gold: Gold) -> bool:
    """Whether a reply's marked answer is the gold."""
    return _grade(reply, gold, strict=True).verdict is Verdict.RIGHT


def _boxed(answer: str) -> Reply:
    return read_reply(f"\\boxed{{{answer}}}", "", cut_off=False)


def _parse(
    reply: Reply, answer_type: AnswerType, strict: bool, extracted: tuple[list[Candidate], str] | None = None
) -> list[Value]:
    """Return the values of one type that a reply gives. More than one is a hedge or a list."""
    spans, unmarked = extracted or extract(reply, answer_type.is_answer)
    if not spans:
        return [] if strict else answer_type.parse_unmarked(unmarked, reply)
    if any(len(span.text) > MAX_ANSWER_CHARACTERS for span in spans):
        return []
    parsed = [answer_type.parse(span._replace(question=reply.question)) for span in spans]
    return list(dict.fromkeys(value for values in parsed for value in values)) if parsed[-1] else []


@lru_cache(maxsize=1024)
def _aliases_by_type(gold: Gold) -> list[tuple[AnswerType, list[str]]]:
    """Return the answers that a gold accepts, decisive types first. "(B) 12" accepts B and 12, and "two" 2."""
    accepted: dict[AnswerType, list[str]] = {answer_type: [] for answer_type in (*_DECISIVE, *ANSWER_TYPES)}
    for alias in gold.aliases:
        letter, text = split_label(strip_formatting(alias))
        if letter is None or type_of(alias) is CHOICE:
            accepted[type_of(alias)].append(alias)
        else:
            accepted[CHOICE].append(letter)
            accepted[type_of(text)] += [] if type_of(text) is CHOICE else [text]  # "(A) B" is not option B.
        if alias in ("e", "i", "j"):  # It is a constant, or an option.
            accepted[CHOICE].append(alias)
        for number in find_numbers(plain := strip_formatting(alias).rstrip(".")):
            if number.in_words and plain[number.start : number.end] == plain:
                accepted[NUMBER].append(str(number.value))
    return [(answer_type, aliases) for answer_type, aliases in accepted.items() if aliases]


def _likely_types(span: Candidate) -> tuple[AnswerType, ...]:
    """Return the types to try on a marked answer where there is no gold: its own or, if it is prose, any."""
    text = strip_formatting(span.text[:MAX_ANSWER_CHARACTERS]).rstrip(".")
    own = CHOICE if split_label(text)[0] else type_of(text)
    if own is TEXT or (own is EXPRESSION and span.kind != "box" and re.search("[a-z]{3} ", text)):
        return CHOICE, YES_NO, DATE_TIME, NUMBER, TEXT
    return (NUMBER, own) if own is EXPRESSION and NUMBER.is_result(text) else (own,)


def _likely_unmarked_types(text: str) -> tuple[AnswerType, ...]:
    """Return the types to try where nothing is marked. Numbers come first if the text ends on one."""
    ends_on_a_number = any(re.search(r"\d", sentence) for sentence in last_sentences(text)[:1])
    return (NUMBER, DATE_TIME, CHOICE, EXPRESSION) if ends_on_a_number else (CHOICE, YES_NO, NUMBER)
