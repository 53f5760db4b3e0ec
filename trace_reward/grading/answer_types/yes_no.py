"""Yes or no, and true or false."""

import re

from ..formatting import bold_spans, strip_formatting
from ..markers import DOUBTS, NO, ORS, REASONS, YES, any_word
from ..marks import MAX_ANSWER_CHARACTERS, Mark
from ..prose import last_sentences
from .base import AnswerType, Value

_WORD = rf"({any_word(YES + NO)})"
_JOINT = rf"(?:{any_word(ORS + DOUBTS)}|\band\b)"
# "No" is no answer in "no one knows".
_SET_OFF = rf"[\"'”*]?(?=\Z|[.,;:!/)}}。]| [-(]| {any_word(REASONS)}| {_JOINT}| (?:it|they|he|she|there|the|this)\b)"
_LEADING = re.compile(rf"[\"'“*(]?(?:(?:so|thus|therefore|hence|overall|a|definitely),? )?{_WORD}{_SET_OFF}", re.I)
_CONCLUDING = re.compile(rf"(?:\b(?:is|are|be|it's|say)|:) [\"'“]?{_WORD}{_SET_OFF}", re.IGNORECASE)
_RIVAL = re.compile(
    rf"(?:{_JOINT}|[/,.]|\bbut)(?: also| maybe)? ?({any_word((*YES, *NO, 'not'))})(?=\Z|[.,;!?)\"])", re.IGNORECASE
)


class YesNo(AnswerType):
    """Yes or no, with any reason after it. True is yes, and false is no."""

    may_be_a_step = False

    def recognises(self, gold: str) -> bool:
        return strip_formatting(gold).rstrip(".").casefold() in ("yes", "no", "true", "false")

    def read(self, mark: Mark) -> list[Value]:
        text = strip_formatting(mark.text)
        stressed = (_LEADING.fullmatch(span) for span in bold_spans(mark.text))
        said = _LEADING.match(text) or _CONCLUDING.search(text) or next(filter(None, stressed), None)
        if said is None:
            return []
        return [Value(_meaning(word)) for word in (said[1], *_RIVAL.findall(text))]

    def read_unmarked(self, text: str) -> list[Value]:
        """Read a first line or last sentence that starts with the word, which must agree; else "so it is true"."""
        ends = [text.lstrip()[:MAX_ANSWER_CHARACTERS].partition("\n")[0], *last_sentences(text)[:1]]
        sentences = [end for end in ends if _LEADING.match(strip_formatting(end))] or ends[1:]
        return [value for sentence in sentences for value in self.read(Mark(sentence, "sentence"))]

    def matches(self, value: str, gold: str) -> bool:
        return value == _meaning(strip_formatting(gold).rstrip("."))


def _meaning(word: str) -> str:
    return "yes" if word.casefold() in YES else "no"
