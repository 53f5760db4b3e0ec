"""Notice an answer that only copies the expression which the question asks to work out."""

import math
import re
from collections import Counter
from functools import lru_cache

from .formatting import strip_formatting
from .numbers import FUNCTIONS, find_stretches, parse_number

_MAX_QUESTION_CHARACTERS = 4000  # From its end, which is where a few-shot prompt asks.
# Spellings of one operation. Multiplication may go unwritten, so it is left out, and so are brackets.
_SPELLINGS = {
    "": r"\\(?:times|cdot|ast|limits|[bB]ig+)\b|[*×·]|\bx(?= \d)(?<=\d x)",
    "/": r"\\(?:[dt]?frac|div|over)(?![a-z])|÷",
    "^2": "²",
    "^3": "³",
    "binom": r"\\(?:[dt]?binom|choose)",
}
_OPERATION_WORDS = {
    "*": r"times|multiplied by|(?<=% )of",
    "+": "plus",
    "-": "minus",
    "/": "divided by",
    "^": "(?:raised )?to the power of",
    "^2": "squared",
    "^3": "cubed",
}
_NAMED_OPERATIONS = {"sum": "+", "product": "*", "difference": "-", "quotient": "/"}
_NAMED_OPERATION = re.compile(rf"\b({'|'.join(_NAMED_OPERATIONS)}) (?:of|between) ([\d.]++) and ([\d.]++)")
_TOKEN = re.compile(rf"\d++(?:\.\d++)?|(?<=\\)[a-zA-Z]++|binom|{FUNCTIONS}|[^\W\d_]|[-+/^!%|]")
_FRACTION = re.compile(r"-?(?:\\[dt]?frac\{?(\d++)\}?\{?(\d++)\}?|(\d++) ?/ ?(\d++))")
_OFFERS_OPTIONS = re.compile(r"\bwhich (?:is|of|one|number|fraction|expression)\b", re.IGNORECASE)
_DECIMAL = re.compile(r"-?[\d.]++ ?\\?%?")
_POWER = re.compile(r"\d++\^\{?\d++\}?")


def echoes_question(answer: str, gold: str, question: str) -> bool:
    """Whether an answer is made of the same parts as an expression of the question, and the gold is not.

    Where the gold is a plain number, arithmetic that is left half done counts too.

    >>> echoes_question("7731 \\\\times 48213 - 19", "372734684", "Calculate 48213 * 7731 - 19.")
    True
    """
    if not question or _DECIMAL.fullmatch(answer):
        return False
    parts = _parts(strip_formatting(answer))
    if parts.total() < 2 or parts == _parts(strip_formatting(gold)) or _OFFERS_OPTIONS.search(question):
        return False
    if _is_reduced_fraction(answer) and "decimal" not in question:
        return False
    asked = _expressions(question[-_MAX_QUESTION_CHARACTERS:])
    if parts in asked:
        return True
    is_unfinished = parse_number(gold) and not parse_number(answer) and not _POWER.fullmatch(answer)
    return bool(is_unfinished) and any(_is_arithmetic(other) and _numbers(parts) & _numbers(other) for other in asked)


@lru_cache(maxsize=256)
def _expressions(question: str) -> list[Counter[str]]:
    """Return the parts of each expression in a question, and of each side of its equations."""
    delimited = re.findall(r"\$([^$]++)\$", question)
    text = _NAMED_OPERATION.sub(lambda m: f"{m[2]} {_NAMED_OPERATIONS[m[1]]} {m[3]}", strip_formatting(question))
    text = re.sub(r"square root of (\d++)", r"\\sqrt{\1}", text)
    for sign, words in _OPERATION_WORDS.items():
        text = re.sub(rf"(?<=[\d)%]) (?:{words})\b", f" {sign}", text)
    formulas = [*map(strip_formatting, delimited), *(stretch.text for stretch in find_stretches(text))]
    return [_parts(side) for formula in formulas for side in re.split(r"=|[.?:] ", formula)]


def _parts(formula: str) -> Counter[str]:
    """Count a formula's numbers, letters and operations, whatever their order and spelling."""
    formula = re.sub(r"(?<=frac)(\d)(\d)", r"{\1}{\2}", formula)
    for sign, spellings in _SPELLINGS.items():
        formula = re.sub(spellings, f" {sign} ", formula)
    return Counter(_TOKEN.findall(formula))


def _numbers(parts: Counter[str]) -> Counter[str]:
    return Counter({part: count for part, count in parts.items() if part[0].isdigit()})


def _is_arithmetic(parts: Counter[str]) -> bool:
    """Whether an expression is a calculation on numbers alone, and more than a fraction or a list."""
    operations = parts - _numbers(parts)
    has_letters = any(part.isalpha() for part in operations)
    is_product = not operations and max(map(len, parts), default=0) > 2 and parts.total() == 2
    return _numbers(parts).total() >= 2 and not has_letters and (is_product or bool(operations.keys() - {"/", "%"}))


def _is_reduced_fraction(answer: str) -> bool:
    if (fraction := _FRACTION.fullmatch(answer)) is None:
        return False
    numerator, denominator = (int(digits) for digits in fraction.groups() if digits)
    return denominator != 1 and math.gcd(numerator, denominator) == 1
