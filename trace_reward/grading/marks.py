"""Find the places where a text marks an answer: boxes, tags, `####` lines and "the answer is"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ..chat.delimiters import any_of, as_pair
from .formatting import strip_formatting
from .markers import ANSWER_TAGS, BOX_COMMANDS, DOUBTS, FILLERS, INTERJECTIONS, LANGUAGES, NOUN_MODIFIERS, ORS, any_word

MAX_ANSWER_CHARACTERS = 1000
MAX_MARKS = 20  # Only the last few can decide the answer.

# A field is a pair of tags or a `####` line. An aside is a value offered beside a mark, and a sentence is unmarked.
Kind = Literal["box", "field", "phrase", "aside", "sentence"]

_BOX = any_of(BOX_COMMANDS)
_BOX_COMMAND = re.compile(_BOX)
_BRACES = re.compile(
    rf"(?P<box>{_BOX}\s*+\{{)|{_BOX} (?P<bare>-?\d++(?:\.\d++)?|[A-Za-z]\b)|\\.|(?P<open>\{{)|(?P<close>\}})", re.DOTALL
)
_EMPTY = re.compile(r"(?:\\text\{\s*+\}|\\[), ]|\s|\.\.\.)*+")  # "Put the answer in \boxed{}" marks none.
_CLOSING_OF = {opening.lower(): closing.lower() for opening, closing in map(as_pair, ANSWER_TAGS)}
_ANSWER_TAG = re.compile(any_of([*_CLOSING_OF, *_CLOSING_OF.values()]), re.IGNORECASE | re.ASCII)
# "#### 2. Find the cost" is a markdown heading.
_FIELD_LINE = re.compile(r"(?:####(?<!#####)|^A:)[ \t]*+(?!\**\d+[.):][ \t]+\**[^\W\d])(?=(\S[^\n]{0,200}+))", re.M)
_VALUE_START = re.compile(r"[-+(\[]?[\d.\\]|[a-zA-Z] ?=|\(?[A-Z]\)?\.?\Z|(?i:yes|no|true|false)\.?\Z")
_OPTION_LIST = re.compile(r"[-*( ]*+A[.):][^\n]*+\s++[-*( ]*+B[.):]")

_NOUN = any_word([noun for language in LANGUAGES for noun in language.nouns])
_VERB = any_word([verb for language in LANGUAGES for verb in language.verbs])
PHRASE = re.compile(
    rf"(?:{_NOUN}|answers)(?: {any_word(NOUN_MODIFIERS)}| to (?:the|this|your|that)\b[\w ]{{1,40}}?)?"
    rf"(?:[ \t*_\"'}}]*+(?:{_VERB}|[:：=]|(?<= )[-–—] )"
    r"|(?:(?<=\*\*answer)|(?<=final answer)|(?<=# answer))\**+[ \t\r]*+(?=\n))"
    rf"(?:[\s:：,]|[*_]++(?=[\s:]|\Z)|{any_word(FILLERS)})*+",
    re.IGNORECASE,
)
# A full stop after "Dr.", "Jan.", an initial or the letter of an option ends no sentence, unless "Wait" follows it.
_NO_ABBREVIATION = (
    r"(?<!\b[A-Z][a-z])(?<!Mrs)(?<!\b[ap]\.m)(?<!\b(?:Jan|Feb|Mar|Apr|Aug|Sep|Oct|Nov|Dec))"
    r"(?:(?<!\b[A-Z])|(?<=\d [A-Z])|(?<=°[A-Z]))"
)
_AFTERTHOUGHT = rf"(?=\.\**+ (?i:{any_word(INTERJECTIONS)}[,.!]|{any_word(ORS + DOUBTS)}|that(?: is|'s)\b))"
SENTENCE_END = re.compile(
    rf"(?=[.?!\n。।])(?:(?:{_NO_ABBREVIATION}|{_AFTERTHOUGHT})[.?]\**+\s|(?<!\d)!\s|(?<!\\\[)(?<!\$\$)\n|[。।])"
)


@dataclass(frozen=True)
class Mark:
    """The text that a reply gives as its answer, and where the mark around it stands."""

    text: str
    kind: Kind
    start: int = 0
    end: int = 0


def find_firm_marks(text: str, *, cut_off: bool = False) -> tuple[list[Mark], str | None]:
    """Return the last boxes and fields in order, and the content of a later box that was never closed."""
    boxes, unclosed = _boxes(text)
    fields = [mark for mark in (*_tagged(text, cut_off), *_field_lines(text, cut_off)) if not _holds_box(mark.text)]
    return sorted(boxes + fields, key=lambda mark: mark.start)[-MAX_MARKS:], unclosed


def find_phrases(text: str, start: int = 0) -> list[Mark]:
    """Return what follows each of the last "the answer is", up to the end of its sentence."""
    marks = []
    for phrase in list(PHRASE.finditer(text, start))[-MAX_MARKS:]:
        rest = text[phrase.end() : phrase.end() + MAX_ANSWER_CHARACTERS]
        said = PHRASE.split(SENTENCE_END.split(rest, maxsplit=1)[0], maxsplit=1)[0]
        lists_options = "\n" in phrase[0] and _OPTION_LIST.match(rest)
        if said.strip() and not lists_options and not _holds_box(said):
            marks.append(Mark(said.strip(), "phrase", phrase.start(), phrase.end() + len(said)))
    return marks


def _boxes(text: str) -> tuple[list[Mark], str | None]:
    """Return the innermost closed boxes with content, and the content of a later one that was never closed."""
    if (first := _BOX_COMMAND.search(text)) is None:
        return [], None
    boxes: list[Mark] = []
    opened: list[re.Match[str]] = []
    for brace in _BRACES.finditer(text, first.start()):
        if brace["bare"]:
            boxes.append(Mark(brace["bare"], "box", *brace.span()))
        elif brace["box"] or brace["open"]:
            opened.append(brace)
        elif brace["close"] and opened and (start := opened.pop())["box"]:
            holds_another = boxes and boxes[-1].start > start.start()
            content = "" if holds_another else text[start.end() : brace.start()].strip()
            if not _EMPTY.fullmatch(content):
                boxes.append(Mark(content, "box", start.start(), brace.end()))
    last_end = boxes[-1].end if boxes else 0
    unclosed = [brace for brace in opened if brace["box"] and brace.start() >= last_end]
    return boxes, text[unclosed[-1].end() :] if unclosed else None


def _holds_box(text: str) -> bool:
    return _BOX_COMMAND.search(text) is not None


def _tagged(text: str, cut_off: bool) -> Iterator[Mark]:
    """Yield the content of the innermost answer tags. The closing tag may be missing where it stopped the model."""
    spans, opening = [], None
    for tag in _ANSWER_TAG.finditer(text):
        if tag[0].lower() in _CLOSING_OF:
            opening = tag
        elif opening and tag[0].lower() == _CLOSING_OF[opening[0].lower()]:
            spans.append((opening, *tag.span()))
            opening = None
    if opening and not cut_off:
        spans.append((opening, len(text), len(text)))
    for opening, content_end, end in spans[-MAX_MARKS:]:
        content = text[opening.end() : content_end].strip()
        # Tags around a whole reply mark nothing: the answer is then found inside them.
        wraps_reply = len(content) > MAX_ANSWER_CHARACTERS or _FIELD_LINE.search(content)
        if content and not wraps_reply:
            phrases = [] if _holds_box(content) else find_phrases(content)
            for said in [phrase.text for phrase in phrases] or [content]:
                yield Mark(said, "field", opening.start(), end)


def _field_lines(text: str, cut_off: bool) -> Iterator[Mark]:
    for line in list(_FIELD_LINE.finditer(text))[-MAX_MARKS:]:
        value, is_last = line[1].strip(), not text[line.end(1) :].strip()
        is_heading = not is_last and not _VALUE_START.match(strip_formatting(value))
        if not is_heading and not PHRASE.search(value) and not (cut_off and line.end(1) == len(text)):
            yield Mark(value, "field", line.start(), line.end(1))
