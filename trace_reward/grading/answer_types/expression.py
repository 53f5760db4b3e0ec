"""Formulas, tuples, intervals and lists, compared by math-verify."""

import re
from functools import lru_cache
from itertools import accumulate, starmap

from ...text.numbers import SCALES
from ...text.units import unit_named
from ..echo import echoes_question
from ..extraction import Reply
from ..formatting import latex_powers, latex_roots, separate_pairs, strip_formatting
from ..markers import MAX_ANSWER_CHARACTERS, Candidate
from ..math_spans import stated_math_spans
from ..symbolic import symbolically_equal
from ..words import BOUND, DENIAL, FUNCTIONS, HEDGE, JOINER
from .base import NO_VALUE, AnswerType, Value, Verdict
from .choice import split_label
from .lists import differing_items, is_list

_MAX_DEPTH = 30  # Of brackets. The time to parse them grows steeply.
_DELIMITED = re.compile(r"\$\$?([^$]++)\$\$?|\\[(\[]((?:[^\\]|\\[^)\](\[])++)\\[)\]]")
_LISTED = re.compile(rf"(?:\W|{HEDGE}|{JOINER})*+")
_DENIED = re.compile(f"{DENIAL}|{BOUND}")
_PROSE = re.compile(rf"(?<!\S)(?!(?:{FUNCTIONS})\b)[^\W\d_]{{3,}}[.,]?(?!\S)")
_WHOLE_NUMBER = r"(?<![\w^.])(?<!frac )(?<!sqrt )\d++"
_RESPELLINGS = {
    r"(?<![\\A-Za-z])(?=(?:sin|cos|tan|log|ln|exp)\()": r"\\",
    r"∛(\d++)": r"\\sqrt[3]{\1}",
    "×": r"\\times ",
    "²": "^2",
    "³": "^3",
    # math-verify adds up numbers that stand side by side. 2(3) is a product, 1 200 one number, and 10 8 no value.
    rf"({_WHOLE_NUMBER}|\d\))\s*+(?=\((?:\d++|\\frac[\d{{}}]++)\))": r"\1 \\cdot ",
    rf"({_WHOLE_NUMBER})(?:\s|\\[,; ]|~)(?=\d{{3}}(?!\d))": r"\1",
}
_SIDE_BY_SIDE = re.compile(rf"{_WHOLE_NUMBER}(?:\.\d++)?(?:\s|\\[,;: ]|\\q?quad|~)++\d++(?![/^\w])")
_UNIT_AT_THE_END = re.compile(
    r"(?<=[^\s,=_^{(])(?:(?:\s|\\[,;! ]|~){0,4}/?"
    r"\\(?:text|mathrm|mbox)\s?\{(?![ei]\})[^{}\d]++\}(?:\^\{?-?\d\}?)?){1,3}\Z"
    r"| (?!squared|cubed)(?P<word>[a-z]{2,})(?:\^[23])?\Z"
)


class Formula(AnswerType):
    """Anything else. Several spans side by side are one list."""

    def recognises(self, gold: str) -> bool:
        return True

    def parse(self, span: Candidate) -> list[Value]:
        label, text = split_label(strip_formatting(span.text))
        if _DENIED.match(text):
            return [NO_VALUE]
        if span.kind == "box":
            return [Value(text if label else span.text)]
        if span.kind != "sentence" and (formulas := _delimited(span.text)):
            return [Value(formula) for formula in formulas]
        if span.kind == "sentence" or _PROSE.search(text):
            if (maths := stated_math_spans(span)) is None:
                return [NO_VALUE]
            if maths or span.kind != "field":
                return [Value(result_of(each.text) if span.kind == "sentence" else each.text) for each in maths]
        return [Value(text if label else latex_powers(span.text).replace("**", "").rstrip(". "))]

    def parse_unmarked(self, text: str, reply: Reply) -> list[Value]:
        is_bare = len(text) <= MAX_ANSWER_CHARACTERS and len(text.split()) == 1
        return self.parse(Candidate(text.strip(), "field")) if is_bare else super().parse_unmarked(text, reply)

    def compare(self, values: list[Value], gold: str, reply: Reply) -> Verdict:
        formulas = list({_spelling(value.text): value.text for value in values}.values())
        listed = ", ".join(formulas)
        if _spelling(listed) == _spelling(gold):
            return Verdict.RIGHT
        if echoes_question(listed, gold, reply.question):
            return Verdict.WRONG
        if is_list(gold):
            pairs = differing_items(listed, gold)
            verdicts = [Verdict.WRONG] if pairs is None else starmap(compare_symbolically, pairs)
            return next((verdict for verdict in verdicts if verdict is not Verdict.RIGHT), Verdict.RIGHT)
        verdict = compare_symbolically(gold, listed)
        if verdict is Verdict.WRONG and len(formulas) == 2:  # They may be one answer in two forms.
            each_is_right = all(compare_symbolically(gold, formula) is Verdict.RIGHT for formula in formulas)
            return Verdict.RIGHT if each_is_right else verdict
        return verdict

    def matches(self, value: str, gold: str) -> bool:
        return _spelling(value) == _spelling(gold)

    def surely_differ(self, first: str, second: str) -> bool:
        return False  # Only math-verify could tell, and it misses some equal forms.

    def only_answer(self, values: list[Value]) -> str | None:
        return None if re.search(HEDGE, values[-1].text) else super().only_answer(values)


def compare_symbolically(gold: str, answer: str) -> Verdict:
    """Ask math-verify whether two formulas are equal."""
    depth = max(accumulate((sign in "([{") - (sign in ")]}") for sign in gold + answer), default=0)
    if len(answer) > MAX_ANSWER_CHARACTERS or depth > _MAX_DEPTH:
        return Verdict.GAVE_UP
    gold, answer = _latex(gold), _latex(answer)
    equal = not any(map(_SIDE_BY_SIDE.search, (gold, answer))) and symbolically_equal(gold, answer)
    return {True: Verdict.RIGHT, False: Verdict.WRONG, None: Verdict.GAVE_UP}[equal]


def result_of(expression: str) -> str:
    """Return what follows the last equals sign."""
    return re.split(r"(?<![<>!])=|≈|\\approx", expression)[-1].strip()


def _delimited(text: str) -> list[str]:
    """Return the first formula between maths delimiters, and those listed with it."""
    formulas: list[str] = []
    end = 0
    for match in _DELIMITED.finditer(text):
        if formulas and not _LISTED.fullmatch(text, end, match.start()):
            break
        formulas.append(match[1] or match[2])
        end = match.end()
    return formulas


@lru_cache(maxsize=1024)
def _latex(formula: str) -> str:
    """Return a formula as math-verify needs it. A unit at its end goes, but a lone letter is a variable, and stays."""
    formula = re.sub(r"\A\\[(\[]|\\[)\]]\Z|\\?\$", "", formula.strip()).replace("−", "-").strip()
    formula = re.sub(r",? ?\\text ?\{ ?(?:and|or) ?\}", ",", formula)
    unit = _UNIT_AT_THE_END.search(formula)
    if unit and not any(scale in unit[0].lower() for scale in SCALES):
        word = unit["word"]
        if not word or (word != "mg" and unit_named(word)) or len(word) > 4:
            formula = formula[: unit.start()]
    formula = latex_roots(latex_powers(separate_pairs(formula)))
    for spelling, latex in _RESPELLINGS.items():
        formula = re.sub(spelling, latex, formula)
    return formula


@lru_cache(maxsize=1024)
def _spelling(formula: str) -> str:
    """Return a formula without the braces and spaces that do not matter."""
    return re.sub(r"(?<=[_^])\{(\w)\}|(?<=[,=+-]) | (?=[=+-])", r"\1", strip_formatting(formula).rstrip("."))
