"""The one parser: a completion of any shape in, its reasoning and its answer out."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

Message = Mapping[str, Any]
Completion = str | Message | Sequence[Message] | None

REASONING_TAGS = ("think", "thinking", "reasoning")
_REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")


@dataclass(frozen=True)
class SplitCompletion:
    """`answer` is the reply outside the thought. A completion with no thought is both reasoning and answer."""

    reasoning: str
    answer: str
    has_thought: bool


def tag_names(tags: str | Iterable[str]) -> tuple[str, ...]:
    """Accepts `think` as well as `<think>`."""
    names = tuple(tag.strip("</>") for tag in ([tags] if isinstance(tags, str) else tags))
    if not names or not all(names):
        raise ValueError(f"reasoning_tags must name at least one tag, such as ['think'], got {tags!r}.")
    return names


@cache
def _tag_pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(f"<(/?)({'|'.join(map(re.escape, names))})>", re.IGNORECASE)


def split_completion(completion: Completion, *, reasoning_tags: Iterable[str] = REASONING_TAGS) -> SplitCompletion:
    """Separate a string, a message or a list of messages into reasoning and answer.

    Reasoning is what the assistant put between tags, before a closing tag whose opening the template pre-filled,
    after a tag that it never closed, or in a reasoning field or block. Several thoughts are joined by a blank line.

    >>> split_completion("<think>4 * 6 = 24.</think>24").reasoning
    '4 * 6 = 24.'
    """
    pattern = _tag_pattern(tag_names(reasoning_tags))
    thoughts: list[str] = []
    replies: list[str] = []
    for message in _messages(completion):
        if message.get("role", "assistant") != "assistant":
            continue
        text, fields = _content(message)
        tagged, reply = _split_text(text, pattern, prefilled=not fields)
        thoughts += fields + tagged
        replies.append(reply)
    reasoning = "\n\n".join(filter(None, (part.strip() for part in thoughts or replies)))
    return SplitCompletion(reasoning, replies[-1].strip() if replies else "", has_thought=bool(thoughts))


def question_text(prompt: Completion) -> str:
    """A plain prompt, or a chat's last user turn."""
    if isinstance(prompt, str):
        return prompt
    return next((_content(turn)[0] for turn in reversed(_messages(prompt)) if turn.get("role") == "user"), "")


def opens_thought(prompt: Completion, reasoning_tags: Iterable[str]) -> bool:
    """Whether the prompt ends on an opening tag, so that the completion starts inside a thought."""
    turns = _messages(prompt)
    if not turns or turns[-1].get("role", "assistant") != "assistant":
        return False
    ending = _content(turns[-1])[0].rstrip()
    return ending.endswith(tuple(f"<{name}>" for name in tag_names(reasoning_tags)))


def _messages(completion: Completion) -> list[Message]:
    if completion is None or isinstance(completion, str):
        return [{"content": completion}]
    if isinstance(completion, Mapping):
        return [completion]
    if isinstance(completion, Iterable):
        messages = list(completion)
        if all(isinstance(message, Mapping) for message in messages):
            return messages
    raise TypeError(f"Expected a string or a list of message dictionaries, got {str(completion)[:80]}.")


def _content(message: Message) -> tuple[str, list[str]]:
    """A message's text, and the thoughts that it holds apart from the text."""
    fields = [message[key] for key in _REASONING_FIELDS if isinstance(message.get(key), str) and message[key]][:1]
    content = message.get("content")
    if content is None or isinstance(content, str) or not isinstance(content, Iterable):
        text = "" if content is None else str(content)
        # An empty field beside text without tags is an empty thought that a response template moved there.
        if not fields and any(message.get(key) == "" for key in _REASONING_FIELDS) and "<" not in text:
            fields = [""]
        return text, fields
    texts = []
    for block in content:
        if not isinstance(block, Mapping):
            texts.append(str(block))
        elif (kind := block.get("type")) in _REASONING_FIELDS:
            fields.append(str(block.get(kind) or block.get("text") or ""))
        else:
            texts.append(str(block.get("text") or ""))
    return "".join(texts), fields


def _split_text(text: str, pattern: re.Pattern[str], *, prefilled: bool) -> tuple[list[str], str]:
    """The thoughts in a text, and the reply after the last closed one."""
    thoughts: list[str] = []
    reply: list[str] = []
    open_name, position = None, 0
    for tag in pattern.finditer(text):
        closing, name = tag[1], tag[2].lower()
        if open_name is not None and not (closing and name == open_name):
            continue
        piece, position = text[position : tag.start()], tag.end()
        if closing and (open_name or (prefilled and not thoughts)):
            thoughts.append(piece)
            reply = []
        elif thoughts or not prefilled:
            reply.append(piece)
        open_name = None if closing else name
    (reply if open_name is None else thoughts).append(text[position:])
    return [pattern.sub("", thought) for thought in thoughts], "\n".join(reply)
