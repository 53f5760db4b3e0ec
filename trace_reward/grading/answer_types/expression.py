"""Formulas, tuples, intervals and lists, compared by math-verify."""

import re

from ..echo import echoes_question
from ..formatting import latex_powers, scale_of, strip_formatting
from ..markers import BOUNDS, DENIALS, DOUBTS, JOINERS, ORS, any_word
from ..marks import MAX_ANSWER_CHARACTERS, Mark
from ..numbers import FUNCTIONS, result_of
from ..prose import concluding_stretches, stated_stretches
from ..symbolic import symbolically_equal
from .base import NO_VALUE, AnswerType, Context, Value, Verdict
from .choice import split_label

_DELIMITED = re.compile(r"\$\$?([^$]++)\$\$?|\\[(\[]((?:[^\\]|\\[^)\](\[])++)\\[)\]]")
_LISTED = re.compile(rf"(?:\W|{any_word(ORS + DOUBTS + JOINERS)})*+", re.IGNORECASE)
_DENIED = re.compile(any_word(DENIALS + BOUNDS), re.IGNORECASE)
_PROSE = re.compile(rf"(?<!\S)(?!(?:{FUNCTIONS})\b)[^\W\d_]{{3,}}[.,]?(?!\S)")
_BARE_FUNCTION = re.compile(r"(?<![\\A-Za-z])(?=(?:sin|cos|tan|log|ln|exp)\()")


class Expression(AnswerType):
    """Anything else. Several marks side by side are one list."""

    def recognises(self, gold: str) -> bool:
        return True

    def read(self, mark: Mark) -> list[Value]:
        label, text = split_label(strip_formatting(mark.text))
        if _DENIED.match(text):
            return [NO_VALUE]
        if mark.kind == "box":
            return [Value(text if label else mark.text)]
        if formulas := _delimited(mark.text):
            return [Value(formula) for formula in formulas]
        if _PROSE.search(text) and (stretches := stated_stretches(mark)) != []:
            return [NO_VALUE] if stretches is None else [Value(stretch.text) for stretch in stretches]
        if mark.kind != "field" and _PROSE.search(text):
            return []
        return [Value(text if label else latex_powers(mark.text).replace("**", "").rstrip(". "))]

    def read_unmarked(self, text: str) -> list[Value]:
        if len(text) <= MAX_ANSWER_CHARACTERS and len(text.split()) == 1:
            return [Value(text.strip().rstrip("."))]
        stretches = concluding_stretches(text)
        return [NO_VALUE] if stretches is None else [Value(result_of(stretch.text)) for stretch in stretches]

    def compare(self, values: list[Value], gold: str, context: Context) -> Verdict:
        formulas = list({_spelling(value.text): value.text for value in values}.values())
        listed = ", ".join(formulas)
        if _spelling(listed) == _spelling(gold):
            return Verdict.RIGHT
        if _scale(listed) != _scale(gold) or echoes_question(listed, gold, context.question):
            return Verdict.WRONG
        verdict = compare_symbolically(gold, listed)
        if verdict is Verdict.WRONG and len(formulas) == 2:  # Perhaps one answer in two forms.
            each_is_right = all(compare_symbolically(gold, formula) is Verdict.RIGHT for formula in formulas)
            return Verdict.RIGHT if each_is_right else verdict
        return verdict


def compare_symbolically(gold: str, answer: str) -> Verdict:
    """Ask math-verify whether two formulas are equal."""
    equal = symbolically_equal(_latex(gold), _latex(answer)) if len(answer) <= MAX_ANSWER_CHARACTERS else None
    if equal is None:
        return Verdict.GAVE_UP
    return Verdict.RIGHT if equal else Verdict.WRONG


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


def _scale(formula: str) -> int:
    """Return the power of ten in a formula's words, which math-verify would drop as a unit."""
    return sum(map(scale_of, re.findall(r"[A-Za-z]{4,}", formula)))


def _latex(formula: str) -> str:
    formula = re.sub(r"\A\\[(\[]|\\[)\]]\Z|\\?\$", "", formula.strip()).replace("−", "-")
    return _BARE_FUNCTION.sub(r"\\", latex_powers(formula))


def _spelling(formula: str) -> str:
    """Return a formula without the braces and spaces that do not matter."""
    return re.sub(r"(?<=[_^])\{(\w)\}|(?<=[,=+-]) | (?=[=+-])", r"\1", strip_formatting(formula).rstrip("."))
