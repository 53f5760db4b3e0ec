"""Find the mathematics between the words of a text, and read plain numbers exactly."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from .markers import UNITS

FUNCTIONS = "pi|sqrt|sin|cos|tan|csc|cot|log|ln|exp"
OTHER_SCRIPTS = "\u0400-\u1cff\u3001-\ud7ff"  # Neither Latin nor Greek, so never algebra.
_SHORT_UNITS = r"[kcm]?m|[km]?g|m?[lL]|lbs?|oz|ft|in|mph|km/h|hrs?|h|min|sec|s|[ap]m|st|nd|rd|th"
# A word, with any "/h" or "^2" after it. Letters that touch a number are algebra, unless they are a known unit.
_WORD = re.compile(
    rf"[{OTHER_SCRIPTS}]+"
    rf"|(?:(?<![\\\w{{])(?!(?:{FUNCTIONS}|squared|cubed)\b)[^\W\d_{OTHER_SCRIPTS}]{{2,}}(?:'\w+)?"
    rf"|(?<=\d)(?:{_SHORT_UNITS})\b|(?<=\d )[mgshLKNJWVCFa]\b(?! ?[-+=*])"
    r"|\b[aAI](?= (?:\d|[a-z]{2}))|\bI'\w+|[A-Z](?:[&-][A-Za-z]+)+|\b(?:[A-Za-z]\.){1,2}[A-Za-z]\b|\b[àéè])"
    r"(?:[/-][^\W\d_]+|\^\{?[23]\}?|[²³])*+(?![\w{(])"
)
_DECIMAL = r"(?:\d++\.?+\d*+|\.\d++)"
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
_UNIT_OF = {
    spelling: (kind, spellings)
    for kind, units in UNITS.items()
    for spellings in units
    for spelling in spellings.split()
}


@dataclass(frozen=True)
class Number:
    """A plain number's exact value."""

    value: Fraction
    percent: bool = False
    rounding: Fraction = Fraction(0)  # Half the last place of a long decimal.

    def matches(self, other: "Number") -> bool:
        """Whether the two are equal, or equal as a percentage, or a long decimal and the fraction that it rounds."""
        if self.value == other.value:
            return True
        for one, two in ((self, other), (other, self)):
            if one.percent and not two.percent and one.value == two.value * 100:
                return True
            endless = 10**40 % two.value.denominator and not two.rounding
            if endless and abs(one.value - two.value) <= one.rounding:
                return True
        return False


class Stretch(NamedTuple):
    """Mathematics that holds a digit, with the words between it and its neighbours."""

    text: str
    before: str
    after: str


def find_stretches(text: str) -> list[Stretch]:
    """Split a text without formatting at its words: `He pays 3 * 4 = 12 for 2 pens.` has `3 * 4 = 12` and `2`."""
    found, gaps, position = [], [], 0
    for piece in _WORD.split(text):
        piece = piece.strip(" ,;:?\"'“”").lstrip(")").rstrip(".(-").removeprefix(". ").strip(" ,:")
        if piece.count("(") != piece.count(")"):
            piece = piece.strip("() .")
        if any(character.isdigit() for character in piece):
            start = text.index(piece, position)
            found.append(piece)
            gaps.append(text[position:start])
            position = start + len(piece)
    gaps.append(text[position:])
    return list(map(Stretch, found, gaps, gaps[1:]))


def units_differ(first: str, second: str) -> bool:
    """Whether the words after two numbers name different units of one kind, such as km and m, or BC and AD."""
    one, two = _units(first), _units(second)
    return any(one[kind] != two[kind] for kind in one.keys() & two.keys())


def _units(words: str) -> dict[str, str]:
    """Return the first unit of each kind in the first few words."""
    names = [word.rstrip(".") for word in re.findall(r"[a-z][a-z.]*", words.casefold())[:3]]
    units = (_UNIT_OF.get(name) or _UNIT_OF.get(name.removesuffix("s") if len(name) > 2 else "") for name in names)
    found = dict(reversed([unit for unit in units if unit]))
    if not found and re.match(r" [A-Z][a-z]{2}", words):  # As in "12 Monkeys".
        return {"name": names[0].removesuffix("s")}
    return found


def result_of(expression: str) -> str:
    """Return what follows the last equals sign."""
    return re.split(r"(?<![<>!])=|≈|\\approx", expression)[-1].strip()


def parse_number(text: str) -> Number | None:
    """Read an unformatted integer, decimal, fraction, mixed number or percentage; None for anything else."""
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
