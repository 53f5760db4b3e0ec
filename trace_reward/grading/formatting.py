"""Remove the formatting that does not change what an answer says."""

import re
import unicodedata
from decimal import Decimal

from ..chat.delimiters import any_of
from .markers import CJK_SCALES, SCALES, SHORT_SCALES

_SAME_CHARACTERS = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # Full-width forms.
    | {"−": "-", "–": "-", "‑": "-", "—": " ", "٫": ".", "٬": ",", "、": ",", "’": "'", "π": "\\pi ", "\u200b": ""}
    | {glyph: "\\frac{{{}}}{{{}}}".format(*unicodedata.normalize("NFKC", glyph).split("⁄")) for glyph in "½⅓⅔¼¾⅕⅛"}
)
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")
_TEXT_COMMAND = re.compile(
    r"\\(?:text(?:bf|it|rm|tt|sf|normal)?|math(?:rm|bf|it|sf)|mbox|boldsymbol|underline)\s*+\{([^{}]*+)\}"
)
_PYTHON_POWER = re.compile(r"(?:(?<=[\d)])|(?<=\b[A-Za-z]))\*\*(-?\d++(?:\.\d++)?|\([-\d/. ]++\))")
_ROOT = re.compile(r"√(\d++|\([^()]*+\))")
_MARKUP = re.compile(
    r"\*\*|__|`|\\?[$€£¥₹]|\\[\[\]()]|\\(?:displaystyle|left|right)\b|\^\s*+\{?\\circ\}?|°|\\!|<<[^<>]*+>>"
    r"|</?[A-Za-z_]{2,}+>|<\|\w++\|>|[✅✔✓\ufe0f\U0001f300-\U0001faff]"
)
_SPACING = re.compile(r"(?:\\[,;: ]|\\q?quad\b|~|\s)+")
_LATEX_DECIMAL_COMMA = re.compile(r"(?<=\d)\{,\}(?!\d{3}(?!\d))|(?<=\b0)\{,\}")
# 1,234,567 and 1 234 567 and 1'234'567; India's 12,34,567; 1.234.567 and 1.234,5.
_GROUPED = re.compile(
    r"(?<![\d.])(?<!\d,)[1-9]\d{0,2}(?:([, '])\d{3}(?:\1\d{3})*+(?!\d|(?<=,\d{3}),\d)|(?:,\d\d){1,4},\d{3}(?!,?\d)"
    r"|(\.)\d{3}(?:(?:\.\d{3})++(?!\.?\d)|(?=,\d\d?(?![.,]?\d))))"
)
_SCALED = re.compile(rf"(?<=\d)(?:[ -]?{any_of(SCALES)}s?\b){{1,3}}", re.IGNORECASE)
_SHORT_SCALE = re.compile(rf"([$€£]\d[\d.,]*+)([{''.join(SHORT_SCALES)}])\b", re.IGNORECASE | re.ASCII)
_CJK_PART = re.compile(rf"(\d{{1,9}}(?:\.\d{{1,9}})?) ?([{''.join(CJK_SCALES)}]{{1,2}})(?![米克瓦卡分])")
_CJK_SCALED = re.compile(rf"(?<![\d.])(?:{_CJK_PART.pattern} ?){{1,4}}(?P<rest>\d{{1,9}})?")
_NEGATIVE = re.compile(r"(?:\bnegative |(?:\A|(?<=\bis )|(?<== ))minus |[负負])(?=\.?\d|\\[dt]?frac)", re.IGNORECASE)
_BELOW_ZERO = re.compile(r"(?<![-\d.])(\d++(?:\.\d++)?)((?: ?[CF]| degrees?)?) below zero")
_PERCENT = re.compile(r"(?<=\d) ?per ?cent\b", re.IGNORECASE)
_BOLD = re.compile(r"\*\*([^*]++)\*\*")


def strip_formatting(text: str) -> str:
    """Remove bold, tags, currency signs, maths delimiters and text commands, and write numbers one way.

    >>> strip_formatting("**$1,200.50**"), strip_formatting("negative ৫"), strip_formatting("2 \\\\text{ Million}")
    ('1200.50', '-5', '2e6')
    """
    if text.isascii() and (text.isdigit() or text.isalpha()):  # Most answers.
        return text
    text = _FOREIGN_DIGIT.sub(lambda digit: str(int(digit[0])), text.translate(_SAME_CHARACTERS))
    text = _LATEX_DECIMAL_COMMA.sub(".", text).replace("{,}", ",").replace("{:}", ":")
    text = _TEXT_COMMAND.sub(r" \1", _TEXT_COMMAND.sub(r" \1", text))  # Twice, for one inside another.
    if text.count("$") < 2:  # Else `$2k + 1$` is algebra.
        text = _SHORT_SCALE.sub(lambda money: f"{money[1]}e{SHORT_SCALES[money[2].lower()]}", text)
    text = _MARKUP.sub("", _ROOT.sub(r"\\sqrt{\1}", latex_powers(text)))
    text = _SPACING.sub(" ", text).strip()
    text = _GROUPED.sub(lambda number: number[0].replace(number[1] or number[2] or ",", ""), text)
    text = _SCALED.sub(_exponent, _CJK_SCALED.sub(_cjk_sum, text))
    return _PERCENT.sub("%", _BELOW_ZERO.sub(r"-\1\2", _NEGATIVE.sub("-", text)))


def latex_powers(text: str) -> str:
    """Write Python's `x**2` as LaTeX, so that it is not taken for bold."""
    return _PYTHON_POWER.sub(r"^{\1}", text)


def bold_spans(text: str) -> list[str]:
    """Return what a text sets in bold, apart from labels such as `**Total:**`."""
    return [span for span in _BOLD.findall(latex_powers(text)) if not span.rstrip().endswith(":")]


def scale_of(word: str) -> int:
    """Return the power of ten that a word such as "Millions" stands for; 0 for any other word."""
    word = word.casefold()
    return SCALES.get(word, SCALES.get(word.removesuffix("s"), 0))


def _exponent(scale_words: re.Match[str]) -> str:
    return f"e{sum(map(scale_of, re.split('[ -]', scale_words[0])))}"


def _cjk_sum(match: re.Match[str]) -> str:
    """Add up 3亿5000万. A later, larger scale multiplies all before it, as in 2千5百万."""
    total, last_power = Decimal(0), 99
    for digits, scales in _CJK_PART.findall(match[0]):
        power = sum(CJK_SCALES[scale] for scale in scales)
        if CJK_SCALES[scales[-1]] > last_power:
            total = total.scaleb(CJK_SCALES[scales[-1]])
        total, last_power = total + Decimal(digits).scaleb(power), power
    return f"{total + int(match['rest'] or 0):f} "
