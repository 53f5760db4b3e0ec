"""Find a text's answer markers: boxes, tags, `####` lines, and phrases such as "the answer is"."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..chat.delimiters import Tag, any_of, as_pair
from .formatting import strip_formatting
from .words import HEDGE, INTERJECTION, LANGUAGES, any_word

MAX_ANSWER_CHARACTERS = 1000
MAX_MARKERS = 20  # Only the last few can decide the answer.

_ANSWER_TAGS: tuple[Tag, ...] = (
    *("answer", "final_answer", "final answer", "final-answer", "finalanswer", "final", "ans"),
    *("solution", "response", "output", "result", "conclusion"),
    ("[ANSWER]", "[/ANSWER]"),
    ("<|begin_of_box|>", "<|end_of_box|>"),  # GLM
    ("<|begin_of_solution|>", "<|end_of_solution|>"),  # OpenThinker
    ("<|START_RESPONSE|>", "<|END_RESPONSE|>"),  # Cohere
)
_CLOSING_OF = {opening.lower(): closing.lower() for opening, closing in map(as_pair, _ANSWER_TAGS)}
_TAG = re.compile(any_of([*_CLOSING_OF, *_CLOSING_OF.values()]), re.IGNORECASE | re.ASCII)
_BOX = re.compile(r"\\(?:boxed|fbox|framebox)")
_BRACE = re.compile(
    rf"(?P<box>{_BOX.pattern}\s*+\{{)|{_BOX.pattern} (?P<bare>-?\d++(?:\.\d++)?|[A-Za-z]\b)|\\.|[{{}}]", re.DOTALL
)
_EMPTY = re.compile(r"(?:\\text\{\s*+\}|\\[), ]|\s|\.\.\.)*+")  # "Put the answer in \boxed{}" marks none.
# "#### 2. Find the cost" is a markdown heading. GSM8K's own samples end on "A: 72".
_HASH_LINE = re.compile(r"(?:####(?<!#####)|A:(?<![^\n]..))[ \t]*+(?!\**\d+[.):][ \t]+\**[^\W\d])(?=(\S[^\n]{0,200}+))")
VALUE_START = re.compile(r"[-+(\[]?[\d.\\]|[a-zA-Z] ?=|\(?[A-Z]\)?\.?\Z|(?i:yes|no|true|false)\.?\Z")

_NOUNS = [noun for language in LANGUAGES for noun in language.nouns.split("|")]
_MODIFIER = any_word("choice|option|here|final|finale|correcta|correcte|correta|corretta")
_FILLER = any_word("therefore|thus|then|clearly|indeed|actually|most likely|likely|probably|simply")
_PHRASE = re.compile(
    rf"{any_word(*_NOUNS)}(?: {_MODIFIER}| to (?:the|this|your|that)\b[\w ]{{1,40}}?)?"
    rf"(?:[ \t*_\"'}}]*+(?:{any_word(*(language.verbs for language in LANGUAGES))}|[:：=]|(?<= )[-–—] )"
    r"|(?:(?<=\*\*answer)|(?<=final answer)|(?<=# answer))\**+[ \t]*+(?=\n))"
    rf"(?:[\s:：,]|[*_]++(?=[\s:]|\Z)|{_FILLER})*+",
    re.IGNORECASE,
)
_OPTION_LIST = re.compile(r"[-*( ]*+A[.):][^\n]*+\s++[-*( ]*+B[.):]")
# A full stop after "Dr.", "Jan.", an initial or the letter of an option ends no sentence, unless "Wait" follows it.
_NO_ABBREVIATION = (
    r"(?<!\b[A-Z][a-z].)(?<!Mrs.)(?<!\b[ap]\.m.)(?<!\b(?:Jan|Feb|Mar|Apr|Aug|Sep|Oct|Nov|Dec).)"
    r"(?:(?<!\b[A-Z].)|(?<=\d [A-Z].)|(?<=°[A-Z].))"
)
_AFTERTHOUGHT = rf"(?=\**+ (?:{INTERJECTION}[,.!]|{HEDGE}|That(?: is|'s)\b))"
SENTENCE_END = re.compile(
    rf"\.(?:{_NO_ABBREVIATION}|{_AFTERTHOUGHT})\**+\s|\?\**+\s|!(?<!\d!)\**+\s|\n(?<!\\\[\n)(?<!\$\$\n)|。|।"
)


class Candidate(NamedTuple):
    """A text that may hold an answer, and where it stands in the reply together with its marker.

    A field is a pair of tags or a `####` line. An aside is offered beside a marker, and a sentence is unmarked.
    """

    text: str
    kind: Literal["box", "field", "phrase", "aside", "sentence"]
    start: int = 0
    end: int = 0
    question: str = ""  # What the text replies to; empty if unknown.


def find_markup(text: str, *, cut_off: bool = False) -> tuple[list[Candidate], str | None]:
    """Return the last boxes and fields in order, and the content of a later box that was never closed."""
    boxes, unclosed = _boxes(text)
    fields = [span for span in (*_tagged(text, cut_off), *_hash_lines(text, cut_off)) if not _BOX.search(span.text)]
    return sorted(boxes + fields, key=lambda span: span.start)[-MAX_MARKERS:], unclosed


def find_phrases(text: str, start: int = 0) -> list[Candidate]:
    """Return what follows each of the last "the answer is", up to the end of its sentence."""
    phrases = _phrase_matches(text, start)
    spans = []
    for phrase, limit in zip(phrases, [*(later.start() for later in phrases[1:]), len(text)], strict=False):
        rest = text[phrase.end() : min(limit, phrase.end() + MAX_ANSWER_CHARACTERS)]
        said = SENTENCE_END.split(rest, maxsplit=1)[0]
        lists_options = "\n" in phrase[0] and _OPTION_LIST.match(rest)
        if said.strip() and not lists_options and not _BOX.search(said):
            spans.append(Candidate(said.strip(), "phrase", phrase.start(), phrase.end() + len(said)))
    return spans


def _phrase_matches(text: str, start: int) -> list[re.Match[str]]:
    """Match the phrase only where one of its nouns stands, which is many times quicker than a search."""
    lowered = text[start:].replace("İ", "I").lower()  # This one letter grows longer in lower case.
    places = {found.start() for noun in _NOUNS if noun in lowered for found in re.finditer(noun, lowered)}
    matches = [match for place in sorted(places) if (match := _PHRASE.match(text, start + place))]
    return matches[-MAX_MARKERS:]


def _boxes(text: str) -> tuple[list[Candidate], str | None]:
    """Return the innermost closed boxes with content, and the content of a later one that was never closed."""
    if (first := _BOX.search(text)) is None:
        return [], None
    boxes: list[Candidate] = []
    opened: list[re.Match[str]] = []
    for brace in _BRACE.finditer(text, first.start()):
        if brace["bare"]:
            boxes.append(Candidate(brace["bare"], "box", *brace.span()))
        elif brace["box"] or brace[0] == "{":
            opened.append(brace)
        elif brace[0] == "}" and opened and (start := opened.pop())["box"]:
            holds_another = boxes and boxes[-1].start > start.start()
            content = "" if holds_another else text[start.end() : brace.start()].strip()
            if not _EMPTY.fullmatch(content):
                boxes.append(Candidate(content, "box", start.start(), brace.end()))
    last_end = boxes[-1].end if boxes else 0
    unclosed = [brace for brace in opened if brace["box"] and brace.start() >= last_end]
    return boxes, text[unclosed[-1].end() :] if unclosed else None


def _tagged(text: str, cut_off: bool) -> Iterator[Candidate]:
    """Yield the content of the innermost answer tags. The closing tag may be missing where it stopped the model."""
    pairs, opening = [], None
    for tag in _TAG.finditer(text):
        if tag[0].lower() in _CLOSING_OF:
            opening = tag
        elif opening and tag[0].lower() == _CLOSING_OF[opening[0].lower()]:
            pairs.append((opening, *tag.span()))
            opening = None
    if opening and not cut_off:
        pairs.append((opening, len(text), len(text)))
    for opening, content_end, end in pairs[-MAX_MARKERS:]:
        content = text[opening.end() : content_end].strip()
        # Tags around a whole reply mark nothing: the answer is then found inside them.
        if content and len(content) <= MAX_ANSWER_CHARACTERS and not _HASH_LINE.search(content):
            phrases = [] if _BOX.search(content) else find_phrases(content)
            for said in [phrase.text for phrase in phrases] or [content]:
                yield Candidate(said, "field", opening.start(), end)


def _hash_lines(text: str, cut_off: bool) -> Iterator[Candidate]:
    for line in list(_HASH_LINE.finditer(text))[-MAX_MARKERS:]:
        value, is_last = line[1].strip(), not text[line.end(1) :].strip()
        is_heading = not is_last and not VALUE_START.match(strip_formatting(value))
        if not is_heading and not _phrase_matches(value, 0) and not (cut_off and line.end(1) == len(text)):
            yield Candidate(value, "field", line.start(), line.end(1))
