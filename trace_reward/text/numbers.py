"""Find the numbers in running text, each with its span and its exact value."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

MAX_LENGTH = 60  # A longer run of digits is skipped: converting one takes quadratic time.

_ONES = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_COUNTS = {word: value for value, word in enumerate(f"{_ONES} {_TEENS}".split())}
_COUNTS |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_ORDINALS = "third fourth fifth sixth seventh eighth ninth tenth"
_DENOMINATORS = {word: value for value, word in enumerate(_ORDINALS.split(), start=3)} | {"quarter": 4, "half": 2}
_MULTIPLES = {"twice": 2, "double": 2, "doubled": 2, "thrice": 3, "triple": 3, "tripled": 3, "quadruple": 4}
_GLYPHS = {"½": (1, 2), "⅓": (1, 3), "⅔": (2, 3), "¼": (1, 4), "¾": (3, 4), "⅕": (1, 5), "⅛": (1, 8)}

# Patterns without capturing groups, for use in larger ones. `digits_value` and `words_value` read what they match.
_GROUPS = r"(?:(?:,(?:\\!)?|\{,\}|\\,|[\u2009\u202f])\d{3})++|(?=[ ]0\d\d)(?:[ ]\d{3})++"
_PRICE_WITH_SPACES = r"(?<=\$)[1-9]\d{0,2}(?:[ ]\d{3})++(?!\d)"  # Without the sign, "100 200" is two numbers.
DIGITS = rf"(?:[1-9]\d{{0,2}}(?:{_GROUPS})(?!\d)|{_PRICE_WITH_SPACES}|\d++)(?:\.\d++)?+|(?<![\w.)])\.\d++"
_SCALE = f"(?:{'|'.join(SCALES)})"
_BELOW_100 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[- ](?:{_ONES.replace(' ', '|')})\b)?|{'|'.join(_COUNTS)})\b"
WORDS = rf"(?:{_BELOW_100}|{_SCALE}\b)(?:[ ]{_SCALE}\b(?:[ ](?:and[ ])?{_BELOW_100})?){{0,6}}"

_NUMBER = re.compile(
    rf"""(?P<minus>(?<![\w)\]}}%-])[-−](?:\\?\$)?)?
    (?: (?:(?P<whole>\d{{1,9}})[ ]?)?
        (?: \\[dt]?frac\{{(?P<top>{DIGITS})\}}\{{(?P<bottom>{DIGITS})\}}
          | \\[dt]?frac(?P<top_digit>\d)(?P<bottom_digit>\d)
          | (?P<glyph>[{"".join(_GLYPHS)}]) )
      | (?P<digits>{DIGITS})
        (?: /(?P<divisor>{DIGITS})
          | [ ](?P<proper_top>\d)/(?P<proper_bottom>\d\d?)(?!\.?\d)
          | e(?P<exponent>[-+]?\d\d?)\b
          | [ ](?P<scale>{_SCALE})\b )?
      | \b(?=[zotfsenhdqmb])
        (?: (?P<words>{WORDS})
            (?:[- ](?P<part>{"|".join(_DENOMINATORS)})s?\b)?
          | (?P<lone_part>half|(?<=\ba[ ])(?:{"|".join(_DENOMINATORS)})(?=[ ]of\b))\b
          | (?P<multiple>{"|".join(_MULTIPLES)})\b )
    )(?P<percent>[ ]?(?:\\?%|per[ ]?cent\b))?""",
    re.VERBOSE | re.IGNORECASE,
)


class Number(NamedTuple):
    """A number as it stands at `text[start:end]`."""

    value: Fraction  # Signed. 20% is 1/5.
    start: int
    end: int
    parts: tuple[Fraction, ...] = ()  # The unsigned numbers it is made of: 3 and 4 in "3/4", 20 in "20%".
    in_words: bool = False

    @property
    def readings(self) -> tuple[Fraction, ...]:
        """Every unsigned value that the writer may go on to use. "48/2" may be a fraction, or 48 and 2."""
        return (abs(self.value), *self.parts)


def find_numbers(text: str) -> list[Number]:
    """The numbers of a text, in order. Takes linear time, and never raises.

    Reads `1,200.50`, `1{,}200`, `-3`, `2e3`, `20%`, `3/4`, `2 1/2`, `\\frac{3}{4}`, `½`, `1.5 million`, and English
    words: `twenty-five`, `two thirds`, `half`, `twice`, `a dozen`. A minus is a sign only where it touches the
    number and follows no operand, so `5-3` and `5 - 3` both hold 5 and 3.
    """
    numbers = []
    for match in _NUMBER.finditer(text):
        start, end = match.span()
        if end - start > MAX_LENGTH:
            continue
        value, parts = _unsigned_value(match)
        if match["percent"]:
            value, parts = value / 100, (value, *parts)
        in_words = bool(match["words"] or match["lone_part"] or match["multiple"])
        numbers.append(Number(-value if match["minus"] else value, start, end, parts, in_words))
    return numbers


@lru_cache(maxsize=4096)
def digits_value(digits: str) -> Fraction:
    """The value of a match of `DIGITS` that is no longer than `MAX_LENGTH`."""
    return Fraction(re.sub(r"[^\d.]", "", digits))


def words_value(words: str) -> Fraction:
    """The value of a match of `WORDS`, such as `two hundred and five`."""
    total = current = 0
    for word in re.split("[- ]", words.casefold()):
        if word in _COUNTS:
            current += _COUNTS[word]
        elif word in SCALES:
            current = (current or 1) * SCALES[word]
            if SCALES[word] >= 1000:
                total, current = total + current, 0
    return Fraction(total + current)


def _unsigned_value(match: re.Match[str]) -> tuple[Fraction, tuple[Fraction, ...]]:
    """The value of a match without its sign and percent sign, and the numbers it is made of."""
    if match["digits"]:
        value = digits_value(match["digits"])
        if match["divisor"]:
            return _fraction(value, digits_value(match["divisor"]))
        if match["proper_top"]:
            return _fraction(digits_value(match["proper_top"]), digits_value(match["proper_bottom"]), whole=value)
        if match["exponent"]:
            return value * Fraction(10) ** int(match["exponent"]), (value,)
        if match["scale"]:
            return value * words_value(match["scale"]), (value,)
        return value, ()
    if match["multiple"]:
        return Fraction(_MULTIPLES.get(match["multiple"].casefold(), 1)), ()
    if match["words"] or match["lone_part"]:
        count = words_value(match["words"] or "one")
        part = match["part"] or match["lone_part"]
        return _fraction(count, Fraction(_DENOMINATORS.get(part.casefold(), 1))) if part else (count, ())
    if match["glyph"]:
        top, bottom = map(Fraction, _GLYPHS[match["glyph"]])
    else:
        top = digits_value(match["top"] or match["top_digit"])
        bottom = digits_value(match["bottom"] or match["bottom_digit"])
    return _fraction(top, bottom, whole=digits_value(match["whole"] or "0"))


def _fraction(top: Fraction, bottom: Fraction, whole: Fraction = Fraction(0)) -> tuple[Fraction, tuple[Fraction, ...]]:
    """The value and the parts of a fraction or a mixed number. With a zero below, it counts as its numerator."""
    parts = (whole, top, bottom) if whole else (top, bottom)
    return whole + top / (bottom or 1), parts
