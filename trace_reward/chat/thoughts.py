"""Split one decoded text into its thoughts and its reply, without tool use and special tokens."""

import re
from functools import cache
from itertools import zip_longest

from .delimiters import (
    END_TOKENS,
    OUTPUTS_AFTER_A_CALL,
    PADDING_TOKENS,
    TOOL_CALLS,
    TOOL_OUTPUTS,
    Tag,
    any_of,
    as_pair,
)


def _blocks(tags: tuple[Tag, ...]) -> str:
    """Return a pattern for closed blocks. A search stops at the next opening marker, which keeps it linear."""
    pairs = ([re.escape(marker) for marker in as_pair(tag)] for tag in tags)
    return "|".join(f"{opening}(?:(?!{opening}).)*?{closing}" for opening, closing in pairs)


_TOOL_GAP = "<tool_response/>"  # Stands in for tool output, which ends one turn of the model's and starts the next.
_CALL_GAP = "<tool_call/>"
_END = any_of(END_TOKENS)
_TOOL_CALL = re.compile(_blocks(TOOL_CALLS), re.DOTALL)
_TOOL_OUTPUT = re.compile(_blocks(TOOL_OUTPUTS), re.DOTALL)
_CALL_END = any_of(["</python>", "</code>", *(as_pair(tag)[1] for tag in TOOL_CALLS)])
_OUTPUT_AFTER_A_CALL = re.compile(rf"({_CALL_END})\s*+(?:{_blocks(OUTPUTS_AFTER_A_CALL)})", re.DOTALL)
_UNCLOSED_TOOL_USE = re.compile(any_of(as_pair(tag)[0] for tag in (*TOOL_CALLS, *TOOL_OUTPUTS)))
# What a chat template puts around tool output, with its special tokens or without.
_BEFORE_TOOL_OUTPUT = re.compile(rf"(?:{_END}\s?)?(?:(?:<\|im_start\|>|^)(?:user|tool)\n)?{_TOOL_GAP}", re.MULTILINE)
_AFTER_TOOL_OUTPUT = re.compile(rf"{_TOOL_GAP}{_END}?(?:\s?(?:<\|im_start\|>)?assistant\n)?")
_END_TOKEN = re.compile(_END)
_VENDOR_TAG = re.compile(r"<\|(?P<side>open|close)\|>(?P<name>\w{1,30})<\|sep\|>|</?[\w.|-]{0,30}[:|_][\w.:|-]{1,40}>")
_OPENS = ("begin", "start")
_CLOSES = ("end", "stop")
_PADDING = re.compile(any_of(PADDING_TOKENS))

# gpt-oss, Muse and Inkling write a turn as several messages, and each one's header says what it holds.
_HEADER = re.compile(
    r"(?:<\|start\|>[^<]{0,80}|\A(?:assistant)? ?to=[^<]{0,80}|<\|channel\|>[^<]{0,100})"
    r"(?:<\|(?:channel|constrain)\|>[^<]{0,100}){0,2}<\|message\|>"
    r"|(?:<\|message_\w+\|>[^<]{0,80})?<\|content_(?!model_end)\w+\|>"
)
# Where special tokens are stripped, only the words of a header are left.
_FIRST_HEADER = r"\A\s?(?=analysis(?:[^\s:,.;]| to=|.*?assistantfinal)|commentary to=|final[A-Z\d\\*$])"
_STRIPPED_HEADER = re.compile(
    rf"(?:{_FIRST_HEADER}|(?: to=)?assistant)(?:analysis|commentary|final)(?: to=)?"
    r"|\A ?to=(?:self|user)|assistant to=(?:self|user)",
    re.DOTALL,
)
_THOUGHT_HEADER = re.compile(r"\A(?!.*to=).*(?:analysis|thinking)|to=self", re.DOTALL)
_REPLY_HEADER = re.compile(r"\A(?!.*(?:to=|tool)).*(?:final|content_text)|to=user", re.DOTALL)
_LONGEST_OPENING = 100


def split_text(text: str, tags: tuple[Tag, ...], *, prefilled: bool) -> tuple[list[str], list[str]]:
    """Return a text's thoughts, and the turns of its reply. Tool output ends a turn.

    A reply that ends on a tool call has not answered yet, so its last turn is empty. `prefilled` says that the prompt
    may have opened a thought, so that a lone closing marker ends one.
    """
    message_thoughts, text = _split_messages(_without_vendors(text, tags))
    text = _END_TOKEN.split(_PADDING.sub("", _without_tool_use(text)), maxsplit=1)[0]
    thoughts, reply = _split_tags(text, tags, prefilled=prefilled and not message_thoughts)
    reply, *unclosed = _UNCLOSED_TOOL_USE.split(reply, maxsplit=1)
    breaks_off_in_a_call = "".join(unclosed).lstrip().startswith("{")
    ends_on_a_call = breaks_off_in_a_call or reply.replace(_TOOL_GAP, "").rstrip().endswith(_CALL_GAP)
    turns = [turn for turn in reply.replace(_CALL_GAP, "").split(_TOOL_GAP) if turn.strip()]
    thoughts = [thought.replace(_TOOL_GAP, "\n").replace(_CALL_GAP, "") for thought in thoughts]
    return message_thoughts + thoughts, [*turns, ""] if ends_on_a_call or not turns else turns


def ends_in_opening(text: str, tags: tuple[Tag, ...]) -> bool:
    """Whether a text ends on a marker or a header that opens a thought."""
    ending = _without_vendors(text.rstrip()[-_LONGEST_OPENING:], tags)
    headers = [header[0] for header in _HEADER.finditer(ending) if _THOUGHT_HEADER.search(header[0])]
    openings = [*headers, *(as_pair(tag)[0] for tag in tags)]
    return ending.lower().endswith(tuple(opening.rstrip().lower() for opening in openings))


def _without_vendors(text: str, tags: tuple[Tag, ...]) -> str:
    """Read a vendor's spelling of a tag, such as `<seed:think>`, `<ifm|think>` or `<|think:start|>`, as `<think>`."""
    return _VENDOR_TAG.sub(lambda tag: _plain_tag(tag, tags), text)


def _plain_tag(tag: re.Match[str], tags: tuple[Tag, ...]) -> str:
    if tag["side"]:  # Kimi writes every tag so, and wraps a whole turn in `message`.
        slash = "/" if tag["side"] == "close" else ""
        return "" if tag["name"] == "message" else f"<{slash}{tag['name']}>"
    if any(tag[0] in pair for pair in tags if not isinstance(pair, str)) or _HEADER.match(tag[0]):
        return tag[0]
    parts = tag[0].strip("</|>").lower().split(":")
    words = re.findall("[a-z]+", tag[0].lower())
    slash = "/" if "/" in tag[0] or any(word in _CLOSES for word in words) else ""
    names = [part for part in parts if len(parts) > 1 and part in (*TOOL_CALLS, *TOOL_OUTPUTS)]
    if len(words) > 1 and "no" not in words:  # `<|think|>` and `<no_think>` are switches.
        # A thought's name ends its part: `<thinking_mode>` is something else.
        ends = [re.sub(rf"_(?:{'|'.join(_OPENS + _CLOSES)})\Z", "", part) for part in parts]
        names += [name for end in ends for name in (end, re.split("[_|]", end)[-1]) if name in tags]
    return f"<{slash}{names[0]}>" if names else tag[0]


def _without_tool_use(text: str) -> str:
    text = _TOOL_OUTPUT.sub(_TOOL_GAP, _OUTPUT_AFTER_A_CALL.sub(rf"\1{_TOOL_GAP}", text))
    if _TOOL_GAP in text:
        text = _AFTER_TOOL_OUTPUT.sub(_TOOL_GAP, _BEFORE_TOOL_OUTPUT.sub(_TOOL_GAP, text))
    return _TOOL_CALL.sub(_CALL_GAP, text)


def _split_messages(text: str) -> tuple[list[str], str]:
    """Return the thoughts and the reply of a text with headers; for any other text, no thoughts and the text."""
    pattern = _HEADER if "<|message|>" in text or "<|content_" in text else _STRIPPED_HEADER
    may_have_header = pattern is _HEADER or "assistant" in text or pattern.match(text)  # Quicker than a search.
    if not may_have_header or not (headers := list(pattern.finditer(text))):
        return [], text
    prefilled = _END_TOKEN.split(text[: headers[0].start()], maxsplit=1)[0]
    thoughts = [prefilled] if prefilled.strip() else []
    for header, following in zip_longest(headers, headers[1:]):
        body = _END_TOKEN.split(text[header.end() : following and following.start()], maxsplit=1)[0]
        if _REPLY_HEADER.search(header[0]):
            return thoughts, body
        if _THOUGHT_HEADER.search(header[0]):
            thoughts.append(body)
    return thoughts or [""], ""


@cache
def _markers(tags: tuple[Tag, ...]) -> tuple[re.Pattern[str], dict[str, str]]:
    """Return a pattern for all markers, and each opening marker's closing one, in lower case."""
    pairs = [as_pair(tag) for tag in tags]
    pattern = re.compile(any_of(marker for pair in pairs for marker in pair), re.IGNORECASE | re.ASCII)
    return pattern, {opening.lower(): closing.lower() for opening, closing in pairs}


def _split_tags(text: str, tags: tuple[Tag, ...], *, prefilled: bool) -> tuple[list[str], str]:
    """Return the thoughts between markers, and the reply after the last closed one."""
    pattern, closing_of = _markers(tags)
    markers = list(pattern.finditer(text))
    thoughts: list[str] = []
    reply: list[str] = []
    awaited = None
    depth = 0
    position = 0
    for match, following in zip_longest(markers, markers[1:]):
        marker = match[0].lower()
        if awaited is not None:
            if marker != awaited:
                depth += closing_of.get(marker) == awaited
                continue
            # An inner thought's end. With no second end, the model only repeated a pre-filled opening marker.
            if depth and following and following[0].lower() == awaited:
                depth -= 1
                continue
        piece = text[position : match.start()]
        position = match.end()
        opens = awaited is None and marker in closing_of
        if awaited is not None or (not opens and prefilled and not thoughts):
            thoughts.append(piece)
            reply = []
        elif thoughts or not prefilled:
            reply.append(piece)
        awaited = closing_of[marker] if opens else None
        depth = 0
    (reply if awaited is None else thoughts).append(text[position:])
    return [pattern.sub("", thought) for thought in thoughts], "\n".join(reply)
