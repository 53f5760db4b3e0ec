"""Remove the parts of a reply that say nothing about its answer: courtesies, and restated or invented problems."""

import re
from itertools import islice, pairwise

from .markers import MAX_MARKERS, find_markup, find_phrases

_NEAR_THE_END = 600  # Characters.
_MIN_QUESTION_CHARACTERS = 20  # A shorter question, such as "2 + 2", may also stand in the working.
_RESTATED_SHARE = 0.8

_GREETING = re.compile(
    r"\s*+(?:\**(?:sure|okay|ok|alright|certainly|of course|hello|hi|hey|(?:good|great) question)(?: there| thing)?"
    r"[,.!]\**\s++)*+",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"let me know|tell me|correct me|hope (?:this|that|it|you|i|my|the)\b|feel free|(?:happy|glad) to|please\b|just ask"
    r"|thank(?:s| you)(?= (?:for|so|very|again|and)\b|(?![- ]?\w))|(?:not|n't) hesitate|good luck|apolog"
    r"|have a (?:good|great|nice)|would you like|do you (?:want|need)|sorry (?:if|for)"
    r"|you(?: have any| spot| notice|'d like| would like| need (?:any|more|further))"
    r"|i(?: have|'ve)? (?:double-|re)?checked|(?:(?<=[.!]\s)|(?<=[.!]\n\n))(?:cheers|(?:\w+ )?regards)(?=\W*\Z)"
)
# A courtesy reaches back to the start of its clause, or of a sentence that starts with a condition.
_CLAUSE_BEFORE = re.compile(r"(?:\b(?:If|Should|In case) [^.!?\n]*+|(?:[^.!?\n,\d{}<>]++|(?<=step )\d++)*+)\Z")
# It opens that clause, or is said between writer and reader: "Ann is happy to get 12" is none.
_ADDRESSES_READER = re.compile(r"\A\W*+\w*+\W*+\Z|\b(?:I|my|me|you|your|if|should|in case)\b", re.IGNORECASE)
_STATES_VALUE = re.compile(r"(?:\b(?:is|be)|[=:])[ *]++[-$\\(]*+(?:\d|[A-HJ]\b)")  # "I checked, and it is 42."
_SENTENCE_AFTER = re.compile(r"(?:[^.!?\n<]|\.(?=\d))*+[.!?]*+\**")
_HEADING = re.compile(
    r"(?:Question|Q|Problem|Exercise|Instruction|问题|题目)(?: #?\d++)?(?:\**+[:：\]]|(?<=\d)[.\n])"
    r"|(?:Human|User|USER):|\nuser\n"
)
_BEFORE_A_HEADING = re.compile(r"(?:\n[#*\[ ]{0,6}(?:New |Next )?|[.$]|\. (?=Q)|(?=\n)).\Z", re.DOTALL)
_CONCLUSION = re.compile(
    r"= ?\\?\$?-?\d|\A(?![-*] )[^:]*\d[^:]*\.\**\Z|\A[(*$]*(?:\w++|(?:[A-J]|[Yy]es|[Nn]o|-?\d\S*?)[.)*]+)\Z"
)


def trim(reply: str, question: str) -> str:
    """Return the part of a reply in which its answer stands.

    >>> trim("Sure! It is 42. Let me know if you need 2 more!\\n\\nQ: And 3 * 3?\\nA: 9", "What is 6 * 7?")
    'It is 42.'
    """
    reply, question = reply.replace("\r\n", "\n"), question.replace("\r\n", "\n").strip()
    reply = _without_invented_problem(reply[len(_GREETING.match(reply)[0]) :], question)  # type: ignore[index]
    if len(question) >= _MIN_QUESTION_CHARACTERS:
        reply = reply.replace(question, "", 1)
    return _without_courtesies(reply)


def _without_invented_problem(reply: str, question: str) -> str:
    """Cut a reply where, having answered, it goes on to a problem or a user's turn of its own making."""
    for heading in islice(_HEADING.finditer(reply), MAX_MARKERS):
        start = _BEFORE_A_HEADING.search(reply, max(heading.start() - 16, 0), heading.start() + 1)
        if start is None or _restates(reply[heading.end() : heading.end() + 300], question):
            continue
        before = reply[: start.start() + 1]
        last_line = _without_courtesies(before.rstrip()[-_NEAR_THE_END:]).rpartition("\n")[2]
        if _CONCLUSION.search(last_line) or find_markup(before)[0] or find_phrases(before):
            return before
    return reply


def _restates(text: str, question: str) -> bool:
    """Whether the first line of a text has the question's pairs of words, and no number of its own."""
    words = re.findall(r"\w++", text.lstrip("*\n ").partition("\n")[0].lower())[:-1]  # The last may be cut short.
    known = re.findall(r"\w++", question.lower())
    shared = set(pairwise(words)) & set(pairwise(known))
    has_own_number = any(map(str.isdigit, set(words) - set(known)))
    return len(shared) > _RESTATED_SHARE * len(set(pairwise(words))) and not has_own_number


def _without_courtesies(reply: str) -> str:
    """Remove what the end of a reply says to the reader, such as "Let me know if I made a mistake!"."""
    head, tail = reply[:-_NEAR_THE_END], reply[-_NEAR_THE_END:]
    for courtesy in reversed(list(_COURTESY.finditer(tail.replace("İ", "I").lower()))):
        before, after = _CLAUSE_BEFORE.search(tail, 0, courtesy.start()), _SENTENCE_AFTER.match(tail, courtesy.start())
        assert before and after  # Both match the empty text.
        gives_answer = _STATES_VALUE.search(remark := before[0] + after[0]) or find_markup(remark)[0]
        if _ADDRESSES_READER.search(before[0]) and not gives_answer:
            tail = tail[: before.start()].rstrip(" ,") + tail[after.end() :]
    return (head + tail).rstrip() if len(head + tail) < len(reply) else reply
