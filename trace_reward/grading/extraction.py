"""Extract the spans that a reply gives as its final answer: several, if it offers rivals side by side."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..text.numbers import find_numbers
from .formatting import strip_formatting
from .markers import MAX_ANSWER_CHARACTERS, SENTENCE_END, VALUE_START, Candidate, find_markup, find_phrases
from .math_spans import units_differ
from .trimming import trim
from .words import DENIAL, DOUBT, HEDGE, INTERJECTION, OR, WRONG, any_word

_NEAR = 80  # Words that are more characters away from a marker do not bear on it.
_MAX_ASIDE_WORDS = 4
_CLOSERS = r"[\s$*)\]}\\]{0,20}+"
_OPENERS = r"[\s$*(\[\\]*"

# What denies or only supposes an answer, on its own line. "n cannot be 5" may answer "which n is impossible?".
_DENIED = re.compile(
    r"(?:(?:\bnot|n't)(?: equal to| think(?: that)? (?:the|it is|it's))?"
    rf"|\b(?:answer|result|it) (?:\w++ )?\w*?{DENIAL}(?: be| equal)?"
    r"|\b(?:if|whether|suppose|doubt|(?<!I )(?<!we )(?:think|believe|assume))(?: that)? (?:the|my|this))"
    rf"{_OPENERS}\Z",
    re.IGNORECASE,
)
_SUPPOSED = re.compile(r"\b(?:if|had|otherwise)\b[^.!?\n]*answer would be", re.IGNORECASE)
_REMARK = re.compile(rf"{WRONG}|{any_word('correct|right|helpful|consistent|verified|reasonable|as follows')}")

# A retraction is a sentence that calls the answer wrong, or that corrects it to another value.
_SENTENCE_START = rf"(?:\A|(?<=[.!?\n])){_CLOSERS}(?:, ?)?"
_INTERJECTIONS = rf"(?:{INTERJECTION}[,.:!… ]++){{1,3}}"
_IS_WRONG = rf" ?(?:(?:is|was|['’]s|seems|looks) {WRONG}|(?:isn't|can't be|doesn't (?:seem|look)) (?:right|correct))"
_ADMISSION = r"(?:I (?:made an? (?:mistake|error)|was wrong|mis[a-z]++)|my mistake|(?:scratch|ignore) that|correction)"
_VALUE = r" [-$\\(*]{0,4}(?-i:\d|[A-J]\b(?![ '][a-z])|(?:yes|no|true|false)[.,!])"
_RETRACTION = re.compile(
    rf"\A{_CLOSERS}(?:[.,!]?\s*+(?:that|this|which)(?: answer)?)?{_IS_WRONG}|{_SENTENCE_START}(?:"
    rf"{_INTERJECTIONS}(?:that|this|it|my answer)(?: answer| result)?{_IS_WRONG}|(?:wait|actually)[,.!]? no[,.!]"
    rf"|{_INTERJECTIONS}(?:it(?: is|'s| should be| must be)|I meant?|make that)(?: actually)?{_VALUE}"
    rf"|(?:(?:{_INTERJECTIONS})?{_ADMISSION}|no(?=[,!])).{{0,{_NEAR}}}?(?:\b(?:is|are|be|get)|'s|[=:,.]){_VALUE})",
    re.IGNORECASE | re.DOTALL,
)
# "No" and "but" reply to the sentence before them. After "Did we miss any?" they say nothing about the answer.
_REBUTTAL = re.compile(rf"\W*+(?:no|nope|but)\b(?!.*(?:my answer|{_ADMISSION}))", re.IGNORECASE)
_SUPPOSES = re.compile(rf"\?\W*+\Z|{any_word('whether|if|suppose|might|may|could|would')}")
_ASKS_IF_RIGHT = re.compile(any_word("right|correct|sure|make sense"))
_SECOND_THOUGHT = re.compile(rf"(?<![\w,] ){INTERJECTION}[,.!]|{_ADMISSION}|(?:final|correct) answer", re.IGNORECASE)
_CORRECTION = re.compile(
    rf"{_SECOND_THOUGHT.pattern}|{WRONG}|{any_word('wait|actually|instead|correct')}", re.IGNORECASE
)

# An offer is "or maybe", "but it could also be" or "or is it".
OFFER = re.compile(
    rf"(?:(?:but|though|although|however,) )?(?:(?:it|the answer) )?{HEDGE}"
    rf"(?:[, ]|{DOUBT}|\b(?:it is|it's|is it|it|even|else|rather)\b)*+",
    re.IGNORECASE,
)
# A word between two answers that is neither markup nor a part of "and the answer is".
_NEWS = re.compile(r"(?i)(?<![^\W\d_])(?<![\\</|_])(?!(?:the|and|answer|is)\b)[^\W\d_]{2}")
_OFFERS_ANOTHER = re.compile(rf"{HEDGE}|\b(?:might|could|also)\b", re.IGNORECASE)
_OFFERED_AFTER = re.compile(
    rf"{_CLOSERS}(?P<unit>(?:[a-z]++ ?){{0,2}}?)[\s.,;?(]*+(?P<offer>{OFFER.pattern})(?P<value>.+)",
    re.IGNORECASE | re.DOTALL,
)
_OFFERED_BEFORE = re.compile(
    rf"(?P<range>\bbetween )?(?P<value>\$[^$]++\$|\\\([^$]{{1,40}}?\\\)|(?<!\S)[^\s,]++),? "
    rf"(?P<offer>(?(range)and|{OR}(?: {DOUBT})?)){_OPENERS}\Z"
)
_ASIDE_END = re.compile(rf"{SENTENCE_END.pattern}|[,;] |(?<!\\)\)(?=\W*\Z)")
_APPROXIMATION = re.compile(any_word("about|approximately|roughly|around|equivalently|in other words|≈|\\approx"))

_DANGLING = any_word(
    "a|an|and|are|as|at|be|but|by|for|from|if|in|into|is|it|minus|of|on|or|per|plus|so|than|that|the|then|times|to|we"
    "|which|with"
)
_ENDING = re.compile(rf"(?:[.!。।]|\d\)?\}}?\\?%?(?: ?(?!{_DANGLING})[^\W\d_]++)?)[\"'”)*_ ]*+\Z")
_RECONSIDERS = re.compile(rf"{DOUBT}|\b(?:wait|actually|hmm|hold on|let me|let's|(?-i:Or|But))\b", re.IGNORECASE)

_CLOSING_QUESTIONS = re.compile(r"(?:(?<=[.!])\s|\n)(?:(?!\b[B-HJ]\b|\bA\W*\?)[^.!\n])*\?\W*+\Z")


class Reply(NamedTuple):
    """A trimmed reply with its boxes and fields, and the content of a last box that it never closed."""

    text: str = ""
    markup: Sequence[Candidate] = ()
    unclosed: str | None = None
    cut_off: bool | None = None  # None if only the wording can tell.
    question: str = ""

    def is_finished(self, ending: str) -> bool:
        """Whether the reply, which ends on this text, is whole. Only where nobody says does its wording decide."""
        return _looks_finished(ending) if self.cut_off is None else not self.cut_off


def read_reply(text: str, question: str, cut_off: bool | None) -> Reply:
    """Trim a reply and find its markup, once for all the types of answer."""
    text = trim(text, question)
    return Reply(text, *find_markup(text, cut_off=bool(cut_off)), cut_off, question)


def extract(reply: Reply, is_answer: Callable[[Candidate], bool]) -> tuple[list[Candidate], str]:
    """Return the marked spans of the final answer or, where there are none, the text that may give it unmarked.

    `is_answer` tells whether a span holds the type of answer that is wanted. Other spans are passed over.
    """
    text = reply.text
    spans = [span for span in reply.markup if len(span.text) > MAX_ANSWER_CHARACTERS or is_answer(span)]
    phrases = [] if reply.cut_off else find_phrases(text, spans[-1].end if spans else 0)
    unmarked_from = max((span.end for span in (*reply.markup, *phrases)), default=0)
    phrases = [phrase for phrase in phrases if is_answer(phrase._replace(question=reply.question))]
    breaks_off = phrases and not reply.is_finished(text)
    if not (breaks_off and _RECONSIDERS.search(text, phrases[-1].end)):  # A guess in unfinished working is no answer.
        spans += _counted_phrases(text, phrases, spans)
    spans = [span for span in spans if not _DENIED.search(_lead_in(text, span).rpartition("\n")[2])]
    if spans:
        last = spans[-1]
        if reply.unclosed is not None and (
            not last.text.startswith(reply.unclosed) or _CORRECTION.search(text, last.end)
        ):
            return [], ""
        if (retraction := _find_retraction(text[last.end :])) is None:
            rivals = side_by_side(spans, text)
            return [*_asides(text, rivals[0], last), *rivals], ""
        unmarked_from = last.end + retraction
    return [], "" if reply.cut_off or reply.unclosed is not None else _without_questions(text[unmarked_from:])


def side_by_side(spans: list[Candidate], text: str) -> list[Candidate]:
    """Return the last span, with those before it that it neither corrects nor follows from."""
    rivals = [spans[-1]]
    for earlier in reversed(spans[:-1]):
        gap = text[earlier.end : rivals[0].start]
        moves_on = SENTENCE_END.search(gap) and _NEWS.search(gap)
        offers_another = len(gap) < _NEAR and _OFFERS_ANOTHER.search(gap)
        if (moves_on and not offers_another) or _CORRECTION.search(text, earlier.end, rivals[0].end):
            break
        rivals.insert(0, earlier)
    return rivals


def last_sentences(text: str) -> list[str]:
    """Return the sentences at the end of a text, the last one first."""
    return [sentence for sentence in reversed(SENTENCE_END.split(text[-MAX_ANSWER_CHARACTERS:])) if sentence.strip()]


def _looks_finished(text: str) -> bool:
    """Whether a text ends on a full stop, on display maths, or on a number with its unit."""
    end = text.rstrip()[-30:]
    return end.endswith((".", "\\]")) or (not end.endswith("\\[") and _ENDING.search(strip_formatting(end)) is not None)


def _find_retraction(rest: str) -> int | None:
    """Return where the text after an answer takes it back; None if it does not."""
    for found in _RETRACTION.finditer(rest):
        before = SENTENCE_END.split(rest[max(found.start() - 2 * _NEAR, 0) : found.start()].rstrip())[-1]
        if not (_REBUTTAL.match(found[0]) and _SUPPOSES.search(before)) or _ASKS_IF_RIGHT.search(before):
            return found.start()
    return None


def _without_questions(text: str) -> str:
    """Remove the questions to the reader with which a text closes, such as "Does that help?".

    A question that names a number or an option may offer a rival answer, so it stays.
    """
    closing = _CLOSING_QUESTIONS.search(text, max(len(text) - 2 * _NEAR, 0))
    if closing is None or _RECONSIDERS.search(closing[0]) or find_numbers(closing[0]):
        return text
    return text[: closing.start()]


def _counted_phrases(text: str, phrases: list[Candidate], markup: list[Candidate]) -> list[Candidate]:
    """Return the phrases that give an answer. Markup outranks them, unless the reply has second thoughts about it."""
    said = [phrase for phrase in phrases if not _REMARK.match(phrase.text)]
    if not markup or not phrases:
        real = [phrase for phrase in said if not _SUPPOSED.search(text, max(phrase.start - _NEAR, 0), phrase.end)]
        return real or said or phrases
    doubt = _SECOND_THOUGHT.search(text, markup[-1].end)
    said = [phrase for phrase in said if doubt and doubt.start() <= phrase.start]
    return [phrase for phrase in said if VALUE_START.match(strip_formatting(phrase.text))]


def _lead_in(text: str, span: Candidate) -> str:
    return text[max(0, span.start - _NEAR) : span.start]


def _asides(text: str, first: Candidate, last: Candidate) -> list[Candidate]:
    """Return the unmarked values that are offered beside the marked ones, as in "\\boxed{18} or maybe 5"."""
    asides = []
    if before := _OFFERED_BEFORE.search(_lead_in(text, first)):
        asides.append((before["offer"], before["value"], first.text))
    if after := _OFFERED_AFTER.match(text[last.end : last.end + _NEAR]):
        asides.append((after["offer"], _ASIDE_END.split(after["value"])[0], f"{last.text} {after['unit']}"))
    return [
        Candidate(value, "aside")
        for offer, value, marked in asides
        if len(value.split()) <= _MAX_ASIDE_WORDS and (re.search(DOUBT, offer) or not _restates(value, marked))
    ]


def _restates(aside: str, marked: str) -> bool:
    """Whether an aside gives the marked value in another form: rounded, as a decimal or in another unit."""
    aside, marked = strip_formatting(aside), strip_formatting(marked)
    is_decimal = [re.search(r"[\\/^]", text.replace("\\%", "")) is None for text in (aside, marked)]
    return bool(_APPROXIMATION.match(aside)) or is_decimal[0] != is_decimal[1] or units_differ(aside, marked)
