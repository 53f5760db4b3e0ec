"""Notice an answer that only copies what the question asks to work out or to rewrite."""

import math
import re
from collections import Counter
from functools import lru_cache

from ..text.numbers import find_numbers
from .formatting import strip_formatting
from .markers import SENTENCE_END
from .math_spans import find_math_spans
from .words import FUNCTIONS

_MAX_QUESTION_CHARACTERS = 4000  # From its end, which is where a few-shot prompt asks.
# One spelling for each operation. Multiplication may go unwritten, so parts leave it out, and brackets too.
_SPELLINGS = {
    r"(?<=frac)(\d)(\d)": r"{\1}{\2}",
    r"\b(sum|product|difference|quotient) (?:of|between) ([\d.]++) and": r"\2 \1",
    r"square root of (\d++)": r"\\sqrt{\1}",
    r"\\(?:times|cdot|ast|limits|[bB]ig+)\b|[×·]|(?<=[\d)%] )(?:x(?= \d)|times|multiplied by|product|(?<=% )of)": " * ",
    r"\\(?:[dt]?frac|div|over)(?![a-z])|÷|(?<=[\d)] )(?:divided by|quotient)": " / ",
    r"(?<=[\d)] )(?:plus|sum)\b": "+",
    r"(?<=[\d)] )(?:minus|difference)\b": "-",
    r"(?<=[\d)] )(?:raised )?to the power of": "^",
    r"²| squared": "^2",
    r"³| cubed": "^3",
    r"\\(?:[dt]binom|choose)": r"\\binom",
}
_PART = re.compile(rf"\d++(?:\.\d++)?|(?<=\\)[a-zA-Z]++|{FUNCTIONS}|[^\W\d_]|[-+/^!%|]")
_OFFERS_OPTIONS = re.compile(r"\A\W*(?:Which\b|[A-J][.)])|[\d$)}] or [\d$\\(]")
_ASKS_FOR_A_FORM = re.compile(r"(?i)\b(?:(?:re)?write|express|convert|factor|fraction|decimal|percentage|notation)")
_POWER = re.compile(r"\d++\^\{?\d++\}?")


def echoes_question(answer: str, gold: str, question: str) -> bool:
    """Whether an answer is made of the same parts as an expression of the question, and the gold is not.

    A number that needs no more work counts only in a sentence that asks for it in another form. Where the gold is a
    number, arithmetic that is left half done counts too.

    >>> echoes_question("7731 \\\\times 48213 - 19", "372734684", "Calculate 48213 * 7731 - 19.")
    True
    """
    answer, gold = strip_formatting(answer), strip_formatting(gold)
    if not question or answer == gold:
        return False
    is_finished = _is_finished(answer)
    if (is_finished and not _ASKS_FOR_A_FORM.search(question)) or (parts := _parts(answer)) == _parts(gold):
        return False
    is_half_done = _is_finished(gold) and not _is_number(answer) and not _POWER.fullmatch(answer)
    for sentence, asked in _expressions(question[-_MAX_QUESTION_CHARACTERS:]):
        if parts == asked and (not is_finished or _ASKS_FOR_A_FORM.search(sentence)):
            return True
        if is_half_done and _is_arithmetic(asked) and _numbers(parts) & _numbers(asked):
            return True
    return False


@lru_cache(maxsize=256)
def _expressions(question: str) -> list[tuple[str, Counter[str]]]:
    """Return the parts of each expression in a question, and of each side of its equations, with their sentence."""
    found = []
    for sentence in SENTENCE_END.split(question):
        if not _OFFERS_OPTIONS.search(sentence):
            formulas = [strip_formatting(formula) for formula in re.findall(r"\$([^$]++)\$", sentence)]
            formulas += [math.text for math in find_math_spans(_respell(strip_formatting(sentence)))]
            found += [(sentence, _parts(side)) for formula in formulas for side in re.split(r"=|: ", formula)]
    return found


def _respell(text: str) -> str:
    for spellings, sign in _SPELLINGS.items():
        text = re.sub(spellings, sign, text)
    return text


@lru_cache(maxsize=1024)
def _parts(formula: str) -> Counter[str]:
    """Count a formula's numbers, letters and operations, whatever their order and spelling."""
    parts = _PART.findall(_respell(formula))
    return Counter(part.rstrip("0").rstrip(".") if "." in part else part for part in parts)


def _numbers(parts: Counter[str]) -> Counter[str]:
    return Counter({part: count for part, count in parts.items() if part[:1].isdigit()})


def _is_arithmetic(parts: Counter[str]) -> bool:
    """Whether an expression is a calculation on numbers alone, and more than a fraction or a list."""
    operations = parts - _numbers(parts)
    has_letters = any(part.isalpha() for part in operations)
    is_product = not operations and max(map(len, parts), default=0) > 2 and parts.total() == 2
    return _numbers(parts).total() >= 2 and not has_letters and (is_product or bool(operations.keys() - {"/", "%"}))


def _is_number(text: str) -> bool:
    return [(number.start, number.end) for number in find_numbers(text)] == [(0, len(text))]


def _is_finished(text: str) -> bool:
    """Whether a text is one number, and no fraction that can be reduced."""
    if not _is_number(text) or "^" in text:
        return False
    *_, top, bottom = 1, 1, *find_numbers(text)[0].parts
    return not re.search("/|frac", text) or (bottom != 1 and math.gcd(int(top), int(bottom)) == 1 == top.denominator)
