"""Split a sentence into the tokens of arithmetic, whether it is written in symbols, LaTeX or English."""

import re
from enum import Enum, auto
from fractions import Fraction
from typing import NamedTuple

from .numbers import DIGITS, MAX_LENGTH, SCALES, WORDS, digits_value, find_numbers
from .units import is_unit


class Kind(Enum):
    NUMBER = auto()
    OPERATOR = auto()  # Stands before an operand, or between two.
    SCALE = auto()  # "%" or "million": multiplies what stands before it by its value.
    POSTFIX = auto()  # "!" or "squared".
    FUNCTION = auto()
    OPEN = auto()
    CLOSE = auto()
    UNIT = auto()  # Words between an operand and the next sign: "3 red apples + 4".
    UNKNOWN = auto()  # A variable, or notation that is not read. It silences its expression.
    RELATION = auto()
    WORD = auto()
    BREAK = auto()


class Token(NamedTuple):
    kind: Kind
    symbol: str  # One spelling for each sign, such as "*" for "\times". Numbers and words are as written.
    start: int
    end: int
    value: Fraction = Fraction(0)
    last_place: float = 0.0  # 0.01 for 3.14, and 0 for an integer.


_SPELLINGS = {
    (Kind.OPERATOR, "+"): "+ plus ＋",
    (Kind.OPERATOR, "-"): "- − – minus",
    (Kind.OPERATOR, "*"): r"* × · ⋅ ∗ \times \cdot \ast \*",
    (Kind.OPERATOR, "/"): r"/ ÷ \div",
    (Kind.OPERATOR, "^"): "^",
    (Kind.POSTFIX, "!"): "!",
    (Kind.POSTFIX, "²"): "² squared",
    (Kind.POSTFIX, "³"): "³ cubed",
    (Kind.FUNCTION, "frac"): r"\frac \dfrac \tfrac",
    (Kind.FUNCTION, "binom"): r"\binom \dbinom",
    (Kind.FUNCTION, "sqrt"): r"\sqrt sqrt √",
    (Kind.OPEN, "("): "( [ {",
    (Kind.CLOSE, ")"): ") ] }",
    (Kind.RELATION, "="): "= ＝ equals",
    (Kind.RELATION, "≈"): r"≈ \approx",
    (Kind.RELATION, "is"): "is are was makes gives yields",
    (Kind.BREAK, ""): r". , ; : ? \" “ ” ` 。 ， ： ； → ⇒ • \quad \qquad \implies \Rightarrow \therefore",
    (Kind.UNKNOWN, ""): "sin cos tan cot log ln exp mod modulo pi abs gcd lcm choose factorial am pm",
}
_SIGNS = {spelling: sign for sign, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_SIGNS['"'] = (Kind.BREAK, "")
_SCALES = {word: Fraction(size) for word, size in SCALES.items()}
_SCALES |= dict.fromkeys(("%", "\\%", "percent"), Fraction(1, 100))
_NAMED_SIGNS = {
    "power": (Kind.OPERATOR, "^"),
    "times": (Kind.OPERATOR, "*"),
    "over": (Kind.OPERATOR, "/"),
    "bar": (Kind.OPERATOR, "bar"),
    "equal": (Kind.RELATION, "="),
    "about": (Kind.RELATION, "≈"),
    "gives": (Kind.RELATION, "is"),
    "stop": (Kind.BREAK, ""),
    "unknown": (Kind.UNKNOWN, ""),
}
_VERBS = {"add": "+", "sum": "+", "sub": "-", "mul": "*", "pro": "*", "div": "/"}  # By their first letters.
_NOT_A_UNIT = re.compile(
    r"\b(?:and|or|so|then|but|if|than|more|less|fewer|which|that|we|he|she|they|it|be|has|have|with|by|as|remainder"
    r"|because|since|when|while|(?:from|to)$)\b"
)
_MAX_UNIT_WORDS = 5

_NUMBER_WORD = rf"\b(?=[zotfsenZOTFSEN])(?i:{WORDS})"
_OPERAND_AHEAD = rf"(?=[ ]?(?:\\?[$€£(]|\\d?frac|-?\.?\d|negative|{_NUMBER_WORD}))"
_LINE_END = r"(?:\n|\\\\|\\[\[\]]|\$\$|\\(?:begin|end)\{(?:align|eq|gather|split|multline)\w{0,8}\*?\})"
_TOKEN = re.compile(
    rf"""[ ]?+(?:
      (?P<fraction>(?:\d{{1,9}}[ ]?)?(?:[½⅓⅔¼¾]|\\[dt]?frac\d\d)
        | \d{{1,9}}[ ]?\\[dt]?frac\{{\d\d?\}}\{{\d\d?\}} | \d{{1,9}}[ ]\d/\d\d?(?!\.?\d))
    | (?P<number>(?P<digits>{DIGITS})
        (?:(?:[eE]|[ ]?(?:\\times|\\cdot|[×*x])[ ]?10\^)
           (?P<exponent>[-+]?\d\d?(?![\d.]\d|\d)|\{{[-+]?\d\d?\}}|\([-+]?\d\d?\)))?)
    | (?P<power>(?<=[\d)])\*\*(?=[\d(])|(?<=[\d)][ ])\*\*(?=[ ][\d(])|(?:raised[ ])?to[ ]the[ ]power[ ]of\b)
    | (?P<unknown>[<>!=]=|(?<=\d)[,:](?=\d)|(?<=\d[ ]):|\.\.+|(?<=\d)\.(?=[\\(\d])|(?:\\\)|\$)[ ]-[ ](?:\\\(|\$(?!\d))
        | {_LINE_END}[\s&]{{0,20}}+(?=\+|\\times|\\cdot))
    | (?P<stop>(?:{_LINE_END}[\s&]{{0,20}}+){{1,4}}+(?!=|≈|\\approx)(?:[-*][ ])?|^[-*][ ]
        | =>|->|<<|>>|</?[a-z_]{{2,12}}>|\\\)[ ]\\\(|\$[ ]\$|!(?=[ ][A-Z])|(?<=[ ])\|(?![^ \n]|[ ][-+*/]))
    | (?P<skip>[^\S\n]++|{_LINE_END}|\*\*|\\?\$|[€£¥₹&~°]|\^\{{\\circ\}}|\^\\circ|\\[(),;:! ]
        | \\(?:left|right|[bB]igg?[lr]?|displaystyle|boxed|mathbf)\b|\\text(?:bf)?(?=\{{[ ]?\\?\$?\d))
    | (?P<times>(?:(?<=[ ])[xX](?=[ ])|(?<=\d)(?<!\b0)x(?=\d)|times|multiplied[ ]by){_OPERAND_AHEAD})
    | (?P<over>divided[ ]by\b)
    | (?P<bar>(?<=\d)/(?=\d))
    | (?P<about>(?:,[ ]which[ ])?(?:is|=|equals)[ ](?:about|approximately|roughly|around)\b)
    | (?P<equal>(?:is[ ])?equal[ ]to\b)
    | (?P<gives>(?:,[ ])?which[ ](?:is|equals|gives(?:[ ]us)?)\b|gives[ ]us\b|,?[ ]?(?:we|to)[ ]get\b|results[ ]in\b)
    | (?P<phrase>(?P<verb>(?i:add|subtract|multiply|divid)(?:ing|e)?|(?:sum|product)[ ]of)[ ]
        \$?(?P<first>-?(?:{DIGITS}))\$?[ ](?P<link>and|to|from|by)[ ]\$?(?P<second>-?(?:{DIGITS}))
        (?![ ]?[-+*/^×÷%\\]))
    | (?P<share>(?:[Hh]alf[ ]of|[Tt]wice|{_NUMBER_WORD}[- ](?:half|third|quarter|fourth|fifth)s?[ ]of){_OPERAND_AHEAD})
    | (?P<spelled>{_NUMBER_WORD})
    | (?P<label>/?\\(?:text|mathrm|textbf)[ ]?\{{(?P<inside>[^{{}}]{{0,80}})\}}(?:\^\{{[23]\}}|\^[23])?
        | \((?=[A-Za-z][a-z'’]{{2}}|[a-z]{{2}}[ ][a-z])[A-Za-z'’ ]{{3,40}}\)
        | (?<![ ])/[A-Za-z]{{2,}}|(?<=[a-z])/[hs]\b)
    | (?P<word>[^\W\d_²³½⅓⅔¼¾]++(?:[-'’][a-z]{{2,}}|['’][st]?)?(?:(?<=[mt])(?:\^[23]|[²³]))?)
    | (?P<sign>\\[A-Za-z]++|\\.|\S)
    )""",
    re.VERBOSE,
)
_ENDS_AN_OPERAND = (Kind.NUMBER, Kind.CLOSE, Kind.SCALE, Kind.POSTFIX)
_FOLLOWS_A_UNIT = (Kind.OPERATOR, Kind.CLOSE, Kind.RELATION)


def tokenize(text: str, start: int, end: int) -> list[Token]:
    """The tokens of `text[start:end]`. Layout, currency signs and maths delimiters are left out."""
    tokens: list[Token] = []
    for match in _TOKEN.finditer(text, start, end):
        group = match.lastgroup or ""
        if group == "skip":
            continue
        span = match.span(group)
        if group == "number":
            tokens.append(_number(match, "digits", span))
        elif group in _NAMED_SIGNS:
            tokens.append(Token(*_NAMED_SIGNS[group], *span))
        elif group == "phrase":
            tokens += _phrase(match)
        elif group in ("fraction", "spelled", "share"):
            tokens += _written_out(match[group], span, multiplies=group == "share")
        else:
            tokens.append(_word_or_sign(match, group, tokens[-1] if tokens else None))
    _mark_units(tokens)
    return tokens


def _number(match: re.Match[str], group: str, span: tuple[int, int]) -> Token:
    digits = match[group]
    if len(digits) > MAX_LENGTH:
        return Token(Kind.UNKNOWN, "", *span)
    value = -digits_value(digits) if digits[0] == "-" else digits_value(digits)
    last_place = 10.0 ** -len(digits.partition(".")[2]) if "." in digits else 0.0
    if match["exponent"]:
        scale = Fraction(10) ** int(match["exponent"].strip("{}()"))
        value, last_place = value * scale, last_place * float(scale)
    return Token(Kind.NUMBER, match.string[span[0] : span[1]], *span, value, last_place)


def _written_out(words: str, span: tuple[int, int], *, multiplies: bool) -> list[Token]:
    """A mixed number, a number in words, or one such as "half of" that multiplies what follows."""
    numbers = find_numbers(words)
    if len(numbers) != 1:
        return [Token(Kind.UNKNOWN, "", *span)]
    number = Token(Kind.NUMBER, words, *span, numbers[0].value)
    return [number, Token(Kind.OPERATOR, "*", span[1], span[1])] if multiplies else [number]


def _phrase(match: re.Match[str]) -> list[Token]:
    """The tokens of "adding 3 to 4", "subtracting 3 from 10" or "the product of 3 and 4"."""
    span = match.span("phrase")
    symbol = _VERBS[match["verb"][:3].lower()] if match["verb"].isascii() else ""
    if match["link"] not in {"+": ("and", "to"), "-": ("from",), "*": ("and", "by"), "/": ("by",)}.get(symbol, ()):
        return [Token(Kind.UNKNOWN, "", *span)]
    first, second = (_number(match, group, match.span(group)) for group in ("first", "second"))
    if symbol == "-":
        first, second = second, first
    operator = Token(Kind.OPERATOR, symbol, *match.span("link"))
    return [Token(Kind.OPEN, "(", *span), first, operator, second, Token(Kind.CLOSE, ")", *span)]


def _word_or_sign(match: re.Match[str], group: str, previous: Token | None) -> Token:
    start, end = match.span(group)
    written = (match["inside"] or match[group]).strip()
    if written in _SIGNS:
        return Token(*_SIGNS[written], start, end)
    if written in _SCALES:
        return Token(Kind.SCALE, written, start, end, _SCALES[written])
    if written == "negative":
        return Token(Kind.OPERATOR, "-", start, end + 1)
    if group == "sign" or (group == "word" and _is_variable(match, previous)):
        return Token(Kind.UNKNOWN, written, start, end)
    return Token(Kind.WORD, written, start, end)


def _is_variable(match: re.Match[str], previous: Token | None) -> bool:
    """Whether letters are algebra, as in "3x", "f(2)" or "2 AB", and no word, as in "3 kg" or "a day"."""
    word, (start, end) = match["word"].rstrip("^23²³"), match.span("word")
    if not word[0].isascii() and len(word) > 1:
        return False
    if match.string[end : end + 1] in ("(", "_"):
        return True
    if previous is not None and previous.kind is Kind.NUMBER:
        if is_unit(word):
            return len(word) == 1 and previous.end == start and not (word == "g" and previous.value >= 20)
        if previous.end == start and word.isascii():
            return True
    if word in ("a", "I", "A"):
        return not match.string[end + 1 : end + 3].isalpha()
    return (word.isupper() and len(word) == 2) or (
        len(word) == 1 and word < "\u2e80"
    )  # One Chinese character is a word.


def _mark_units(tokens: list[Token]) -> None:
    """Turns the words between an operand and the next sign into units, and the "of" in "20% of 50" into a product."""
    first_word = None
    for index, token in enumerate(tokens):
        if token.kind is Kind.WORD:
            if index and tokens[index - 1].kind in _ENDS_AN_OPERAND:
                first_word = index
        elif first_word is not None:
            words = tokens[first_word:index]
            phrase = " ".join(word.symbol for word in words)
            if phrase == "of" and _is_share(tokens[max(first_word - 2, 0) : first_word]):
                tokens[first_word] = words[0]._replace(kind=Kind.OPERATOR, symbol="*")
            elif token.kind in _FOLLOWS_A_UNIT and len(words) <= _MAX_UNIT_WORDS and not _NOT_A_UNIT.search(phrase):
                tokens[first_word:index] = [word._replace(kind=Kind.UNIT) for word in words]
            first_word = None


def _is_share(tokens: list[Token]) -> bool:
    """Whether the tokens end in a percentage or a fraction."""
    return tokens[-1].symbol in ("%", "\\%", "percent", ")") or tokens[0].symbol == "bar" or 0 < tokens[-1].value < 1
