"""Split a sentence into tokens, whether it is written in symbols, LaTeX or English.

Every spelling of a sign becomes one symbol, and layout is dropped, so that no rule above this file sees either.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from .numbers import Number, find_numbers
from .units import unit_named
from .vocabulary import EMPTY_WORDS

Words = tuple[str, ...]

# Each token has a kind of one character, so that the grammar of expressions can be matched with patterns.
# Beside these, "0" is a number, "?" a number that is part of something else (10:30), "w" a word, "l" a unit of one
# letter, "x" a variable or an unknown sign, and "c" a call such as "f(".
_SPELLINGS = {
    "+": "+ ＋ plus",
    "-": "- − – minus negative",
    "*": r"* × · ⋅ ∗ \times \cdot \ast \* times multiplied_by",
    "/": r"/ ÷ \div divided_by",
    "^": "^ ** to_the_power_of raised_to_the_power_of",
    "!": "!",
    "²": "² squared",
    "³": "³ cubed",
    "f": r"\frac \dfrac \tfrac",
    "b": r"\binom \dbinom",
    "r": r"\sqrt sqrt √",
    "(": "( [ {",
    ")": ") ] }",
    "=": "= ＝ equals equal_to is_equal_to",
    "≈": r"≈ \approx is_about is_approximately is_roughly",
    "i": "is are was makes gives yields gives_us to_get we_get ,_we_get ,_which_is which_is which_gives results_in",
    "X": "x",  # A variable, or a multiplication sign.
    "a": "a i",  # A variable, or a word.
    "o": "of",
    "k": "and to from by",
    "A": "add adding sum",
    "S": "subtract subtracting",
    "M": "multiply multiplying product",
    "D": "divide dividing",
    "s": "or so then but if than less which that we he she they it be has have with as because since when thus",
    "x": "sin cos tan log exp mod modulo abs gcd lcm choose factorial am",
    ".": r""". , ; : ? " “ ” ' ’ ` | 。 ， ： ； 、 → ⇒ => -> << >> \quad \qquad \implies \Rightarrow \therefore""",
    "": r"""$ \$ € £ ¥ ₹ & ~ ° ^\circ ^{\circ} # \( \) \, \; \: \! \left \right \big \Big \displaystyle \boxed
        \text \textbf \mathrm \mathbf""",
}
_KINDS = {word.replace("_", " "): kind for kind, words in _SPELLINGS.items() for word in words.split()} | {"\\ ": ""}
_PHRASES = [spelling for spelling in _KINDS if " " in spelling.strip()]
_SIGN_KINDS = frozenset("+-*/^=≈")
# An equation holds one of these `read_words`, and a calculation one of those, a bracket or a factorial.
EQUATING = frozenset(["=", "≈", *(word for word, kind in _KINDS.items() if kind == "i")])
OPERATING = frozenset(
    ["%", "\\%", "percent", "1/2", *(word for word, kind in _KINDS.items() if kind in {*"+-*/^²³fbrXASMD"})]
)
OPENING = frozenset(["0", *(word for word, kind in _KINDS.items() if kind in {*"-fbr"})])  # A numerical expression.
_NUMBER, _PAD = "\ue000", "\ue001"  # They stand in for a number's first and further characters.
_LINE_END = re.compile(r"\n(?:[ \t]*+[-*•][ ])?|\\[\\\[\]]|\$\$|\\(?:begin|end)\{(?:align|eq|gather|split)\w{0,8}\*?\}")
_TOKEN = re.compile(
    rf"""[ ]*+(?: (
      (?:{"|".join(map(re.escape, _PHRASES))})\b
    | [^\W\d_²³\u3040-\u9fff]{{1,30}}+ (?:['’-][a-z]{{2,12}}|['’][a-z])?+ [(_]?
    | \d{{1,30}} | {_NUMBER}{_PAD}*+ (?:[,:](?={_NUMBER}))?
    | {_LINE_END.pattern} | \^\\circ | \^\{{\\circ\}} | \\[A-Za-z]{{1,30}} | \\[^\d{_NUMBER}]
    | (?<=[\d){_NUMBER}{_PAD}])\*\*(?=[\d({_NUMBER}]) | (?<=[ ])\*\*(?=[ ])
    | </?[a-z_]{{2,20}}> | [<>!=]= | [=-]> | << | >> | \.\.\. | [!?]{{3}} | [^\s*-] | \*(?!\*) | -(?!--)
    ) | \*\* | -++ | \s | \Z )""",
    re.VERBOSE,
)
_MAY_SPAN_A_SPACE = re.compile(
    "|".join([r"\n[ \t]*[-*•]?\Z|\\\Z|\A\*\*\Z", *(max(phrase.split(), key=len) for phrase in _PHRASES)])
)
_FUNCTION_OF_A_LETTER = re.compile(r"(?:sin|cos|tan|cot|sec|csc|log|ln|exp)[xyzA-Zα-ω]")
_OTHER_SPACE = re.compile(r"[^\S\x00-\x7f](?!(?<=\d.)\d{3})")
_CACHED_TOKENS, _LONGEST_CACHED = 1 << 16, 500


def with_plain_spaces(text: str) -> str:
    """Return a text of the same length, with " " for each of Unicode's other spaces, unless it groups digits."""
    return text if text.isascii() else _OTHER_SPACE.sub(" ", text)


def read_words(text: str) -> Words:
    """Return a text's words, signs and runs of digits. This is quick, because it reads no number's value."""
    if len(text) <= _LONGEST_CACHED:  # Looking up each piece between spaces is quicker than the pattern.
        words = sum(map(_piece_words, text.split(" ")), ())
        if "" not in words:
            return words
    return tuple(filter(None, map(_word, _TOKEN.findall(text))))


def read_kinds(text: str, numbers: Sequence[Number]) -> str:
    """Return the kind of each of a text's tokens, with each of its numbers as one token."""
    return "".join(map(_kind, _TOKEN.findall(_masked(text, numbers))))


def read_places(text: str, numbers: Sequence[Number]) -> list[tuple[int, int]]:
    """Return where each token of `read_kinds` starts and ends."""
    return [token.span(1) for token in _TOKEN.finditer(_masked(text, numbers)) if _kind(token[1] or "")]


def _masked(text: str, numbers: Sequence[Number]) -> str:
    text, position = text.replace(_NUMBER, "?"), 0
    pieces: list[str] = []
    for number in numbers:
        pieces += text[position : number.start], _NUMBER.ljust(number.end - number.start, _PAD)
        position = number.end
    return "".join(pieces) + text[position:]


@lru_cache(_CACHED_TOKENS)
def _piece_words(piece: str) -> Words:
    """Return the words of a piece of text, or one empty word if a token may go on into the next piece."""
    return ("",) if _MAY_SPAN_A_SPACE.search(piece) else tuple(filter(None, map(_word, _TOKEN.findall(piece))))


@lru_cache(_CACHED_TOKENS)
def blank_number(word: str) -> str:
    return "0" if word[0].isdigit() else word


@lru_cache(_CACHED_TOKENS)
def _kind(token: str) -> str:
    if not token:
        return ""
    if (kind := _KINDS.get(token, _KINDS.get(token.lower()))) is not None:
        return kind
    if token[0] == _NUMBER:
        return "?" if token[-1] in ",:" else "0"
    if _LINE_END.fullmatch(token):
        return "n"
    if token[0] == "<" and token[-1] == ">":
        return "."
    if not token[0].isalpha() or token[-1] == "_" or _FUNCTION_OF_A_LETTER.fullmatch(token):
        return "x"
    if token[-1] == "(":
        return "c"
    if len(token) > 2 or token >= "\u2e80":  # One Chinese character is a word.
        return "w"
    if unit_named(token):
        return "w" if len(token) > 1 else "l" if token.islower() or token == "L" else "x"
    return "w" if len(token) == 2 and token.lower() in EMPTY_WORDS else "x"


@lru_cache(_CACHED_TOKENS)
def _word(token: str) -> str:
    """Return the one spelling of a token, or nothing for layout and punctuation."""
    if token.isdecimal():
        return token
    kind = _kind(token)
    if kind in ("", ".", "n", "(", ")", "!"):
        return ""
    if kind in _SIGN_KINDS:
        return kind
    numbers = find_numbers(token)
    return str(numbers[0].value) if numbers else token.lower().rstrip("(_")
