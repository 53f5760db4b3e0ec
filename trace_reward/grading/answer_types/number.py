"""Plain numbers, compared exactly."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from ...text.numbers import MAX_LENGTH, SCALES, Rational, find_numbers
from ..echo import echoes_question
from ..extraction import Reply, last_sentences
from ..formatting import strip_formatting
from ..markers import Candidate
from ..math_spans import find_math_spans, stated_math_spans, units_differ
from ..words import LANGUAGES, any_word
from .base import NO_VALUE, AnswerType, Value, Verdict
from .choice import split_label
from .expression import compare_symbolically, result_of

_MIN_DIGITS_OF_A_ROUNDING = 6
_MAX_UNIT_WORDS = 5
_EQUATIONS = re.compile(r"[,;] ?(?=[^,;=]{1,12}=)")
# The left side of "5x + 2y - 9 = 0" is neither a name nor arithmetic, so the right side is no result.
_ALGEBRA = re.compile(r"(?=.*(?<![\\A-Za-z])[A-Za-z](?![A-Za-z]| \d))(?:[^(){}]*[-+^]|.*(?<!_)\d[a-z])")
_WRAPPED = re.compile(r"\A(?:\[([^\[\],]++)\]|\\?\{([^{},]+?)\\?\}|[*_]([^*_]++)[*_]|\"([^\"]++)\")\Z")
_RESPELLINGS = {
    r":00(?<=\d:00)(?= ?[aApP]\.?[mM]\b)": "",  # 2:00 pm
    r"A(?<!\wA)\.?D\.? (\d++)": r"\1 AD",
    r" and a half": " 1/2",
    r"/(?<=\d/)(?=(?:\\text\{ ?)?(?!sqrt)(?:[a-z]{4}|day))": " per ",  # $30/hour
    r" \((?<=\d \()([A-Za-z/]++)\)": r" \1",  # 100 (g)
}
_PREFIXED = re.compile(r"[-+]?0(?:x[0-9a-f]+|b[01]+|o[0-7]+)", re.IGNORECASE)
_DECIMAL = re.compile(r"-?(\d*+)\.(\d++)")
_THOUSANDS_DOT = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_DECIMAL_COMMA_LANGUAGE = re.compile(any_word(*(language.nouns for language in LANGUAGES if language.decimal_comma)))
_ASKED_SCALE = re.compile(rf"\b(?:in|many) ({'|'.join(SCALES)})")
# These number words are seldom an answer: "one of them", "the two friends", "half the time", "twice".
_NO_COUNT = re.compile(r"(?i)(?:one|half|twice|thrice|double|triple|quadruple|dozen|hundred|thousand|[mb]illion)d?")
_NAME = re.compile(r" [A-Z][a-z]{2}")


class _Exact(NamedTuple):
    value: Rational
    is_percent: bool = False
    rounding: Rational = 0  # Half the last place of a long decimal.


class PlainNumber(AnswerType):
    """An integer, decimal, fraction or percentage, with any unit. An answer that is a formula goes to math-verify."""

    def recognises(self, gold: str) -> bool:
        return _parse_gold(gold) is not None

    def is_result(self, text: str) -> bool:
        """Whether a text is one equation that gives a number, such as `x = 7 * 8 = 56`."""
        *sides, result = text.split("=")
        return bool(sides and _exact(result.strip())) and not _EQUATIONS.search(text) and not _ALGEBRA.match(sides[-1])

    def parse(self, span: Candidate) -> list[Value]:
        if span.text.isascii() and span.text.isdigit() and len(span.text) <= MAX_LENGTH:  # Most answers are.
            return [Value(span.text)]
        text = _respell(span.text)
        label, option_text = split_label(strip_formatting(text))
        maths = stated_math_spans(span._replace(text=option_text if label else text))
        if maths == [] and span.kind != "sentence":
            maths = stated_math_spans(span._replace(text=_words_as_digits(option_text, True)))
        if maths is None:
            return [NO_VALUE]
        scales = "".join(f" ({word})" for word in SCALES if word in span.text.lower())
        values = [Value(text, each.after + scales) for each in maths for text in _results(each.text, span)]
        if span.kind == "sentence":  # A stray expression is working, not an answer.
            return [value if _exact(value.text) else NO_VALUE for value in values]
        return values or ([Value(span.text)] if span.kind == "box" else [])

    def parse_unmarked(self, text: str, reply: Reply) -> list[Value]:
        """Parse the last sentence with a number. Only in the very last one may the number be written in words."""
        for last in last_sentences(text)[:1]:
            if not re.search(r"\d", last) and reply.is_finished(text):
                before, _, after = text.rpartition(last)
                text = before + _words_as_digits(last, False) + after
        return super().parse_unmarked(text, reply)

    def matches(self, value: str, gold: str) -> bool:
        one, two = _exact(value), _exact(gold)
        return one is not None and two is not None and _equal(one, two)

    def surely_differ(self, first: str, second: str) -> bool:
        """Whether two numbers with the same words beside them differ by more than a decimal's rounding."""
        one, two = _parse_gold(first), _parse_gold(second)
        assert one and two
        values = [exact.value for gold in (one, two) if (exact := _exact(gold.text))]
        places = [len(decimal[2].rstrip("0")) for gold in (one, two) if (decimal := _DECIMAL.match(gold.text))]
        is_rounded = any(abs(values[0] - values[1]) * 10**count < 1 for count in places if count)
        is_scaled = any(scale in f"{first} {second}".lower() for scale in SCALES)  # "18 million" may stand beside 18.
        return one.unit == two.unit and not (is_scaled or is_rounded or self.matches(one.text, two.text))

    def compare(self, values: list[Value], gold: str, reply: Reply) -> Verdict:
        written = _parse_gold(gold)
        wanted = written and _exact(written.text)
        assert written and wanted
        formulas = set()
        for value in values:
            text = _asked_side(value.text, reply.question)
            if _labels_differ(value.unit, written.unit) or echoes_question(text, written.text, reply.question):
                return Verdict.WRONG
            if (said := _exact(text)) is None:
                # After a formula, a single letter is a variable: 2 + 3h is not 5.
                formulas.add(text + value.unit if re.fullmatch("[A-Za-z]", value.unit) else text)
            elif not _equal(said, wanted) and not _equal_in_another_scale(said, value, wanted, reply):
                return Verdict.WRONG
        if not formulas:
            return Verdict.RIGHT
        formula, *others = formulas
        if others or "=" in formula:
            return Verdict.WRONG
        is_whole = wanted.value.denominator == 1 and not wanted.is_percent  # math-verify would misread 0x1f and 9e11.
        return compare_symbolically(str(wanted.value) if is_whole else written.text, formula)


@lru_cache(maxsize=4096)
def _parse_gold(gold: str) -> Value | None:
    """Return a gold's number and unit; None if it is something else, such as "Route 66" or "12 Angry Men"."""
    if gold.isascii() and gold.isdigit() and len(gold) <= MAX_LENGTH:
        return Value(gold)
    found = find_math_spans(strip_formatting(_respell(gold)))
    if len(found) != 1 or found[0].before or not _exact(found[0].text) or re.search(r"\d,\d", found[0].text):
        return None
    unit = found[0].after
    is_unit = len(unit.split()) <= _MAX_UNIT_WORDS and not unit.startswith(". ") and len(_NAME.findall(unit)) < 2
    return Value(found[0].text, unit) if is_unit else None


@lru_cache(maxsize=4096)
def _exact(text: str) -> _Exact | None:
    """Return the value of a text that is one number. Against a gold that is one number, 4,5 is no list."""
    if _PREFIXED.fullmatch(text):  # As algebra, every one of these is 0 times something.
        return _Exact(int(text, 0))
    text = re.sub(
        r"\A\+ ?|(?<=\A-) |(?<=\d)\.\Z| (?=/)|(?<=/) ", "", re.sub(r"\A(-?\d++),(?=\d++ ?%?\Z)", r"\1.", text)
    )
    numbers = find_numbers(text)
    if len(numbers) != 1 or text[: numbers[0].start] + text[numbers[0].end :] or numbers[0].parts[1:][-1:] == (0,):
        return None
    is_percent, rounding = text.endswith("%"), Fraction(0)
    if (decimal := _DECIMAL.match(text)) and len((decimal[1] + decimal[2]).lstrip("0")) >= _MIN_DIGITS_OF_A_ROUNDING:
        rounding = abs(Fraction(numbers[0].value, 2 * int(decimal[1] + decimal[2])))
    return _Exact(numbers[0].value, is_percent, rounding)


def _equal(first: _Exact, second: _Exact) -> bool:
    """Whether two numbers are equal but for a percent sign, or are a long decimal and the fraction that it rounds."""
    if first.value == second.value:
        return True
    for one, two in ((first, second), (second, first)):
        for scale in (1, 100) if one.is_percent and not two.is_percent else (1,):
            is_endless = 10**40 % two.value.denominator and not two.rounding
            if abs(Fraction(one.value * scale - two.value)) <= (one.rounding * scale if is_endless else 0):
                return True
    return False


def _equal_in_another_scale(said: _Exact, value: Value, wanted: _Exact, reply: Reply) -> bool:
    """Whether the answer is "18 million" to "how many millions?", or a German reply's 3.400."""
    if _THOUSANDS_DOT.fullmatch(value.text) and said.value * 1000 == wanted.value:
        return _DECIMAL_COMMA_LANGUAGE.search(reply.text) is not None
    asked = _ASKED_SCALE.findall(reply.question.lower())
    return any(f"({word})" in value.unit and said.value == wanted.value * SCALES[word] for word in asked)


def _labels_differ(said: str, gold: str) -> bool:
    """Whether the words after two numbers are different units, or different names as in "3 Idiots"."""
    if gold and _NAME.match(gold) and (word := re.match(r" ([A-Za-z]++)", said)):
        return not gold.lower().strip().startswith(word[1].lower().rstrip("s"))
    return bool(gold) and units_differ(said, gold)


def _respell(text: str) -> str:
    """Write a number before its unit."""
    for spelling, plain in _RESPELLINGS.items():
        text = re.sub(spelling, plain, text)
    return text


def _words_as_digits(text: str, is_marked: bool) -> str:
    """Write "fifty-six" as 56. Words such as "one" count only where they open a marked answer."""
    for number in reversed(find_numbers(text)):
        before, after = text[: number.start], text[number.end :]
        opens = is_marked and before.lower() in ("", "a ", "minus ", "negative ")
        is_count = not _NO_COUNT.fullmatch(text, number.start, number.end) and not before.lower().endswith("the ")
        if number.in_words and (opens or is_count) and not re.match(r" (?:of|that|I)\b|-", after):
            text = f"{before}{number.value}{after}"
    return text


def _results(math: str, span: Candidate) -> list[str]:
    """Return the result of each equation: "x = 5, x = 18" has two. One such as "x + y = 9" stays whole."""
    results = []
    for equation in _EQUATIONS.split(math):
        sides = equation.split("=")
        if span.kind == "box" and len(sides) == 2 and _ALGEBRA.match(sides[0]):
            results.append(equation.strip())
        else:
            result = _WRAPPED.sub(lambda match: match[match.lastindex or 0], result_of(equation))
            is_exclaimed = span.kind != "box" and _exact(result.rstrip("!"))  # In prose, that is no factorial.
            results.append(result.strip(" !" if is_exclaimed else " "))
    return results


def _asked_side(text: str, question: str) -> str:
    """Return the right side of "x + y = 9" if the question asks for x + y, and else the text."""
    left, _, right = text.replace(" ", "").partition("=")
    return right if right and re.search(rf"{re.escape(left)}(?![-+=\d])", question.replace(" ", "")) else text
