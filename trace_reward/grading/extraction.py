"""Find the answer that a reply commits to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from .numbers import expressions, parse_number, result_of, undress

MAX_ANSWER_CHARACTERS = 1000
_MAX_MARKS = 20  # Only the last few can decide the answer.

Kind = Literal["box", "field", "phrase", "last number"]

_BRACES = re.compile(r"\\(?:boxed|fbox)\s*\{|\\.|[{}]", re.DOTALL)
_ANSWER_TAG = re.compile(r"<answer>((?:[^<]++|<(?!/?answer>))*+)(</answer>|\Z)", re.IGNORECASE)
# "#### 2. Find the cost" is a markdown heading.
_FIELD_LINE = re.compile(r"(?:####(?<!#####)|^A:)[ \t]*+(?!\**\d+[.):][ \t]+\**[^\W\d])(?=(\S[^\n]{0,200}+))", re.M)
_PHRASE = re.compile(
    r"(?:\banswer[ \t*]*+(?:is\b|should be\b|would be\b|will be\b|[:=]|(?<=\*\*)(?=\n))|答案[是为：])[\s*:]*+",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<![A-Z][a-z])(?<!Mrs)[.?]\**\s|(?<!\d)!\s|(?<!\\\[)(?<!\$\$)\n|。")
_CORRECTION = re.compile(
    r"\b(?:wait|wrong|mistake|error|incorrect|actually|oops|sorry|instead|correct(?:ion|ed|ing)?|final answer|no[,.])",
    re.IGNORECASE,
)
_ALTERNATIVE = re.compile(r"\b(?:or|alternatively|maybe|perhaps|possibly|might|could|also)\b", re.IGNORECASE)
_NO_CLAIM = re.compile(r"\A\s*[-*] |(?:\bnot|n't) \S*\d\S*")  # A bullet is no minus; a denied number no answer.
_GIVEN = re.compile(r"\b(?:the|after|in|for|all) \d+\b", re.IGNORECASE)  # "The 5 friends bring 14."
_ASIDE = re.compile(r"(?<=[\d%*]) \((?!or\b)[^()]*\)(?=[.!]?\s*\Z)")  # "72 (8 rows of 9)."
_REMARK = re.compile(r"(?<=\d), \d+ (?!or\b)[a-z].*")  # "45, 5 more than before."
_EITHER = re.compile(r"\d[^\d.=]{0,20}\bor\b[^\d.=]{0,20}\d")
_FINISHED = re.compile(r"(?:[.!。！]|\\\]|\d\)?\}?\\?%?(?: (?P<unit>[^\W\d_]+))?)[\"'”)*_$\\\s]*\Z")
_DANGLING = frozenset(
    "a an and are as at be but by for from if in into is it minus of on or per plus so than that the then times to "  # noqa: SIM905
    "we which with".split()
)


@dataclass(frozen=True)
class Answer:
    text: str
    kind: Kind
    start: int = 0
    end: int = 0


def find_answers(reply: str, *, strict: bool, cut_off: bool) -> list[Answer]:
    """The final answer; several if the reply offers them side by side; none if it commits to nothing.

    `cut_off` says that the token limit is known to have ended the reply. Its wording can show that too.
    """
    boxes, left_open = find_boxes(reply)
    finished = not cut_off and not left_open and _looks_finished(reply)
    marks = boxes + [mark for mark in _fields(reply, cut_off) if not _holds_box(mark)]
    marks = sorted(marks, key=lambda mark: mark.start)[-_MAX_MARKS:]
    if not cut_off:
        marks += _later_phrases(reply, marks[-1].end if marks else None, finished)
    if marks:
        return _standing(marks, reply)
    if strict or not finished:
        return []
    for sentence in reversed(_SENTENCE_END.split(reply[-MAX_ANSWER_CHARACTERS:])):
        if found := expressions(_NO_CLAIM.sub("", _ASIDE.sub("", sentence))):
            hedged = len(found) > 1 and _EITHER.search(undress(sentence))
            return [Answer(text, "last number") for text in found[-2 if hedged else -1 :]]
    return []


def find_boxes(text: str) -> tuple[list[Answer], bool]:
    """The innermost closed boxes with content, and whether a box was opened after them and never closed."""
    boxes: list[Answer] = []
    opened: list[re.Match[str]] = []
    first = min((index for index in (text.find("\\boxed"), text.find("\\fbox")) if index >= 0), default=len(text))
    for brace in _BRACES.finditer(text, first):
        if brace[0] == "{" or len(brace[0]) > 2:
            opened.append(brace)
        elif brace[0] == "}" and opened and len((start := opened.pop())[0]) > 1:
            nested = boxes and boxes[-1].start > start.start()
            if not nested and (content := text[start.end() : brace.start()].strip()):
                boxes.append(Answer(content, "box", start.start(), brace.end()))
    last_end = boxes[-1].end if boxes else 0
    return boxes, any(len(brace[0]) > 1 and brace.start() >= last_end for brace in opened)


def _holds_box(mark: Answer) -> bool:
    return "\\boxed" in mark.text or "\\fbox" in mark.text


def _fields(reply: str, cut_off: bool) -> Iterator[Answer]:
    for tag in _ANSWER_TAG.finditer(reply):
        if tag[1].strip() and (tag[2] or not cut_off):
            yield Answer(tag[1].strip(), "field", tag.start(), tag.end())
    for line in list(_FIELD_LINE.finditer(reply))[-_MAX_MARKS:]:
        value, at_end = line[1].strip(), line.end(1) == len(reply)
        heading = not re.match(r"[-+(\[]?[\d.\\]|[a-zA-Z] ?=", undress(value)) and reply[line.end(1) :].strip()
        if not heading and not (cut_off and at_end):
            yield Answer(value, "field", line.start(), line.end(1))


def _later_phrases(reply: str, after: int | None, finished: bool) -> list[Answer]:
    """ "The answer is ..." counts where there is no firmer mark, or where it corrects one."""
    found = []
    for phrase in list(_PHRASE.finditer(reply, after or 0))[-_MAX_MARKS:]:
        text = _SENTENCE_END.split(reply[phrase.end() : phrase.end() + MAX_ANSWER_CHARACTERS], maxsplit=1)[0]
        answer = Answer(text.strip(), "phrase", phrase.start(), phrase.end() + len(text))
        trails_off = not finished and reply[answer.end :].strip(" \n.*")
        overruled = after is not None and not _CORRECTION.search(reply, after, phrase.end())
        if answer.text and not (trails_off or overruled or _holds_box(answer) or re.match(r"not\b", text)):
            found.append(answer)
    # A remark such as "the answer is correct" must not hide a value.
    with_value = [answer for answer in found if re.search(r"\d|\\\w", answer.text)]
    return with_value if with_value or after is not None else found[-1:]


def _standing(marks: list[Answer], reply: str) -> list[Answer]:
    """The last mark, with those before it that it neither corrects nor follows from."""
    standing = [marks[-1]]
    for earlier in reversed(marks[:-1]):
        gap = reply[earlier.end : standing[0].start]
        moves_on = _SENTENCE_END.search(gap) and re.search(r"[^\W\d_]{2}", undress(gap))
        offers_another = (len(gap) < 80 and _ALTERNATIVE.search(gap)) or (len(gap) < 25 and _PHRASE.search(gap))
        if _CORRECTION.search(reply, earlier.end, standing[0].end) or (moves_on and not offers_another):
            break
        standing.insert(0, earlier)
    return standing


def _looks_finished(reply: str) -> bool:
    ending = _FINISHED.search(re.sub(r"</?\w+>|<\|\w+\|>", "", reply[-100:]))
    return ending is not None and (ending["unit"] or "").lower() not in _DANGLING


def stated_values(answer: Answer) -> list[str]:
    """The values in an answer that may be wrapped in words or units. More than one is a hedge or a list."""
    text = _REMARK.sub("", _ASIDE.sub("", answer.text)) if answer.kind == "phrase" else answer.text
    found = expressions(text)
    if answer.kind != "box" and len(found) > 1 and not _EITHER.search(undress(answer.text)):
        stressed = [value for bold in re.findall(r"\*\*([^*]+)\*\*", answer.text) for value in expressions(bold)]
        worked = [value for value in found if "=" in value]
        found = stressed[:1] or worked[-1:] or expressions(_GIVEN.sub(" the ", text))[:1] or found[:1]
    values = [result_of(value) for value in found]
    # An exclamation mark after a number in prose is no factorial.
    return [v.rstrip("!") if answer.kind != "box" and parse_number(v.rstrip("!")) else v for v in values]
