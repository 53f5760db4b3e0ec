"""Read plain numbers exactly, however they are dressed."""

import re
from dataclasses import dataclass
from fractions import Fraction

_TEXT_COMMAND = re.compile(r"\\(?:text(?:bf|it|rm|normal)?|math(?:rm|bf|it)|mbox|boldsymbol)\s*\{([^{}]*)\}")
_DRESSING = re.compile(
    r"\*\*|__|`|\\?[$€£¥₹]|\\[\[\]()]|\\(?:displaystyle|left|right)\b|\^\s*\{?\\circ\}?|°|\\!|<<[^<>]*>>"
)
_ROOT = re.compile(r"√(\d+|\([^()]*\))")
_SPACING = re.compile(r"(?:\\[,;: ]|\\q?quad\b|~|\s)+")
_GROUPED = re.compile(r"(?<![\d.])(?<!\d,)[1-9]\d{0,2}([, ])\d{3}(?:\1\d{3})*+(?!\d|,\d)")
_UNITS = r"[kcm]?m|[km]?g|m?[lL]|lbs?|oz|ft|in|mph|km/h|hrs?|h|min|sec|s|[ap]m|st|nd|rd|th"
# A word, with any "/h" or "^2" after it. Letters that touch a number are algebra, unless they are a known unit.
_WORD = re.compile(
    rf"(?:(?<![\\\w{{])(?!(?:pi|sqrt|sin|cos|tan|log|ln|exp|squared|cubed)\b)[^\W\d_]{{2,}}(?:['’]\w+)?"
    rf"|(?<=\d)(?:{_UNITS})\b|(?<=\d )[mgshLKNJWVCFa]\b(?! ?[-+=*])"
    r"|\b[aAI](?= (?:\d|[a-z]{2}))|\bI['’]\w+|[A-Z](?:[&-][A-Za-z]+)+)"
    r"(?:[/-][^\W\d_]+|\^\{?[23]\}?|[²³])*+(?![\w{(])"
    r"|[\u3040-\u9fff]+"
)
_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SCALED = re.compile(rf"(\d) ({'|'.join(_SCALES)})\b")
_DECIMAL = r"(?:\d+\.?\d*|\.\d+)"
_NUMBER = re.compile(
    rf"""(?P<sign>[-+]?)[ ]?(?:
        (?P<decimal>{_DECIMAL}) (?:(?:[eE]|[ ]?(?:\\times|\\cdot|[×*x])[ ]?10\^\{{?)(?P<exponent>[-+]?\d{{1,3}})\}}?)?
      | (?:(?P<whole>\d+)(?:[ ]|(?=\\)))?
        (?:\\[dt]?frac(?:\{{(?P<a>-?{_DECIMAL})\}}|(?P<a1>\d))(?:\{{(?P<b>-?{_DECIMAL})\}}|(?P<b1>\d))
          | (?P<a2>{_DECIMAL})[ ]?/[ ]?(?P<b2>{_DECIMAL}))
    )[ ]?(?P<percent>\\?%)?""",
    re.VERBOSE,
)
_PREFIXED = re.compile(r"[-+]?0(?:x[0-9a-f]+|b[01]+|o[0-7]+)", re.IGNORECASE)
_MIN_DIGITS_OF_A_ROUNDING = 6


@dataclass(frozen=True)
class Number:
    value: Fraction
    percent: bool = False
    rounding: Fraction = Fraction(0)  # Half the last place of a long decimal.

    def matches(self, other: "Number") -> bool:
        """Equal; or equal as a percentage; or a long decimal that rounds a fraction with no finite decimal."""
        if self.value == other.value:
            return True
        for one, two in ((self, other), (other, self)):
            if one.percent and not two.percent and one.value == two.value * 100:
                return True
            endless = 10**40 % two.value.denominator and not two.rounding
            if endless and abs(one.value - two.value) <= one.rounding:
                return True
        return False


def undress(text: str) -> str:
    """Without bold, currency signs, maths delimiters, text commands and thousands separators."""
    text = _TEXT_COMMAND.sub(r" \1", text.replace("{,}", ",").replace("−", "-").replace("–", "-"))
    text = _SPACING.sub(" ", _DRESSING.sub("", _ROOT.sub(r"\\sqrt{\1}", text).replace("π", "\\pi ")))
    text = _GROUPED.sub(lambda number: number[0].replace(number[1], ""), text)
    return _SCALED.sub(lambda scaled: f"{scaled[1]}e{_SCALES[scaled[2]]}", text).strip()


def expressions(text: str) -> list[str]:
    """The stretches between words that hold a digit: `He pays 3 * 4 = $12 for 2 pens.` has `3 * 4 = 12` and `2`."""
    found = []
    for stretch in _WORD.split(undress(text)):
        stretch = stretch.strip(" ,;:?\"'。，：").lstrip(")").rstrip(".(-").removeprefix(". ").strip(" ,:")
        if stretch.count("(") != stretch.count(")"):
            stretch = stretch.strip("() .")
        if any(character.isdigit() for character in stretch):
            found.append(stretch)
    return found


def result_of(expression: str) -> str:
    """What follows the last equals sign."""
    return re.split(r"(?<![<>!])=|≈|\\approx", expression)[-1].strip()


def parse_number(text: str) -> Number | None:
    """An undressed integer, decimal, fraction, mixed number or percentage; None for anything else."""
    if len(text) > 1000:
        return None
    if _PREFIXED.fullmatch(text):  # As algebra, every one of these is 0 times something.
        return Number(Fraction(int(text, 0)))
    if (match := _NUMBER.fullmatch(text)) is None:
        return None
    rounding = Fraction(0)
    if decimal := match["decimal"]:
        scale = Fraction(10) ** int(match["exponent"] or 0)
        value = Fraction(decimal) * scale
        if "." in decimal and len(decimal.replace(".", "").lstrip("0")) >= _MIN_DIGITS_OF_A_ROUNDING:
            rounding = scale / 10 ** len(decimal.partition(".")[2]) / 2
    else:
        denominator = Fraction(match["b"] or match["b1"] or match["b2"])
        if not denominator:
            return None
        value = int(match["whole"] or 0) + Fraction(match["a"] or match["a1"] or match["a2"]) / denominator
    return Number(-value if match["sign"] == "-" else value, bool(match["percent"]), rounding)
