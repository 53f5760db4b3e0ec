"""The grammar of written numbers, which the grader and the guards share."""

import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple

Rational = int | Fraction  # A whole number is an int, which is much quicker to build and to hash.

MAX_LENGTH = 200  # A longer run of digits is skipped: converting one takes quadratic time.

_ONES = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_COUNTS = {word: value for value, word in enumerate(f"{_ONES} {_TEENS}".split())}
_COUNTS |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SCALES_AFTER_DIGITS = SCALES | {
    word: Fraction(10) ** power
    for power, words in {
        -3: "thousandth",
        -2: "hundredth",
        3: "tausend mil тысяч",
        5: "lakh",
        6: "mln millionen millones milhões milioni млн миллионов",
        7: "crore",
        9: "bn milliard milliarden млрд",
    }.items()
    for word in words.split()
}
_MONEY_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9}
_CJK_SCALES = {"百": 100, "千": 10**3, "천": 10**3} | dict.fromkeys("万萬만", 10**4) | dict.fromkeys("亿億억", 10**8)
_ORDINALS = "third fourth fifth sixth seventh eighth ninth tenth"
_DENOMINATORS = {word: value for value, word in enumerate(_ORDINALS.split(), start=3)}
_DENOMINATORS |= {"half": 2, "quarter": 4, "hundredth": 100, "thousandth": 1000}
_MULTIPLES = {"twice": 2, "double": 2, "doubled": 2, "thrice": 3, "triple": 3, "tripled": 3, "quadruple": 4}
_GLYPHS = "½⅓⅔¼¾⅕⅛"

_DIGITS = r"""(?x:
      [1-9]\d{0,2}+ (?=[^\w]) (?<!\d,\d)(?<!\d,\d\d)
        (?: (?: (?:[,'٬\u2009\u202f\xa0]|,\\!|\{,\}|\\,)\d{3} )++ (?!,?\d) | (?:[ ]\d{3})++ (?![/\d])
          | (?:,\d\d){1,4},\d{3} (?!,?\d) ) (?:\.\d++)?+
    | [1-9]\d{0,2}+ (?:\.\d{3})++ (?: ,\d\d?(?![.,]?\d) | (?<=\.\d{3}\.\d{3})(?!\.?\d) )
    | \d++ (?: (?:[.٫]|\{,\})\d++ )?+
    | (?<![\w.)]) \.\d++ )"""
_SCALE = f"(?:{'|'.join(SCALES)})"
_PART = f"(?:{'|'.join(_DENOMINATORS)})"
_BELOW_100 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[- ](?:{_ONES.replace(' ', '|')})\b)?|{'|'.join(_COUNTS)})\b"
_WORDS = rf"(?:{_BELOW_100}|{_SCALE}\b)(?:[ ]{_SCALE}\b(?:[ ](?:and[ ])?{_BELOW_100})?){{0,6}}"
_CJK_SCALE = rf"[ ]?[{''.join(_CJK_SCALES)}]{{1,2}}+(?![米克瓦卡分])"  # 千米 is a kilometre.
_FIRST_WORDS = [*_COUNTS, *SCALES, *_DENOMINATORS, *_MULTIPLES]
_WORD_START = "".join(f"[{''.join(sorted({word[place] for word in _FIRST_WORDS}))}]" for place in range(3))

_NUMBER = re.compile(
    rf"""(?=[-−\d.\\{_GLYPHS}]|\b{_WORD_START})
    (?P<minus>[-−](?<![\w)\]}}%-].)(?:\\?\$)?)?
    (?: \d++(?=[ ]?+(?:[+=)}}\n]|[-.,]\s))  # Most numbers end here, and need no more tests.
      | (?:(?P<whole>\d{{1,9}}+)[ ]?)?
        (?: \\[dt]?frac(?:\{{(?P<top>{_DIGITS})\}}|(?P<top_digit>\d))
            (?:\{{(?P<bottom>{_DIGITS})\}}|(?P<bottom_digit>\d))
          | (?P<glyph>[{_GLYPHS}]) )
      | (?<=[$€£])(?P<price>\d++(?:\.\d++)?)(?P<money_scale>[kmb])\b(?!\$|[ ]?[-+=][^$\n]{{0,20}}\$(?!\d))
      | (?P<digits>{_DIGITS})
        (?: /(?P<divisor>{_DIGITS})
          | [ ](?P<proper_top>\d)/(?P<proper_bottom>\d\d?)(?!\.?\d)
          | e(?P<exponent>[-+]?\d{{1,3}})\b
          | [ ]?(?:\\times|\\cdot|[×*x])[ ]?10\^(?P<power>[-+]?\d{{1,3}}+(?!\.?\d|\^)|[{{(][-+]?\d{{1,3}}[)}}])
          | (?P<scales>(?:[- ]?(?:{"|".join(_SCALES_AFTER_DIGITS)})s?\b){{1,3}})
          | (?P<cjk>{_CJK_SCALE}(?:[ ]?\d++{_CJK_SCALE}){{0,3}}\d*+) )?
      | \b(?: (?P<words>{_WORDS})(?:[- ](?P<part>{_PART})s?\b)?
          | (?P<lone_part>half|(?<=\ba[ ]){_PART}(?=[ ]of\b))\b
          | (?P<multiple>{"|".join(_MULTIPLES)})\b )
    )(?P<percent>[ ]?(?:\\?%|per[ ]?cent\b))?""",
    re.VERBOSE | re.IGNORECASE,
)
_DECIMAL_COMMA = re.compile(r"(?:(?<=\.\d{3}),|٫|\A0\{,\}|\{,\}(?!\d{3}(?!\d)))")
_Reading = tuple[Rational, tuple[Rational, ...]]
_known: dict[str, tuple[Rational, tuple[Rational, ...], bool]] = {}
_MAX_KNOWN = 50_000


class Number(NamedTuple):
    """A number as it stands at `text[start:end]`."""

    value: Rational  # Signed. 20% is 1/5.
    start: int
    end: int
    parts: tuple[Rational, ...] = ()  # The unsigned numbers it is made of: 3 and 4 in "3/4", 20 in "20%".
    in_words: bool = False

    @property
    def readings(self) -> tuple[Rational, ...]:
        """Every unsigned value that the writer may go on to use. "48/2" may be a fraction, or 48 and 2."""
        return (-self.value if self.value < 0 else self.value, *self.parts)


def find_numbers(text: str) -> list[Number]:
    """Return the numbers of a text, in order. This takes linear time, and never raises.

    It reads digits of any script, `1,200.50`, `1{,}200`, `1 200`, `-3`, `2e3`, `2 \\times 10^3`, `20%`, `3/4`, `2 1/2`,
    `\\frac{3}{4}`, `½`, `1.5 million`, `$35k`, `5万`, and English words: `twenty-five`, `two thirds`, `half`, `twice`.
    A minus is a sign only where it touches the number and follows no operand, so `5-3` holds 5 and 3.
    """
    numbers = []
    for match in _NUMBER.finditer(text):
        written = match[0]
        if (known := _known.get(written)) is None:
            if len(written) > MAX_LENGTH:
                continue
            if len(_known) > _MAX_KNOWN:
                _known.clear()
            known = _known[written] = (int(written), (), False) if written.isdecimal() else _read(match)
        numbers.append(tuple.__new__(Number, (known[0], match.start(), match.end(), known[1], known[2])))
    return numbers


def _read(match: re.Match[str]) -> tuple[Rational, tuple[Rational, ...], bool]:
    value, parts = _unsigned(match)
    if match["percent"]:
        value, parts = Fraction(value, 100), (value, *parts)
    in_words = bool(match["words"] or match["lone_part"] or match["multiple"])
    return _simplest(-value if match["minus"] else value), parts, in_words


def _unsigned(match: re.Match[str]) -> _Reading:
    """Return the value of a match without its sign and percent sign, and the numbers that it is made of."""
    if match["digits"]:
        return _with_suffix(_digits(match["digits"]), match)
    if match["price"]:
        return _digits(match["price"]) * _MONEY_SCALES.get(match["money_scale"].lower(), 1), (_digits(match["price"]),)
    if match["multiple"]:
        return _MULTIPLES.get(match["multiple"].casefold(), 1), ()
    if match["words"] or match["lone_part"]:
        count, part = _words(match["words"] or "one"), match["part"] or match["lone_part"]
        return _fraction(count, _DENOMINATORS.get(part.casefold(), 1)) if part else (count, ())
    if match["glyph"]:
        top, bottom = unicodedata.normalize("NFKC", match["glyph"]).split("⁄")
    elif top := match["top"] or match["top_digit"]:
        bottom = match["bottom"] or match["bottom_digit"]
    else:
        return _digits(match[0]), ()
    return _fraction(_digits(top), _digits(bottom), whole=int(match["whole"] or 0))


def _with_suffix(value: Rational, match: re.Match[str]) -> _Reading:
    if match["divisor"]:
        return _fraction(value, _digits(match["divisor"]))
    if match["proper_top"]:
        return _fraction(int(match["proper_top"]), int(match["proper_bottom"]), whole=value)
    if exponent := match["exponent"] or match["power"]:
        return value * Fraction(10) ** int(exponent.strip("{}()")), (value,)
    if match["scales"]:
        scaled = value
        for word in re.findall(r"\w+", match["scales"].casefold()):
            scaled *= _SCALES_AFTER_DIGITS.get(word) or _SCALES_AFTER_DIGITS.get(word[:-1], 1)
        return scaled, (value,)
    if match["cjk"]:
        return _cjk(value, match["cjk"]), (value,)
    groups = match["digits"].split(" ")  # "100 200" may also be two numbers.
    return value, tuple(map(_digits, groups)) if len(groups) > 1 else ()


def _digits(digits: str) -> Rational:
    if comma := _DECIMAL_COMMA.search(digits):
        whole, decimals = digits[: comma.start()], digits[comma.end() :]
    else:
        whole, _, decimals = digits.partition(".") if digits.count(".") == 1 else (digits, "", "")
    whole, decimals = re.sub(r"\D", "", whole), re.sub(r"\D", "", decimals)
    return _simplest(Fraction(int(whole + decimals), 10 ** len(decimals)))


def _words(words: str) -> int:
    total = current = 0
    for word in re.split("[- ]", words.casefold()):
        if word in _COUNTS:
            current += _COUNTS[word]
        elif word in SCALES:
            current = (current or 1) * SCALES[word]
            if SCALES[word] >= 1000:
                total, current = total + current, 0
    return total + current


def _cjk(first: Rational, rest: str) -> Rational:
    """Add up 3亿5000万. A scale multiplies all the smaller terms before it, as in 2千5百万."""
    terms = [first]
    for piece in re.findall(r"\d+|\S", rest):
        if scale := _CJK_SCALES.get(piece):
            count = terms.pop()
            while terms and terms[-1] < scale:
                count += terms.pop()
            terms.append(count * scale)
        else:
            terms.append(int(piece))
    return sum(terms)


def _fraction(top: Rational, bottom: Rational, whole: Rational = 0) -> _Reading:
    """Return the value and the parts of a fraction or a mixed number. With a zero below, it counts as its numerator."""
    return whole + Fraction(top, bottom or 1), (whole, top, bottom) if whole else (top, bottom)


def _simplest(value: Rational) -> Rational:
    return value.numerator if value.denominator == 1 else value
