"""Names and phrases, compared word by word."""

import re
import unicodedata

from ..extraction import Reply, last_sentences
from ..formatting import bold_spans, strip_formatting
from ..markers import MAX_ANSWER_CHARACTERS, Candidate
from ..words import DENIAL, FUNCTIONS, HEDGE, OTHER_SCRIPTS, REASON
from .base import AnswerType, Value
from .choice import split_label

_OPERATOR = re.compile(r"[\\^_=+*<>]|\d ?/|/ ?\d")
_WORD = re.compile(rf"\b(?!(?:{FUNCTIONS}|and)\b)[^\W\d_]{{3,}}|[{OTHER_SCRIPTS}→]")
# Short words and codes, such as "on", "U.S." and "H2O", and rows of digits. "xy" is a product.
_SHORT_TEXT = re.compile(
    r"(?!pi\Z|[b-df-hj-np-tv-z]{2}\Z)[^\W\d_]{2}(?: [^\W\d_]{2})*\.?"
    r"|(?:[A-Z]\.){2,}|[A-Z][a-z]?\d[A-Za-z\d-]*|\d+(?: \d+)+"
)
_TOKEN = re.compile(r"(?<!\w)-(?=\d)|\d++(?:\.\d++)*+|[^\W\d_]++|[^\w\s.,;:!?'\"“”‘«»「」《》。()\[\]{}*_-]")
_ARTICLES = ("a", "an", "the")
_EXPLANATION = re.compile(
    rf",? (?:because|since|due to)\b|, (?:{REASON}|(?:the|a|an|who|where)\b)| \("
    r"|(?: -|(?<=\w\w)\.|;) (?=(?:[^\s.;]++ ){2})"  # Before a clause, not before a second candidate.
)
_COPULA = re.compile(r"\b(?:is|are|was|were|be|[Ii]t's)\b:? ")
_LIST = re.compile(r"\band\b|/|, [A-Z]\w*(?:,|\.?\Z)")
_PRODUCT = re.compile(r"[A-Za-z](?:(?: ?(?:\\cdot|\\times|[*·×]) ?| )[A-Za-z])++")


class Text(AnswerType):
    """Words, whatever their case, accents, punctuation and articles. They are never read as algebra."""

    def recognises(self, gold: str) -> bool:
        text = strip_formatting(gold)
        return not _OPERATOR.search(text) and bool(_WORD.search(text) or _SHORT_TEXT.fullmatch(text))

    def parse(self, span: Candidate) -> list[Value]:
        return [Value(span.text)] if words(span.text) else []

    def parse_unmarked(self, text: str, reply: Reply) -> list[Value]:
        sentences = last_sentences(text)
        is_short = len(text) <= MAX_ANSWER_CHARACTERS and len(text.split()) <= 2 * len(sentences)
        return [Value(text.strip() if is_short else sentences[0])] if sentences else []

    def matches(self, value: str, gold: str) -> bool:
        if _PRODUCT.fullmatch(factors := strip_formatting(value)) and len(gold) <= 4:  # "m g h" for mgh.
            return sorted(re.findall(r"\b[A-Za-z]\b", factors)) == sorted(gold.replace(" ", ""))
        return words(gold) in map(words, readings(value))

    def surely_differ(self, first: str, second: str) -> bool:
        return not {word[:3] for word in words(first)} & {word[:3] for word in words(second)}

    def only_answer(self, values: list[Value]) -> str | None:
        answers = [Value(readings(value.text)[-1]) for value in values]
        return None if re.search(HEDGE, answers[-1].text) else super().only_answer(answers)


def words(text: str) -> list[str]:
    """Return a text's words in lower case, without accents, punctuation and the articles before them."""
    letters = unicodedata.normalize("NFKD", strip_formatting(text).casefold().replace("\\&", "&").replace("&", " and "))
    plain = re.sub(r"(?<=[a-z])[\u0300-\u036f]++|(?<=\b[a-z])\. ?(?=[a-z]\b)|'", "", letters)
    tokens = _TOKEN.findall(plain)
    return [token for token in tokens[:-1] if token not in _ARTICLES] + tokens[-1:]


def readings(said: str) -> list[str]:
    """Return what was said, and then the ever smaller parts of it that may be the answer itself.

    In "The capital is **Lisbon**, which lies on the Tagus" that is "Lisbon". A hedge or a denial has no such part.
    """
    text = strip_formatting(said)
    if re.search(HEDGE, text):
        return [text]
    claim = _EXPLANATION.split(split_label(text)[1], maxsplit=1)[0]
    found = [text, claim]
    if not re.search(DENIAL, claim):
        bold = bold_spans(said)
        found += _COPULA.split(claim)[1:] if len(_COPULA.findall(claim)) == 1 else []
        found += bold if len(bold) == 1 and bold[0] in claim and not _LIST.search(claim) else []
    return found
