"""Decide which of its marks a reply commits to: not those that it denies or withdraws, and all that it hedges with."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice

from . import markers
from .formatting import strip_formatting
from .markers import any_word
from .marks import MAX_ANSWER_CHARACTERS, MAX_MARKS, PHRASE, SENTENCE_END, Mark, find_firm_marks, find_phrases
from .numbers import units_differ

_NEAR = 80  # Characters. Words further from a mark do not bear on it.
_MAX_ASIDE_WORDS = 4
_CLOSERS = r"[\s$*)\]}\\]*+"
_OPENERS = r"[\s$*(\[\\]*"

_OR, _DOUBT, _DENIAL = any_word(markers.ORS), any_word(markers.DOUBTS), any_word(markers.DENIALS)
_INTERJECTION = rf"(?<![\w,] ){any_word(markers.INTERJECTIONS)}[,.:!… ]++"
_CORRECTION = re.compile(any_word(markers.CORRECTIONS + markers.RETRACTIONS), re.IGNORECASE)
_ALTERNATIVE = re.compile(rf"{_OR}|{_DOUBT}|\b(?:might|could|also)\b", re.IGNORECASE)
_RECONSIDERS = re.compile(rf"{_DOUBT}|\b(?:wait|actually|hmm|hold on|let me|let's|(?-i:Or|But))\b", re.IGNORECASE)
_IS_WRONG = (
    rf" ?(?:(?:is|was|'s|’s|seems|looks) {any_word(markers.WRONG)}"
    r"|(?:isn't|can't be|cannot be|does(?:n't| not) (?:seem|look)) (?:right|correct))"
)
# What takes back the mark before it.
_RETRACTION = re.compile(
    "|".join(
        (
            rf"\A{_CLOSERS}(?:[.,!]?\s*+(?:that|this|which)(?: answer)?)?{_IS_WRONG}",  # "That is wrong."
            rf"{_INTERJECTION}(?:that|this|it)(?: answer| result)?{_IS_WRONG}|\bmy (?:\w++ )?answer{_IS_WRONG}",
            rf"(?<!if )(?<!whether )(?<!case )(?<!unless ){any_word(markers.RETRACTIONS)}",
            rf"\b(?:wait|actually)[,.!]? no[,.!]|\A{_CLOSERS}[,.]?\s*+no[,!] [^.\d]{{0,30}}\d",
            # "Actually, it is 5", but not "Actually, it is easy to check".
            rf"(?:{_INTERJECTION}(?:it(?: is|'s| should be| must be)|I meant?|make that)(?: actually)?|\bcorrection:)"
            r" [-$\\(*]{0,4}(?-i:[\dA-Z]|(?:yes|no|true|false)[.,!])",
        )
    ),
    re.IGNORECASE,
)
# What stands before a mark that is denied or only supposed. "n cannot be 5" may answer "which n is impossible?".
_DENIED = re.compile(
    r"(?:(?:\bnot|n't)(?: equal to| think(?: that)? (?:the|it is|it's))?"
    rf"|\b(?:answer|result|it) (?:\w++ )?\w*?{_DENIAL}(?: be| equal)?"
    rf"|\b(?:if|whether|suppose|doubt)(?: that)? the){_OPENERS}\Z",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"\b(?:if|had|otherwise)\b[^.!?\n]*+\Z", re.IGNORECASE)
# "Or maybe", "but it could also be", "or is it".
OFFER = re.compile(
    rf"(?:(?:but|though|although|however,) )?(?:(?:it|the answer) )?(?:{_OR}|{_DOUBT})"
    rf"(?:[, ]|{_DOUBT}|\b(?:it is|it's|is it|it|even|else|rather)\b)*+",
    re.IGNORECASE,
)
_OFFERED_AFTER = re.compile(
    rf"{_CLOSERS}(?P<unit>(?:[a-z]++ ?){{0,2}}?)[\s.,;?(]*+(?P<offer>{OFFER.pattern})(?P<value>.+)",
    re.IGNORECASE | re.DOTALL,
)
_VALUE = r"(?P<value>\$[^$]++\$|\\\([^$]{1,40}?\\\)|(?<!\S)[^\s,]++)"
_OFFERED_BEFORE = re.compile(rf"{_VALUE},? (?P<offer>{_OR}(?: {_DOUBT})?){_OPENERS}\Z", re.IGNORECASE)
_RANGE_BEFORE = re.compile(rf"\bbetween {_VALUE} (?P<offer>and){_OPENERS}\Z", re.IGNORECASE)
_ASIDE_END = re.compile(rf"{SENTENCE_END.pattern}|[,;] |(?<!\\)\)(?=\W*\Z)")
_APPROXIMATION = re.compile(rf"{any_word(markers.APPROXIMATIONS)}|≈|\\approx", re.IGNORECASE)

_ENDING = re.compile(r"(?:[.!。！।]|\\\]|\d\)?\}?\\?%?(?: ?(?P<unit>[^\W\d_]++))?)[\"'”)*_$\\\s]*+\Z")
_NEW_PROBLEM = re.compile(
    rf"(?:^[#*\[ ]{{0,6}}|(?<=\. )(?=Q))(?:New |Next )?{any_word(markers.PROBLEM_HEADINGS)}"
    r"(?: #?\d++)?(?:\**+[:：\]]|(?<=\d)[.\n])"
    rf"|(?P<speaker>(?:^[#* ]{{0,6}}|(?<=[.$])){any_word(markers.SPEAKERS)}:|^user$)",
    re.MULTILINE,
)
_CONCLUSION = re.compile(r"= ?\\?\$?-?\d|\A(?![-*] )[^:]*\d[^:]*\.\Z")


@dataclass(frozen=True)
class Commitment:
    """What a reply stands by: its marks or, where it has none, the text in which an unmarked answer may stand."""

    marks: list[Mark] = field(default_factory=list)
    unmarked: str = ""


def find_commitment(
    reply: str, *, cut_off: bool | None, is_answer: Callable[[Mark], bool], may_be_a_step: bool = True
) -> Commitment:
    """Return the marks of a reply's final answer: several if it offers them side by side.

    Args:
        cut_off: Whether a limit ended the reply; None if only its wording can tell.
        is_answer: Whether a mark holds the kind of answer that is wanted. Other marks are passed over.
        may_be_a_step: Whether "the answer is x" is in doubt where the reply later breaks off in mid-sentence.
    """
    reply = _without_invented_problem(reply)
    firm, unclosed = find_firm_marks(reply, cut_off=bool(cut_off))
    marks = [mark for mark in firm if is_answer(mark)]
    phrases = [] if cut_off else _later_phrases(reply, marks[-1].end if marks else None)
    passed_over = max((mark.end for mark in (*firm, *phrases)), default=0)
    phrases = [phrase for phrase in phrases if is_answer(phrase)]
    if phrases and cut_off is None and _trails_off(reply, phrases[-1], may_be_a_step):
        phrases = []
    # A remark such as "the answer is correct" must not hide a value.
    said = [phrase for phrase in phrases if not phrase.text.lower().startswith(markers.REMARKS)]
    marks += said or ([] if marks else phrases)
    marks = [mark for mark in marks if not _DENIED.search(_lead_in(reply, mark))]
    marks[1:] = [mark for mark in marks[1:] if not _is_hypothetical(reply, mark)]
    if marks:
        last = marks[-1]
        if unclosed is not None and (not last.text.startswith(unclosed) or _CORRECTION.search(reply, last.end)):
            return Commitment()
        if (retraction := _RETRACTION.search(reply[last.end :])) is None:
            standing = unretracted_answers(marks, reply)
            return Commitment([*_asides(reply, standing[0], last), *standing])
        passed_over = last.end + retraction.start()
    return Commitment(unmarked="" if cut_off or unclosed is not None else reply[passed_over:])


def unretracted_answers(marks: list[Mark], text: str) -> list[Mark]:
    """Return the last mark, with those before it that it neither corrects nor follows from."""
    standing = [marks[-1]]
    for earlier in reversed(marks[:-1]):
        gap = text[earlier.end : standing[0].start]
        words = re.sub(r"(?i)\b(?:the|and)\b", "", strip_formatting(gap[:1000]))
        moves_on = SENTENCE_END.search(gap) and re.search(r"[^\W\d_]{2}", words)
        offers_another = (len(gap) < _NEAR and _ALTERNATIVE.search(gap)) or (len(gap) < 25 and PHRASE.search(gap))
        if _CORRECTION.search(text, earlier.end, standing[0].end) or (moves_on and not offers_another):
            break
        standing.insert(0, earlier)
    return standing


def _without_invented_problem(reply: str) -> str:
    """Cut a reply where, having answered, it goes on to a problem or a user's turn of its own making."""
    for heading in islice(_NEW_PROBLEM.finditer(reply), MAX_MARKS):
        before = reply[: heading.start()]
        last_line = before.rstrip()[-MAX_ANSWER_CHARACTERS:].rpartition("\n")[2]
        if last_line and (heading["speaker"] or _has_answered(before, last_line)):
            return before
    return reply


def looks_finished(reply: str) -> bool:
    """Whether a reply ends on a full stop, or on a number with its unit."""
    ending = _ENDING.search(re.sub(r"</?\w++>|<\|\w++\|>|[✅✔✓]", "", reply[-100:]))
    return ending is not None and (ending["unit"] or "").lower() not in markers.DANGLING_WORDS


def _has_answered(text: str, last_line: str) -> bool:
    """Whether a text has reached an answer. One that has only listed the givens may go on to restate the question."""
    is_bare = len(last_line.split()) == 1 and last_line[0] not in "#*<" and not last_line.endswith(":")
    return bool(is_bare or _CONCLUSION.search(last_line) or find_firm_marks(text)[0] or find_phrases(text))


def _later_phrases(reply: str, after: int | None) -> list[Mark]:
    """Return the phrases that count: all where there is no firmer mark, and else those that correct it."""
    if after is None:
        return find_phrases(reply)
    phrases = find_phrases(reply, after)
    correction = _CORRECTION.search(reply, after) if phrases else None
    return [phrase for phrase in phrases if correction and correction.end() <= phrase.end]


def _trails_off(reply: str, phrase: Mark, may_be_a_step: bool) -> bool:
    """Whether a reply breaks off while it has second thoughts about a phrase, or works on from it."""
    if phrase.end >= len(reply) or looks_finished(reply):
        return False
    dangles = reply[-20:].rstrip().rpartition(" ")[2] in markers.DANGLING_WORDS
    return (dangles and may_be_a_step) or _RECONSIDERS.search(reply, phrase.end) is not None


def _is_hypothetical(reply: str, mark: Mark) -> bool:
    """Whether a phrase says what the answer to another problem would be: "If it were 8, the answer would be 64"."""
    said = reply[mark.start : mark.end].removesuffix(mark.text)
    return mark.kind == "phrase" and "would be" in said and _CONDITION.search(_lead_in(reply, mark)) is not None


def _lead_in(reply: str, mark: Mark) -> str:
    return reply[max(0, mark.start - _NEAR) : mark.start]


def _asides(reply: str, first: Mark, last: Mark) -> list[Mark]:
    """Return the unmarked values that are offered beside the marks, as in "\\boxed{18} or maybe 5"."""
    asides = []
    lead_in = _lead_in(reply, first)
    if before := _OFFERED_BEFORE.search(lead_in) or _RANGE_BEFORE.search(lead_in):
        asides.append((before["offer"], before["value"], first.text))
    if after := _OFFERED_AFTER.match(reply[last.end : last.end + _NEAR]):
        asides.append((after["offer"], _ASIDE_END.split(after["value"])[0], f"{last.text} {after['unit']}"))
    return [
        Mark(value, "aside")
        for offer, value, marked in asides
        if len(value.split()) <= _MAX_ASIDE_WORDS and (re.search(_DOUBT, offer.lower()) or not _restates(value, marked))
    ]


def _restates(aside: str, marked: str) -> bool:
    """Whether an aside gives the marked value in another form: rounded, as a decimal or in another unit."""
    aside, marked = strip_formatting(aside), strip_formatting(marked)
    is_decimal = [re.search(r"[\\/^]", text.replace("\\%", "")) is None for text in (aside, marked)]
    return bool(_APPROXIMATION.match(aside)) or is_decimal[0] != is_decimal[1] or units_differ(aside, marked)
