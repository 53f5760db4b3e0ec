"""Plain numbers, compared exactly."""

import re
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from ...text.numbers import find_numbers
from ..echo import echoes_question
from ..formatting import bold_spans, scale_of, strip_formatting
from ..markers import LANGUAGES, any_word
from ..marks import MAX_ANSWER_CHARACTERS, Mark
from ..numbers import Number, Stretch, find_stretches, parse_number, result_of, units_differ
from ..prose import concluding_stretches, stated_stretches
from .base import NO_VALUE, AnswerType, Context, Value, Verdict
from .choice import split_label
from .expression import compare_symbolically

_EQUATIONS = re.compile(r"[,;] ?(?=[^,;=]{1,12}=)")
_FULL_HOUR = re.compile(r"(?<=\d):00(?= ?[ap]\.?m\b)", re.IGNORECASE)
_ERA_FIRST = re.compile(r"\bA\.?D\.? (\d++)")
_WRAPPED = re.compile(r"\A(?:\[([^\[\],]++)\]|\\?\{([^{},]+?)\\?\}|[*_]([^*_]++)[*_]|\"([^\"]++)\")\Z")
_DECIMAL_COMMA = re.compile(r"[-+]?\d++,\d++ ?%?")
_THOUSANDS_DOT = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_DECIMAL_COMMA_LANGUAGE = re.compile(
    any_word([noun for language in LANGUAGES if language.decimal_comma for noun in language.nouns]), re.IGNORECASE
)
_ASKED_UNIT = re.compile(r"\b(?:in|many) (\w++)", re.IGNORECASE)
_MAX_UNIT_WORDS = 5


class PlainNumber(AnswerType):
    """An integer, decimal, fraction or percentage, with any unit. An answer that is a formula goes to math-verify."""

    def recognises(self, gold: str) -> bool:
        return _read_gold(gold) is not None

    def read(self, mark: Mark) -> list[Value]:
        text = _plain_numbers(mark.text)
        label, option_text = split_label(strip_formatting(text))
        stretches = stated_stretches(replace(mark, text=option_text if label else text))
        if stretches is None:
            return [NO_VALUE]
        if stretches:
            return _values(stretches, mark)
        spelled = [value for span in (*bold_spans(mark.text), option_text) for value in _spelled_out(span)]
        return spelled[:1] or ([Value(mark.text)] if mark.kind == "box" else [])

    def read_unmarked(self, text: str) -> list[Value]:
        stretches = concluding_stretches(_plain_numbers(text[-2 * MAX_ANSWER_CHARACTERS :]))
        if stretches is None:
            return [NO_VALUE]
        values = _values(stretches, Mark(text, "sentence")) or _spelled_out(text.strip()[:100])
        # A stray expression is working, not an answer.
        return [value if _parse_answer(value.text) else NO_VALUE for value in values]

    def compare(self, values: list[Value], gold: str, context: Context) -> Verdict:
        written = _read_gold(gold)
        wanted = written and parse_number(written.text)
        assert written and wanted
        formulas = set()
        for value in values:
            if units_differ(value.unit, written.unit) or echoes_question(value.text, written.text, context.question):
                return Verdict.WRONG
            if (number := _parse_answer(value.text)) is None:
                formulas.add(value.text)
            elif not _matches(number, value, wanted, written, context):
                return Verdict.WRONG
        if len(formulas) != 1:
            return Verdict.WRONG if formulas else Verdict.RIGHT
        is_whole = wanted.value.denominator == 1 and not wanted.percent  # math-verify would misread 0x1f and 9e11.
        return compare_symbolically(str(wanted.value) if is_whole else written.text, formulas.pop())


@lru_cache(maxsize=4096)
def _read_gold(gold: str) -> Value | None:
    """Return a gold's number and unit; None if it is something else, such as "Route 66"."""
    text = strip_formatting(gold)
    found = find_stretches(text)
    if not found:
        return next((value for value in _spelled_out(text) if not value.unit), None)
    number = found[0]
    is_unit = len(number.after.split()) <= _MAX_UNIT_WORDS and not number.after.startswith(". ")
    is_plain = len(found) == 1 and not number.before and is_unit
    return Value(number.text, number.after) if is_plain and parse_number(number.text) else None


def _plain_numbers(text: str) -> str:
    """Write "2:00 pm", "AD 44" and "2 and a half" as a number before its unit."""
    return _ERA_FIRST.sub(r"\1 AD", _FULL_HOUR.sub("", text)).replace(" and a half", " 1/2")


def _values(stretches: list[Stretch], mark: Mark) -> list[Value]:
    """Return the result of each stretch. "x = 5, x = 18" has two."""
    values = []
    for stretch in stretches:
        equations = _EQUATIONS.split(stretch.text)
        names = {equation.partition("=")[0].strip() for equation in equations}
        is_working = mark.kind == "sentence" and len(names) > 1
        for equation in equations[-1:] if is_working else equations:
            result = _WRAPPED.sub(lambda match: match[match.lastindex or 0], result_of(equation)).strip()
            # An exclamation mark after a number in prose is no factorial.
            if mark.kind != "box" and parse_number(result.rstrip("!")):
                result = result.rstrip("!")
            values.append(Value(result, stretch.after))
    return values


def _spelled_out(text: str) -> list[Value]:
    """Read a text that is a number in words, such as "fifty-six jars". "One of them" is none."""
    sign, words = "", text
    if signed := re.match(r"(?i)(?:negative|minus) ", text):
        sign, words = "-", text[signed.end() :]
    found = find_numbers(words)
    if len(found) != 1 or found[0].start or not found[0].in_words:
        return []
    unit = words[found[0].end :].strip(" .!")
    is_unit = re.fullmatch(r"(?!of\b|or\b|that\b|I\b)\w*", unit)
    return [Value(f"{sign}{found[0].value}", unit)] if is_unit else []


def _parse_answer(text: str) -> Number | None:
    """Read a plain number. Against a gold that is one number, 4,5 is no list."""
    return parse_number(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)


def _matches(number: Number, said: Value, wanted: Number, written: Value, context: Context) -> bool:
    """Whether a number equals the gold. A scale word counts, unless the question asks in that scale."""
    scales = [Fraction(1)]
    if "dozen" in said.unit[:7].lower() and "dozen" not in written.unit:
        scales = [Fraction(12), *(scales if "dozen" in context.question else [])]
    elif "e" in said.text:  # "18 million", for "how many millions?"
        scales += [Fraction(10) ** -scale_of(word) for word in _ASKED_UNIT.findall(context.question)]
    elif _THOUSANDS_DOT.fullmatch(said.text) and _DECIMAL_COMMA_LANGUAGE.search(context.reply):
        scales.append(Fraction(1000))  # A German reply's 3.400.
    return any(replace(number, value=number.value * scale).matches(wanted) for scale in scales)
