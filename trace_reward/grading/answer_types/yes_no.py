"""Yes or no, and true or false."""

import re

from ..extraction import Reply, last_sentences
from ..formatting import strip_formatting
from ..markers import MAX_ANSWER_CHARACTERS, SENTENCE_END, Candidate
from ..words import DENIAL, HEDGE, REASON, any_word
from .base import AnswerType, Value

_YES = "yes|true|ja|oui|sí|sim|да|是|是的|对|はい"
_NO = "no|false|nein|non|não|нет|否|不是|错|いいえ"
_WORD = f"({any_word(_YES, _NO)})"
_JOINT = rf"(?:{HEDGE}|\band\b)"
# "No" is no answer in "no one knows".
_SET_OFF = rf"[\"'”*]?(?=\Z|[.,;:!/)}}。]| [-(]| {REASON}| {_JOINT}| (?:it|they|he|she|there|the|this|such)\b)"
_LEADING = re.compile(rf"[\"'“*(]?(?:(?:so|thus|therefore|hence|overall|a|definitely),? )?{_WORD}{_SET_OFF}", re.I)
_CONCLUDING = re.compile(rf"(?:\b(?:is|are|be|it's|say)|:) [\"'“]?{_WORD}{_SET_OFF}", re.IGNORECASE)
_RIVAL = re.compile(rf"(?:{_JOINT}|[/,.]|\bbut)(?: also| maybe)? ?({any_word(_YES, _NO, 'not')})(?=\Z|[.,;!?)\"])")
# "Does there exist ...?" and "Is it possible ...?" may be answered in their own words.
_ASKS_EXISTENCE = re.compile(
    r"(?:(?<![\w$] )\b(?:can|(?:is|are) there|is it possible|(?:do|does) [^?]{0,80}?\b(?:exist|have))"
    rf"|(?:whether|(?:determine|decide) if) (?:there|it is possible))\b(?![^?]{{0,12}}(?:{DENIAL}| no ))",
    re.IGNORECASE,
)
_EXISTENCE = re.compile(r"(?i)\b(?:exists?(?: no)?|(?:im)?possible|no such|there (?:is|are) (?:no|none|such))\b")
_NEGATION = re.compile(rf"(?i){DENIAL}|\b(?:no|none|impossible)\b")
_UNSURE = re.compile(rf"{HEDGE}|\?|{any_word('if|whether|suppose|assume|may|might|could')}")


class YesNo(AnswerType):
    """Yes or no, with any reason after it. True is yes, and false is no."""

    def recognises(self, gold: str) -> bool:
        return strip_formatting(gold).rstrip(".").casefold() in ("yes", "no", "true", "false")

    def parse(self, span: Candidate) -> list[Value]:
        text = strip_formatting(span.text)
        said = _LEADING.match(text) or _CONCLUDING.search(text)
        words = [said[1], *_RIVAL.findall(text)] if said else _stated_existence(text, span.question)
        return [Value("yes" if word.casefold() in _YES.split("|") else "no") for word in words]

    def parse_unmarked(self, text: str, reply: Reply) -> list[Value]:
        """Parse the opening and closing sentences that start with the word, which must agree; else "so it is true"."""
        last = last_sentences(text)[:1]
        ends = [*SENTENCE_END.split(text.lstrip()[:MAX_ANSWER_CHARACTERS], maxsplit=3)[:3], *last]
        sentences = [end for end in ends if _LEADING.match(strip_formatting(end))] or last
        spans = (Candidate(each, "sentence", question=reply.question) for each in sentences)
        return [value for span in spans for value in self.parse(span)]


def _stated_existence(text: str, question: str) -> list[str]:
    """Read "No such map exists" as no, and "It is possible" as yes, where that is what the question asks."""
    claims = [text[: claim.end()] for claim in _EXISTENCE.finditer(text)]
    if not claims or _UNSURE.search(text) or not _ASKS_EXISTENCE.search(question):
        return []
    return ["no" if _NEGATION.search(claim.rpartition(", ")[2]) else "yes" for claim in claims]
