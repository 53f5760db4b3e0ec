"""Yes or no, and true or false."""

import re

from ..extraction import last_sentences
from ..formatting import strip_formatting
from ..markers import MAX_ANSWER_CHARACTERS, SENTENCE_END, Candidate
from ..words import HEDGE, REASON, any_word
from .base import AnswerType, Value

_YES = "yes|true|ja|oui|sí|sim|да|是|是的|对|はい"
_NO = "no|false|nein|non|não|нет|否|不是|错|いいえ"
_WORD = f"({any_word(_YES, _NO)})"
_JOINT = rf"(?:{HEDGE}|\band\b)"
# "No" is no answer in "no one knows".
_SET_OFF = rf"[\"'”*]?(?=\Z|[.,;:!/)}}。]| [-(]| {REASON}| {_JOINT}| (?:it|they|he|she|there|the|this)\b)"
_LEADING = re.compile(rf"[\"'“*(]?(?:(?:so|thus|therefore|hence|overall|a|definitely),? )?{_WORD}{_SET_OFF}", re.I)
_CONCLUDING = re.compile(rf"(?:\b(?:is|are|be|it's|say)|:) [\"'“]?{_WORD}{_SET_OFF}", re.IGNORECASE)
_RIVAL = re.compile(rf"(?:{_JOINT}|[/,.]|\bbut)(?: also| maybe)? ?({any_word(_YES, _NO, 'not')})(?=\Z|[.,;!?)\"])")


class YesNo(AnswerType):
    """Yes or no, with any reason after it. True is yes, and false is no."""

    def recognises(self, gold: str) -> bool:
        return strip_formatting(gold).rstrip(".").casefold() in ("yes", "no", "true", "false")

    def parse(self, span: Candidate) -> list[Value]:
        text = strip_formatting(span.text)
        said = _LEADING.match(text) or _CONCLUDING.search(text)
        words = [said[1], *_RIVAL.findall(text)] if said else []
        return [Value("yes" if word.casefold() in _YES.split("|") else "no") for word in words]

    def parse_unmarked(self, text: str) -> list[Value]:
        """Parse the opening and closing sentences that start with the word, which must agree; else "so it is true"."""
        last = last_sentences(text)[:1]
        ends = [*SENTENCE_END.split(text.lstrip()[:MAX_ANSWER_CHARACTERS], maxsplit=3)[:3], *last]
        sentences = [end for end in ends if _LEADING.match(strip_formatting(end))] or last
        return [value for sentence in sentences for value in self.parse(Candidate(sentence, "sentence"))]
