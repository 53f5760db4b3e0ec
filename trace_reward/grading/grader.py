"""Compare a reply with a gold answer: plain numbers exactly, text by its words, the rest with math-verify."""

import math
import re
from decimal import Decimal
from enum import Enum, auto
from numbers import Rational, Real

from .extraction import MAX_ANSWER_CHARACTERS, Answer, find_answers, find_boxes, stated_values
from .numbers import Number, expressions, parse_number, result_of, undress
from .symbolic import symbolically_equal

_MAX_GOLD_WORDS = 30  # More, with no marked answer, is a worked solution.


class Verdict(Enum):
    RIGHT = auto()
    WRONG = auto()
    UNREADABLE = auto()
    GAVE_UP = auto()  # The symbolic comparison ran out of time or memory.


def read_gold(value: object) -> str | None:
    """The answer in a number, a bare expression, a raw GSM8K solution or a solution with a box; None if unusable."""
    if isinstance(value, Rational):
        return str(value)
    if isinstance(value, Real | Decimal):
        return f"{value:.15g}" if math.isfinite(value) else None
    if not isinstance(value, str):
        return None
    if boxes := find_boxes(value)[0]:
        value = boxes[-1].text
    elif "####" in value:
        value = value.rpartition("####")[2].strip().partition("\n")[0]
    usable = len(value) <= MAX_ANSWER_CHARACTERS and len(re.findall(r"(?<!\S)[a-z]{2,}", value)) <= _MAX_GOLD_WORDS
    return value.strip() if usable and undress(value) else None


def grade(reply: str, gold: str, *, strict: bool = False, cut_off: bool = False) -> Verdict:
    answers = find_answers(reply, strict=strict, cut_off=cut_off)
    if not answers and not strict and not cut_off and len(reply) <= MAX_ANSWER_CHARACTERS:
        return Verdict.RIGHT if _words(reply) == _words(gold) else Verdict.UNREADABLE
    if not answers or any(len(answer.text) > MAX_ANSWER_CHARACTERS for answer in answers):
        return Verdict.UNREADABLE
    if (number := _gold_number(gold)) is not None:
        return _grade_number(answers, gold, number)
    texts = list({_words(answer.text): answer.text for answer in answers}.values())
    if len(texts) == 1 and _words(texts[0]) == _words(gold):
        return Verdict.RIGHT
    if re.fullmatch(r"[^\W\d_]{3,}(?:[ ,]+[^\W\d_]+)*\.?", undress(gold)):  # As algebra, anagrams would be equal.
        return Verdict.WRONG
    return _symbolic(gold, ", ".join(dict.fromkeys(map(_formula, answers))))


def _gold_number(gold: str) -> Number | None:
    """A gold may carry a unit, but "Route 66" is no number."""
    found = expressions(gold)
    return parse_number(found[0]) if len(found) == 1 and undress(gold).startswith(found[0]) else None


def _grade_number(answers: list[Answer], gold: str, number: Number) -> Verdict:
    """Every value on offer must be right, so that a hedge earns nothing."""
    values = dict.fromkeys(value for answer in answers for value in stated_values(answer))
    parsed = {value: parse_number(value) for value in values}
    if not values and answers[-1].kind != "box":
        return Verdict.UNREADABLE
    if any(found is not None and not found.matches(number) for found in parsed.values()):
        return Verdict.WRONG
    formulas = [value for value, found in parsed.items() if found is None] if values else [answers[-1].text]
    if not formulas:
        return Verdict.RIGHT
    # A stray expression is working, not an answer.
    if len(formulas) > 1 or answers[-1].kind == "last number":
        return Verdict.WRONG
    whole = number.value.denominator == 1 and not number.percent  # math-verify would misread 0x1f and 9e11.
    return _symbolic(str(number.value) if whole else expressions(gold)[0], formulas[0])


def _formula(answer: Answer) -> str:
    if answer.kind == "box":
        return answer.text
    if delimited := re.search(r"\$+([^$]+)\$|\\[(\[](.+?)\\[)\]]", answer.text, re.DOTALL):
        return delimited[1] or delimited[2]
    if re.search(r"(?<!\S)[^\W\d_]{3,}(?!\S)", answer.text) and (found := expressions(answer.text)):
        return ", ".join(found)
    return result_of(answer.text) if answer.kind == "last number" else answer.text.replace("**", "").rstrip(". ")


def _symbolic(gold: str, answer: str) -> Verdict:
    gold, answer = (re.sub(r"^\\[(\[]|\\[)\]]$|\\?\$", "", text.strip()).replace("−", "-") for text in (gold, answer))
    equal = symbolically_equal(gold, answer) if len(answer) <= MAX_ANSWER_CHARACTERS else None
    return Verdict.GAVE_UP if equal is None else Verdict.RIGHT if equal else Verdict.WRONG


def _words(text: str) -> str:
    """Letter case matters in a formula, but not in words or in a choice such as (B)."""
    text = re.sub(r"\A\(([A-Za-z])\)\Z", r"\1", undress(text).rstrip("."))
    if re.fullmatch(r"(?:[^\W\d_]|[ ,])+", text):
        return " ".join(text.replace(",", " ").split()).casefold()
    return re.sub(r"(?<=[_^])\{(\w)\}|(?<=[,=+-]) | (?=[=+-])", r"\1", text)
