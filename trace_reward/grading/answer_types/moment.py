"""Times of day and dates."""

import re
from typing import Literal, NamedTuple

from ..extraction import looks_finished
from ..formatting import strip_formatting
from ..markers import DENIALS, DOUBTS, JOINERS, MONTHS, ORS, any_word
from ..marks import Mark
from ..prose import last_sentences
from .base import NO_VALUE, AnswerType, Value

_MONTH = rf"(?P<name>{any_word([*MONTHS, *(month[:3] for month in MONTHS), 'sept'])})\.?"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])(?!\d|:\d)(?:st|nd|rd|th|\^\{? ?(?:st|nd|rd|th)\}?)?"
_YEAR = r"(?P<year>\d{4})"
_HALF = r"(?P<half>[ap])\.? ?m\b\.?|(?:o'clock )?(?:in the|at) (?P<period>morning|afternoon|evening|night)|o'clock"
# The longer forms come first. Each is tried on what the ones before it have left.
_FORMS = [
    re.compile(rf"(?<![\d/:.]){form}(?:(?<=T)|(?!\d|[/:.]\d))", re.IGNORECASE)
    for form in (
        rf"{_YEAR}(?:[-/.]| ?[年년] ?)(?P<month>1[0-2]|0?[1-9])(?:[-/.]| ?[月월] ?){_DAY}(?: ?[日일]|T(?=\d\d:))?",
        r"(?P<first>[0-3]?\d)(?P<separator>[-/.])(?P<second>[0-3]?\d)(?P=separator)(?P<year>\d{4}|(?<=/)\d\d)",
        rf"(?:the )?{_DAY}(?:\.? | of |-){_MONTH}(?:(?:,? |-){_YEAR})?",
        rf"{_MONTH} (?:the )?{_DAY}(?:(?:, ?| ){_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"(?P<hour>2[0-4]|[01]?\d) ?: ?(?P<minute>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?(?: ?(?:{_HALF}))?",
        rf"(?P<hour>1[0-2]|0?[1-9])(?:\.(?P<minute>[0-5]\d))? ?(?:{_HALF})",
        r"\b(?:12 )?(?P<twelve>noon|midnight)\b",
    )
]
_FILLER = re.compile(r"(?:[ ,.]|\b(?:at|on|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b)*+", re.IGNORECASE)
_OFFERED_TOGETHER = re.compile(rf"{any_word(ORS + DOUBTS)}|\A[- ,;/.(]*+(?:{any_word(JOINERS)} )?\Z", re.IGNORECASE)
_DENIED = re.compile(rf"(?:{any_word(DENIALS)}(?: be)?(?: at| on)?|\b(?:before|after)) \Z", re.IGNORECASE)
_RANGE = r"(?:st|nd|rd|th)?(?: (?:or|to) |-)"
_HALF_A_DAY = 12 * 3600

_Clock = Literal["12-hour", "24-hour", "open"]


class _Found(NamedTuple):
    """A date, a time or both, as it stands at `text[start:end]`."""

    start: int
    end: int
    date: dict[str, int]  # Those of year, month and day that are given.
    time: float | None = None  # Seconds since midnight.
    clock: _Clock = "open"  # Open is 4:30, with neither "p.m." nor a leading zero.


class Moment(AnswerType):
    """A time or a date in any common form. 4:30 PM is 16:30; 3/5/2021 has its month first, and 5.3.2021 its day."""

    def recognises(self, gold: str) -> bool:
        text = strip_formatting(gold)
        found = _find(text)
        return len(found) == 1 and bool(_FILLER.fullmatch(text[: found[0].start] + text[found[0].end :]))

    def read(self, mark: Mark) -> list[Value]:
        text = strip_formatting(mark.text)
        mentioned = _find(text)
        found = [moment for moment in mentioned if not _DENIED.search(text[: moment.start][-24:])]
        if not found:
            return [NO_VALUE] if mentioned else []
        if mark.kind == "sentence" or "=" in text:
            found.reverse()  # Working ends on its result.
        kept = found[:1]
        for other in found[1:]:
            gap = text[min(kept[-1].end, other.end) : max(kept[-1].start, other.start)]
            if not _OFFERED_TOGETHER.search(gap):
                break
            kept.append(other)
        # In "3 or 4 PM" and "March 5 or 6", one of the two is only a number.
        before, after = text[: min(moment.start for moment in kept)], text[max(moment.end for moment in kept) :]
        if re.search(rf"\d{_RANGE}\Z", before[-12:]) or re.match(rf"{_RANGE}\d", after):
            return [NO_VALUE]
        return [Value(text[moment.start : moment.end]) for moment in kept]

    def read_unmarked(self, text: str) -> list[Value]:
        readings = (self.read(Mark(sentence, "sentence")) for sentence in last_sentences(text)[:3])
        return next(filter(None, readings), []) if looks_finished(text) else []

    def matches(self, value: str, gold: str) -> bool:
        """Whether the value gives every part of the gold's date, and can mean the gold's time."""
        wanted = _find(strip_formatting(gold))[0]
        return any(
            wanted.date.items() <= said.date.items() and (wanted.time is None or _same_time(said, wanted))
            for said in _find(value)
        )


def _same_time(one: _Found, two: _Found) -> bool:
    """Whether two times can be the same. A bare 4:30 may be 4:30 p.m., but it is not 16:30."""
    if one.time is None or two.time is None:
        return False
    if "open" in (one.clock, two.clock) and "12-hour" in (one.clock, two.clock):
        return (one.time - two.time) % _HALF_A_DAY == 0
    return one.time == two.time


def _find(text: str) -> list[_Found]:
    """Return the moments in a text, in order. A date and the time beside it are one."""
    found, rest = [], text
    for form in _FORMS:
        found += [_Found(*match.span(), _date(match), *_time(match)) for match in form.finditer(rest)]
        rest = form.sub(lambda match: "#" * len(match[0]), rest)
    merged: list[_Found] = []
    for moment in sorted(found, key=lambda moment: moment.start):
        last = merged[-1] if merged else moment
        if bool(last.date) != bool(moment.date) and _FILLER.fullmatch(text, last.end, moment.start):
            timed = moment if last.date else last
            merged[-1] = timed._replace(start=last.start, end=moment.end, date=last.date | moment.date)
        else:
            merged.append(moment)
    return merged


def _date(match: re.Match[str]) -> dict[str, int]:
    parts = match.groupdict()
    date = {part: int(parts[part]) for part in ("year", "month", "day") if parts.get(part)}
    if name := parts.get("name"):
        date["month"] = next((n for n, month in enumerate(MONTHS, 1) if month.startswith(name.casefold())), 0)
    if parts.get("first"):
        first, second = int(parts["first"]), int(parts["second"])
        day_is_first = first > 12 or (parts["separator"] == "." and second <= 12)
        date["month"], date["day"] = (second, first) if day_is_first else (first, second)
    if len(parts.get("year") or "") == 2:
        date["year"] += 1900 if date["year"] >= 69 else 2000  # As strptime has it.
    return date


def _time(match: re.Match[str]) -> tuple[float | None, _Clock]:
    parts = {name: text.casefold() for name, text in match.groupdict().items() if text}
    if "twelve" in parts:
        return _HALF_A_DAY if parts["twelve"] == "noon" else 0, "12-hour"
    if "hour" not in parts:
        return None, "open"
    hour, half = int(parts["hour"]), parts.get("half") or parts.get("period")
    time = 3600 * (hour % 24) + 60 * int(parts.get("minute", 0)) + float(parts.get("seconds", 0))
    if half and hour <= 12:
        return time % _HALF_A_DAY + (0 if half in ("a", "morning") else _HALF_A_DAY), "12-hour"
    return time, "24-hour" if hour > 12 or parts["hour"].startswith("0") else "open"
