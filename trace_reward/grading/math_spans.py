"""Pick the mathematics that a sentence states, out of the givens, the working and the denied numbers around it."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ..text.numbers import Rational, find_numbers
from ..text.units import unit_named
from .formatting import bold_spans, strip_formatting
from .markers import SENTENCE_END, Candidate
from .words import BOUND, DENIAL, FUNCTIONS, HEDGE, JOINER, OTHER_SCRIPTS, WRONG, any_word

_SHORT_UNITS = r"[kcm]?m|[km]?g|m?[lL]|lbs?|oz|ft|in|mph|km/h|hrs?|h|min|sec|s|[ap]m|st|nd|rd|th"
# A word, with any "/h" or "^2" after it. Letters that touch a number are algebra, unless they are a known unit.
_WORD = re.compile(
    rf"[{OTHER_SCRIPTS}]+"
    rf"|(?:(?<![\\\w{{])(?!(?:{FUNCTIONS}|squared|cubed)\b)[^\W\d_{OTHER_SCRIPTS}]{{2,}}(?:'\w+)?"
    rf"|(?<=\d)(?:{_SHORT_UNITS})\b|(?<=\d )[mgshLKNJWVCFa]\b(?! ?[-+=*])"
    r"|\b[aAI](?= (?:\d|[a-z]{2}))|\bI'\w+|[A-Z](?:[&-][A-Za-z]+)+|\b(?:[A-Za-z]\.){1,2}[A-Za-z]\b|\b[àéè])"
    r"(?:[/-][^\W\d_]+|\^\{?[23]\}?|[²³])*+(?![\w{(])"
)
_DIGIT = re.compile(r"\d")
_NUMBER = r"-?(?:\\[dt]?frac\S++|\.?\d\S*+)"
_LINKS = r"(?: (?:be|equal|to|exactly|possibly|think|believe|say|that|it's|it|is|the answer)\b){0,5}"
# These bound a value in "the answer is at least 5", but not in "she needs at least 5 buses".
_INDIRECT = any_word("at least|at most|up to|over|under|above|below|half of|third of|square of|square root of|twice")
_NOT_STATED = re.compile(
    rf"(?:(?:{DENIAL}|{WRONG}(?= to)){_LINKS}|{BOUND}(?: or equal to)?|\\neq?|≠|!="
    rf"|(?:\A|\b(?:is|be) )(?:the |a )?{_INDIRECT}) ?{_NUMBER}"
    rf"|(?<!\S){_NUMBER} (?:or (?:more|less|fewer|greater|higher|lower|above|below)\b|is {WRONG})"
)
_BULLET = re.compile(r"\A\s*+[-*] ")  # It is no minus.
_STATES = re.compile(r"(?:\b(?:is|are|be|was|were)|:) \Z")
# It decides only where the question does not: "She gets 5 of the 20 that are left."
_IN_PASSING = re.compile(r"\b(?:the|after|in|for|all) \Z", re.IGNORECASE)
_EXPLANATION = re.compile(r"(?<=[\d%]) \((?!or\b|maybe\b)[^()]*+\)(?=[.!]?\Z)")  # "72 (8 rows of 9)."
_REASON = re.compile(r",? (?:because|since) ")
_OFFERED_TOGETHER = re.compile(rf"\W*+{JOINER}\W*+\Z|(?P<hedge>(?=.{{0,40}}\Z).*?{HEDGE})")
# Like two units of one dimension, two words of one row make equal numbers different answers.
_OPPOSITES = ("bc|bce ad|ce", "am pm", "north south east west", "increase|gain|profit decrease|loss")
_SIDE_OF = {word: (row, side) for row in _OPPOSITES for side in row.split() for word in side.split("|")}


class MathSpan(NamedTuple):
    """Mathematics that holds a digit, with the words between it and its neighbours."""

    text: str
    before: str
    after: str


def find_math_spans(text: str) -> list[MathSpan]:
    """Split a text without formatting at its words: `He pays 3 * 4 = 12 for 2 pens.` has `3 * 4 = 12` and `2`."""
    found, gaps, position = [], [], 0
    for piece in filter(_DIGIT.search, _WORD.split(text)):
        piece = piece.strip(" ,;:?\"'“”").lstrip(")").rstrip(".(-").removeprefix(". ").strip(" ,:")
        if piece.count("(") != piece.count(")"):
            piece = piece.strip("() .")
        start = text.index(piece, position)
        found.append(piece)
        gaps.append(text[position:start])
        position = start + len(piece)
    gaps.append(text[position:])
    return list(map(MathSpan, found, gaps, gaps[1:]))


def stated_math_spans(span: Candidate) -> list[MathSpan] | None:
    """Return the mathematics that a span gives as its answer; None if it only denies or bounds a value.

    All that a box holds is its answer. In prose one formula or number is, with those that are offered beside it.
    """
    text = strip_formatting(span.text)
    if not _DIGIT.search(text):
        return []
    if span.kind in ("phrase", "sentence"):
        text = _EXPLANATION.sub("", _BULLET.sub("", text) if span.kind == "sentence" else text)
    found = find_math_spans(claim := _NOT_STATED.sub(" not ", text))
    if not found:
        return None if claim != text else []
    if span.kind == "aside":
        return [] if found[0].before.strip() else found[:1]
    if span.kind == "box" or len(found) == 1:
        return found
    links = [_offered_together(first, second) for first, second in pairwise(found)]
    return found[linked_to(_main_math_span(found, span), links)]


def linked_to(place: int, links: list[bool]) -> slice:
    """Return the run of items around `place`, where `links` tells whether each item is linked to the next."""
    first = last = place
    while first > 0 and links[first - 1]:
        first -= 1
    while last < len(links) and links[last]:
        last += 1
    return slice(first, last + 1)


def units_differ(first: str, second: str) -> bool:
    """Whether the words after two numbers name different units of one kind, such as km and m, or BC and AD."""
    one, two = _units(first), _units(second)
    return any(one[kind] != two[kind] for kind in one.keys() & two.keys())


def _units(words: str) -> dict[str, object]:
    """Return the first unit of each kind in the first few words."""
    names = re.findall(r"[a-z]++", words.casefold().replace(".", ""))[:3]
    return dict(filter(None, (_SIDE_OF.get(name) or unit_named(name) for name in reversed(names))))


def _main_math_span(found: list[MathSpan], span: Candidate) -> int:
    """Return the place of the mathematics that a text is about: a bold one, a result, or one that is no given."""
    is_marked = span.kind != "sentence"
    if is_marked and not found[0].before.strip() and SENTENCE_END.search(found[0].after):
        return 0  # The value comes first, and its explanation follows.
    reason = next((place for place in range(1, len(found)) if _REASON.search(found[place].before)), len(found))
    places = list(range(reason))
    bold = {math.text for text in bold_spans(span.text) for math in find_math_spans(text)}
    places = [place for place in places if found[place].text in bold] or places
    worked = [place for place in places if "=" in found[place].text]
    places = [place for place in places if not _is_given(found[place], span)] or places
    places = [place for place in places if place in worked or not _IN_PASSING.search(found[place].before)] or places
    holds_working = any(SENTENCE_END.search(math.after) for math in found[:-1])
    return (worked[-1:] or places)[0] if is_marked and not holds_working else places[-1]


def _is_given(math: MathSpan, span: Candidate) -> bool:
    """Whether some mathematics only repeats numbers of the question, and is not stated as a result."""
    follows_marker = span.kind != "sentence" and not math.before
    if follows_marker or "=" in math.text or _STATES.search(math.before):
        return False
    return {number.readings[0] for number in find_numbers(math.text)} <= _numbers_of(span.question)


@lru_cache(maxsize=256)
def _numbers_of(question: str) -> set[Rational]:
    return {reading for number in find_numbers(question) for reading in number.readings}


def _offered_together(first: MathSpan, second: MathSpan) -> bool:
    """Whether two neighbours are a hedge, a range or a list. "120 minutes, or 2 hours" is none of them."""
    link = _OFFERED_TOGETHER.match(first.after)
    return link is not None and not (link["hedge"] and units_differ(first.after, second.after))
