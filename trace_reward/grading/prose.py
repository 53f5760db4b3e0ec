"""Pick the value that a sentence states, out of the givens, the working and the denied numbers around it."""

import re

from . import markers
from .extraction import OFFER, looks_finished
from .formatting import bold_spans, strip_formatting
from .markers import any_word
from .marks import MAX_ANSWER_CHARACTERS, SENTENCE_END, Mark
from .numbers import Stretch, find_stretches, units_differ

_NUMBER = r"-?(?:\\[dt]?frac\S++|\.?\d\S*+)"
_LINKS = "be|equal|to|exactly|possibly|think|believe|that|it's|it|is|the answer"
_NOT_STATED = re.compile(
    rf"(?:{any_word(markers.DENIALS)}(?: (?:{_LINKS})\b){{0,5}}|{any_word(markers.BOUNDS)}(?: or equal to)?"
    rf"|\\neq?|≠|!=) ?{_NUMBER}"
    rf"|(?:\A|\b(?:is|be) )(?:the |a )?{any_word(markers.WEAK_BOUNDS + markers.OPERATIONS)} {_NUMBER}"
    rf"|{any_word(markers.WRONG)} to (?:say|answer|claim|conclude)(?: (?:{_LINKS})\b){{0,5}} {_NUMBER}"
    rf"|(?<!\S){_NUMBER} (?:{any_word(markers.OPEN_ENDS)}|is {any_word(markers.WRONG)})",
    re.IGNORECASE,
)
_BULLET = re.compile(r"\A\s*+[-*] ")  # It is no minus.
_GIVEN = re.compile(r"\b(?:the|after|in|for|all) \Z", re.IGNORECASE)  # "The 5 friends bring 14."
_EXPLANATION = re.compile(r"(?<=[\d%*]) \((?!or\b|maybe\b)[^()]*+\)(?=[.!]?\s*+\Z)")  # "72 (8 rows of 9)."
_REMARK = re.compile(r"(?<=\d), \d++ (?!or\b|and\b)[a-z].*")  # "45, 5 more than before."
_REASON = re.compile(r",? (?:because|since) ")
_HEDGE = re.compile(any_word(markers.ORS + markers.DOUBTS), re.IGNORECASE)
_JOINER = re.compile(rf"\W*+{any_word(markers.JOINERS)}\W*+", re.IGNORECASE)
_MAX_HEDGE_CHARACTERS = 40


def stated_stretches(mark: Mark) -> list[Stretch] | None:
    """Return the mathematics that a mark gives as its answer; None if it only denies or bounds a value.

    All that a box holds is its answer. In prose one stretch is, with those that are offered beside it.
    """
    text = mark.text
    if mark.kind in ("phrase", "sentence"):
        text = _EXPLANATION.sub("", text)
        text = _REMARK.sub("", text) if mark.kind == "phrase" else _BULLET.sub("", text)
    text = strip_formatting(text)
    claim = _NOT_STATED.sub(" not ", text)
    found = find_stretches(claim)
    if not found:
        return None if claim != text else []
    if mark.kind == "box":
        return found
    if mark.kind == "aside":
        return found[:1] if not found[0].before.strip() else []
    first = last = _main_stretch(found, mark)
    while first > 0 and _offered_together(found[first - 1], found[first]):
        first -= 1
    while last + 1 < len(found) and _offered_together(found[last], found[last + 1]):
        last += 1
    return found[first : last + 1]


def concluding_stretches(text: str) -> list[Stretch] | None:
    """Return what the last sentence with a number states, in a finished text that marks no answer."""
    if not looks_finished(text):
        return []
    stated: list[Stretch] = []
    for sentence in last_sentences(text):
        found = stated_stretches(Mark(sentence, "sentence"))
        if found is None:
            return stated or None
        stated = found + stated
        # "It is 5. Or maybe 18." offers both.
        offer = OFFER.match(sentence.strip())
        if found and not (offer and offer.end() >= len(found[0].before.rstrip())):
            break
    return stated


def last_sentences(text: str) -> list[str]:
    """Return the sentences at the end of a text, the last one first."""
    return [sentence for sentence in reversed(SENTENCE_END.split(text[-MAX_ANSWER_CHARACTERS:])) if sentence.strip()]


def _main_stretch(found: list[Stretch], mark: Mark) -> int:
    """Return the place of the stretch that a text is about: the bold one, a result, or one that is no given."""
    places = list(range(len(found)))
    if len(places) == 1:
        return 0
    reason = next((place for place in places[1:] if _REASON.search(found[place].before)), None)
    places = places[:reason]
    bold = {stretch.text for span in bold_spans(mark.text) for stretch in find_stretches(strip_formatting(span))}
    stressed = [place for place in places if found[place].text in bold]
    worked = [place for place in places if "=" in found[place].text]
    new = [place for place in places if not _GIVEN.search(found[place].before)] or places
    if mark.kind == "sentence":
        return (stressed or new)[-1]
    opens_with_value = not found[0].before.strip() and SENTENCE_END.search(found[0].after)
    if mark.kind == "field" and not opens_with_value and any(SENTENCE_END.search(s.after) for s in found[:-1]):
        return (stressed or new)[-1]  # The tags hold the working as well.
    return 0 if opens_with_value else (stressed[:1] or worked[-1:] or new)[0]


def _offered_together(first: Stretch, second: Stretch) -> bool:
    """Whether two neighbours are a hedge, a range or a list. "120 minutes, or 2 hours" is none of them."""
    gap = first.after
    if _JOINER.fullmatch(gap):
        return True
    is_hedge = len(gap) <= _MAX_HEDGE_CHARACTERS and _HEDGE.search(gap)
    return bool(is_hedge) and not units_differ(gap, second.after)
