"""Times of day and dates. Patterns find them in a text, and dateutil parses them."""

import re
from datetime import datetime
from functools import lru_cache
from itertools import pairwise

from dateutil import parser

from ..formatting import strip_formatting
from ..markers import Candidate
from ..math_spans import linked_to
from ..words import DENIAL, HEDGE, JOINER, any_word
from .base import NO_VALUE, AnswerType, Value

# Spellings that dateutil does not know.
_RESPELLINGS = {
    r"\b(?:12 )?noon\b": "12 PM",
    r"\b(?:12 )?midnight\b": "12 AM",
    r"(?<=\d) (?:o'clock )?in the morning": " AM",
    r"(?<=\d) (?:o'clock )?(?:in the (?:afternoon|evening)|at night)": " PM",
    r"(?<=\d) o'clock": ":00",
    r"(?<=\d) ?([ap])\. ?m\b\.?": r" \1m",
    r"(?<=\d)(?: ?: ?|\.(?=\d\d ?[ap]m\b))(?=\d)": ":",
    r"(?<=\d)(?:\^\{? ?)?(?:st|nd|rd|th)\b\}?": "",
    r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日号일]": r"\1-\2-\3",
}
_MONTH = any_word(*("|".join(names) for names in parser.parserinfo.MONTHS)) + r"\.?"
_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    rf"|\d\d?(?:\.? | of |-){_MONTH}(?:(?:,? |-)\d{{4}})?|{_MONTH},? (?:(?:of )?\d{{4}}|\d\d?(?:(?:, ?| )\d{{4}})?))"
)
_TIME = r"(?:\d\d?:\d\d(?::\d\d(?:\.\d++)?)?(?: ?[ap]m\b)?|\d\d? ?[ap]m\b)"
_DATE_TIME = re.compile(
    rf"(?<![\d/:.])(?:{_DATE}(?:(?:,? (?:at )?|T){_TIME})?|{_TIME}(?:,? (?:on )?{_DATE})?)(?![/:.]?\d)", re.IGNORECASE
)
_MAY_BE_A_DATE_TIME = re.compile(r"[:月월]|[-/.]\d++[-/.]|(?<![\\A-Za-z])[A-Za-z][A-Za-z.]")  # A quick first test.
_OFFERED_TOGETHER = re.compile(rf"{HEDGE}|\A[- ,;/.(]*+(?:{JOINER} )?\Z")
_DENIED = re.compile(rf"(?:{DENIAL}(?: be)?(?: at| on)?|\b(?:before|after)) \Z")
_RANGE = r"(?: (?:or|to) |-)"
_FIELDS = ("year", "month", "day", "hour", "minute", "second", "microsecond")
# A field is given if it comes out the same under both defaults.
_DEFAULTS = (datetime(2000, 1, 1, 0), datetime(2004, 3, 2, 1))


class DateTime(AnswerType):
    """A time or a date in any common form. 4:30 PM is 16:30; 3/5/2021 has its month first, and 5.3.2021 its day."""

    def recognises(self, gold: str) -> bool:
        text = _respell(gold).strip(" .") if _MAY_BE_A_DATE_TIME.search(strip_formatting(gold)) else ""
        return bool(_DATE_TIME.fullmatch(text) and _fields(text))

    def parse(self, span: Candidate) -> list[Value]:
        text = _respell(span.text)
        mentioned = [match for match in _DATE_TIME.finditer(text) if _fields(match[0])]
        found = [match for match in mentioned if not _DENIED.search(text[: match.start()][-24:])]
        if not found:
            return [NO_VALUE] if mentioned else []
        links = [bool(_OFFERED_TOGETHER.search(text[one.end() : two.start()])) for one, two in pairwise(found)]
        is_working = span.kind == "sentence" or "=" in text  # It ends on its result.
        offered = found[linked_to(len(links) if is_working else 0, links)]
        # In "3 or 4 PM" and "March 5 or 6", one of the two is only a number.
        before, after = text[: offered[0].start()], text[offered[-1].end() :]
        if re.search(rf"\d{_RANGE}\Z", before) or re.match(rf"{_RANGE}\d", after):
            return [NO_VALUE]
        return [Value(match[0]) for match in offered]

    def matches(self, value: str, gold: str) -> bool:
        """Whether the value gives every field of the gold. A bare 4:30 may be 4:30 PM, but it is not 16:30."""
        gold = _respell(gold).strip(" .")
        said, wanted = dict(_fields(value)), dict(_fields(gold))
        if {_clock(value), _clock(gold)} == {"12-hour", "open"} and "hour" in said.keys() & wanted.keys():
            said["hour"], wanted["hour"] = said["hour"] % 12, wanted["hour"] % 12
        return wanted.items() <= said.items()

    def surely_differ(self, first: str, second: str) -> bool:
        # Either order of day and month, and either clock, gives the same numbers.
        one, two = ({number % 12 for number in _fields(_respell(gold)).values()} for gold in (first, second))
        return not (one <= two or two <= one)


def _respell(text: str) -> str:
    text = strip_formatting(text)
    for spelling, plain in _RESPELLINGS.items():
        text = re.sub(spelling, plain, text, flags=re.IGNORECASE)
    return text


@lru_cache(maxsize=1024)
def _fields(text: str) -> dict[str, int]:
    """Return the fields that a text gives; none if there is no such date or time."""
    day_first = re.search(r"(?<![\d.])\d\d?\.\d\d?\.", text) is not None
    try:
        one, two = (parser.parse(text, default=default, dayfirst=day_first, ignoretz=True) for default in _DEFAULTS)
    except (ValueError, ArithmeticError):
        return {}
    fields = {name: getattr(one, name) for name in _FIELDS if getattr(one, name) == getattr(two, name)}
    return {name: value for name, value in fields.items() if "hour" in fields or name in _FIELDS[:3]}


def _clock(text: str) -> str:
    if re.search(r"(?i)\d ?[ap]m\b", text):
        return "12-hour"
    return "24-hour" if re.search(r"(?<![\d:])(?:0\d?|1[3-9]|2\d):", text) else "open"
