"""Read a sentence once into the tokens, terms and numbers that all the guards work on."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..segmentation import split_sentences
from .numbers import Number, find_numbers
from .vocabulary import EMPTY_WORDS

Tokens = tuple[str, ...]

_STEM_LETTERS = 5
_VARIABLES = frozenset("bcdefghjklmnpqrstuvwxyz")
_RELATIONS = frozenset([*"=<>≈≤≥→≡", "\\approx", "\\equiv", "\\le", "\\leq", "\\ge", "\\geq"])
_LAYOUT = re.compile(
    r"^[ \t]*+(?:(?:[-*+•#]++|\d{1,3}[.):])[ \t]++)++|\bstep \d{1,3}\b|(?<![\w)])\*\*|\*\*(?![\w(])|</?[a-z_]{2,20}>"
    r"|\\(?:text|math|begin|end|left|right|boxed|q?quad)[a-z]*+(?:\{(?:align|equation|array|cases)[a-z*]*+\})?",
    re.MULTILINE,
)
_SYMBOL = r"""[^\w\s.,:;'"’“”()\[\]{}$|&\\`#~。，：、]"""
_TOKEN = re.compile(
    rf"\\[a-z]++|[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]{{1,30}}(?:['’][a-z]++)?|-++|=++|\.\.\.|\d|{_SYMBOL}"
)
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|ly|s|e)$")


class Wording(NamedTuple):
    """What one sentence says, without its layout and letter case."""

    tokens: Tokens  # Words, signs, and numbers in one spelling.
    shape: Tokens  # The same with every number as "0".
    terms: frozenset[str]  # Numbers, and the stems of the words that say something about a subject.
    numbers: tuple[Number, ...]
    gaps: tuple[str, ...]  # The text before each number.

    @property
    def has_unknown(self) -> bool:
        """Whether it holds a variable, such as x."""
        return not _VARIABLES.isdisjoint(self.tokens)

    @property
    def is_formula(self) -> bool:
        """Whether it relates things by a sign, and says more than "x = x" or "1 + 1 = 2"."""
        operands = self.terms | _VARIABLES.intersection(self.tokens)
        return not _RELATIONS.isdisjoint(self.tokens) and (
            len(operands) > 2 or (len(operands) == 2 and self.has_unknown)
        )


def read_sentence(sentence: str) -> Wording:
    text = _LAYOUT.sub(" ", sentence.lower())
    numbers = find_numbers(text)
    tokens: list[str] = []
    gaps, position = [], 0
    for number in numbers:
        gaps.append(text[position : number.start])
        tokens += [*_TOKEN.findall(gaps[-1]), number_token(number)]
        position = number.end
    tokens += _TOKEN.findall(text, position)
    shape = tuple("0" if is_number(token) else token for token in tokens)
    fraction_parts = (f"{float(part):.12g}" for number in numbers if len(number.parts) > 1 for part in number.parts)
    terms = frozenset(filter(None, map(_term, {*tokens, *fraction_parts})))
    return Wording(tuple(tokens), shape, terms, tuple(numbers), tuple(gaps))


def read_sentences(sentences: Iterable[str]) -> list[Wording]:
    """Read each sentence; one that stands several times is read once."""
    sentences = list(sentences)
    read = {sentence: read_sentence(sentence) for sentence in set(sentences)}
    return [read[sentence] for sentence in sentences]


def read_text(text: str) -> list[Wording]:
    return read_sentences(span.text for span in split_sentences(text))


def number_token(number: Number) -> str:
    return f"{abs(float(number.value)):.12g}"


def is_number(token: str) -> bool:
    return token[0].isdigit()


def _term(token: str) -> str | None:
    if is_number(token):
        return token
    word = token.replace("’", "'").partition("'")[0]
    if not word.lstrip("\\").isalpha() or (len(word) == 1 and word.isascii()):
        return None
    root = _ENDING.sub("", word)
    return None if word in EMPTY_WORDS or root in _EMPTY_ROOTS else root[:_STEM_LETTERS]


_EMPTY_ROOTS = frozenset(_ENDING.sub("", word) for word in EMPTY_WORDS if len(word) > 3)
