"""Remove the formatting that does not change what an answer says."""

import re
import unicodedata
from decimal import Context
from functools import lru_cache

from ..text.numbers import MAX_LENGTH, find_numbers

_SAME_CHARACTERS = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # Full-width forms.
    | {"−": "-", "–": "-", "‑": "-", "—": " ", "、": ",", "’": "'", "π": "\\pi ", "\u200b": ""}
    | {glyph: "\\frac{{{}}}{{{}}}".format(*unicodedata.normalize("NFKC", glyph).split("⁄")) for glyph in "½⅓⅔¼¾⅕⅛"}
)
TEXT_COMMAND = re.compile(
    r"\\(?:text(?:bf|it|rm|tt|sf|normal)?|math(?:rm|bf|it|sf)|mbox|boldsymbol|underline)\s*+\{([^{}]*+)\}"
)
_PYTHON_POWER = re.compile(r"\*\*(?:(?<=[\d)]..)|(?<=\b[A-Za-z]..))(-?\d++(?:\.\d++)?|\([-\d/. ]++\))")
_BRACKETED = r"\((?:[^()]|\([^()]*+\))*+\)|\{[^{}]*+\}"
_ROOT = re.compile(rf"(?:√|(?<![\\A-Za-z])sqrt(?= ?\d)) ?(\d++(?:\.\d++)?|{_BRACKETED}|[A-Za-z])")
_MARKUP = re.compile(
    r"\*\*|__|`|\\[\[\]()!]|\\(?=\$)|\\(?:displaystyle|left|right)\b|\^\s*+\{?\\circ\}?|°|<<[^<>]*+>>"
    r"|</?[A-Za-z_]{2,}+>|<\|\w++\|>|[✅✔✓\ufe0f\U0001f300-\U0001faff]"
)
_LATEX_SPACE = re.compile(r"\\[,;: ]|\\q?quad\b|~")
_CURRENCY = re.compile(r"[$€£¥₹]")
_PAIR = re.compile(r"([(\[]-?\d{1,3}),(?=\d{3}[)\]])")
_NEGATIVE = re.compile(r"(?:[Nn]egative |(?:\A|(?<=\bis )|(?<== ))[Mm]inus |[负負])(?=\.?\d|\\[dt]?frac)")
_BELOW_ZERO = re.compile(r"(?<![-\d.])(\d++(?:\.\d++)?(?: ?[CF]| degrees?)?) below zero")
_IS_PLAIN = re.compile(r"-?\$?[0-9]*+\.?[0-9]*+(?:\\?%)?")
_HAS_OPERATOR = re.compile(r"[/^]|frac|\d[eE][-+\d]")
_GROUP_SEPARATOR = re.compile(r"(?<=\d)(?:,|\{,\})(?=\d{3})")
_BOLD = re.compile(r"\*\*([^*]++)\*\*")


@lru_cache(maxsize=2048)
def strip_formatting(text: str) -> str:
    """Remove bold, tags, currency signs, maths delimiters and text commands, and write numbers in plain digits.

    >>> strip_formatting("**$1,200.50**"), strip_formatting("negative ৫"), strip_formatting("2 \\\\text{ Million}")
    ('1200.5', '-5', '2000000')
    """
    if text.isascii() and (text.isdigit() or text.isalpha()):  # Most answers are.
        return text
    if not text.isascii():
        text = latex_roots(text.translate(_SAME_CHARACTERS))
    text = TEXT_COMMAND.sub(r" \1", TEXT_COMMAND.sub(r" \1", text))  # Twice, for one inside another.
    text = " ".join(_LATEX_SPACE.sub(" ", _MARKUP.sub("", latex_powers(text))).split())
    text = _CURRENCY.sub("", _plain_digits(separate_pairs(text))).replace("{:}", ":")
    text = _BELOW_ZERO.sub(r"-\1", text) if "below zero" in text else text
    return " ".join(_NEGATIVE.sub("-", text).split())


def separate_pairs(text: str) -> str:
    """Write `(1,200)` as `(1, 200)`: alone in brackets, a comma separates two numbers."""
    return _PAIR.sub(r"\1, ", text)


def latex_powers(text: str) -> str:
    """Write Python's `x**2` as LaTeX, so that it is not taken for bold."""
    return _PYTHON_POWER.sub(r"^{\1}", text)


def latex_roots(text: str) -> str:
    """Write `√3` and `sqrt3` as LaTeX. Such a root covers only the number, letter or bracket next to it."""
    return _ROOT.sub(r"\\sqrt{\1}", text)


def bold_spans(text: str) -> list[str]:
    """Return what a text sets in bold, without formatting. Labels such as `**Total:**` are left out."""
    return [strip_formatting(span) for span in _BOLD.findall(latex_powers(text)) if not span.rstrip().endswith(":")]


def _plain_digits(text: str) -> str:
    """Rewrite numbers such as `1,200`, `$35k` and `5万`. A fraction or a power is left to be worked out."""
    for number in reversed(find_numbers(text)):
        written = text[number.start : number.end]
        if number.in_words or _IS_PLAIN.fullmatch(written):
            continue
        if _HAS_OPERATOR.search(written):
            plain = _GROUP_SEPARATOR.sub("", written)
        else:
            percent = "%" if written.lower().endswith(("%", "cent")) else ""
            value = number.value * (100 if percent else 1)
            plain = f"{Context(MAX_LENGTH).divide(value.numerator, value.denominator):f}{percent}"
        text = text[: number.start] + plain + text[number.end :]
    return text
