"""The one parser: a completion of any shape in, its reasoning and its answer out."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from .delimiters import REASONING_TAGS, tag_names
from .thoughts import ends_in_opening, split_text

Message = Mapping[str, Any]
Completion = str | Message | Sequence[Message] | None

_SHAREGPT_FIELDS = {"from": "role", "value": "content"}
_ROLES = {"human": "user", "model": "assistant", "ai": "assistant", "gpt": "assistant", "observation": "tool"}
_REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")
_TOOL_BLOCKS = ("tool_use", "tool_call", "tool_result", "tool_response")


@dataclass(frozen=True)
class SplitCompletion:
    """`answer` is the reply outside the thought. A completion with no thought is both reasoning and answer."""

    reasoning: str
    answer: str
    has_thought: bool
    earlier_turns: Sequence[str] = field(default=(), repr=False, compare=False)  # The replies before `answer`.
    tool_steps: Sequence[tuple[str, str]] = field(default=(), repr=False, compare=False)


def split_completion(completion: Completion, *, reasoning_tags: Iterable[Any] = REASONING_TAGS) -> SplitCompletion:
    """Separate a string, a message or a list of messages into reasoning and answer.

    Reasoning is what the assistant put between tags, before a closing tag whose opening the template pre-filled,
    after a tag that it never closed, under a header such as gpt-oss's `analysis`, or in a reasoning field or block.
    Several thoughts are joined by a blank line. Tool use and whatever follows an end token belong to neither part.
    The answer is the last turn, and is empty if the completion ends on a tool call.

    `reasoning_tags` holds names ("think"), opening markers ("[THINK]") or pairs of an opening and a closing marker.

    >>> split_completion("<think>4 * 6 = 24.</think>24").reasoning
    '4 * 6 = 24.'
    """
    tags, messages = tag_names(reasoning_tags), as_messages(completion)
    thoughts: list[str] = []
    replies: list[str] = []
    for message in filter(_is_from_model, messages):
        text, fields = message_content(message)
        tagged, turns = split_text(text, tags, prefilled=not fields)
        thoughts += fields + tagged
        replies += [*turns, ""] if message.get("tool_calls") else turns
    *earlier, answer = replies or [""]
    return SplitCompletion(paragraphs(thoughts or replies), answer.strip(), bool(thoughts), earlier, _steps(messages))


def paragraphs(texts: Iterable[str]) -> str:
    """Join texts by blank lines."""
    return "\n\n".join(filter(None, map(str.strip, texts)))


def _steps(messages: Sequence[Message]) -> list[tuple[str, str]]:
    """Return the arguments and the result of each call that a tool answered. A result in the model's text is none."""
    steps = []
    for index, message in enumerate(messages):
        if isinstance(calls := message.get("tool_calls"), list | tuple):
            results = takewhile(lambda turn: turn["role"] == "tool", messages[index + 1 : index + 1 + len(calls)])
            steps += [(_arguments(call), message_content(turn)[0]) for call, turn in zip(calls, results, strict=False)]
    return steps


def _arguments(call: Any) -> str:
    """Return the values that a call passes, such as "48, 2". OpenAI's format holds them as JSON text."""
    function = call.get("function", call) if isinstance(call, Mapping) else None
    arguments = function.get("arguments") if isinstance(function, Mapping) else None
    with suppress(ValueError, RecursionError):  # The model chose them, so they may be malformed or too large to write.
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
        return ", ".join(map(str, arguments.values())) if isinstance(arguments, Mapping) else ""
    return ""


def opens_thought(prompt: Completion, reasoning_tags: Iterable[Any]) -> bool:
    """Whether the prompt ends on an opening tag, so that the completion starts inside a thought."""
    last = filter(_is_from_model, as_messages(prompt)[-1:])
    return any(ends_in_opening(message_content(turn)[0], tag_names(reasoning_tags)) for turn in last)


def _is_from_model(message: Message) -> bool:
    return message["role"] == "assistant"


def as_messages(completion: Completion) -> list[Message]:
    """Return a string, one message or many as a list of messages, each with a `role` in TRL's spelling.

    >>> as_messages([{"from": "human", "value": "Why?"}])
    [{'role': 'user', 'content': 'Why?'}]
    """
    if completion is None or isinstance(completion, str):
        return [{"role": "assistant", "content": completion}]
    messages = (
        list(completion) if isinstance(completion, Iterable) and not isinstance(completion, Mapping) else [completion]
    )
    if not all(isinstance(message, Mapping) for message in messages):
        raise TypeError(f"Expected a string, or a list of messages with `role` and `content`, got {completion!s:.80}.")
    return list(map(_in_trls_spelling, messages))


def _in_trls_spelling(message: Any) -> Message:
    fields = {_SHAREGPT_FIELDS.get(key, key): value for key, value in message.items() if value is not None}
    role = str(fields.get("role", "assistant")).strip().lower()
    return fields | {"role": _ROLES.get(role, role)}


def message_content(message: Message) -> tuple[str, list[str]]:
    """Return a message's text, and the thoughts that it holds apart from the text."""
    fields = [text for key in _REASONING_FIELDS if (text := _block_text(message.get(key)))][:1]
    content = message.get("content")
    if content is None or isinstance(content, str) or not isinstance(content, Iterable):
        text = "" if content is None else str(content)
        # An empty field beside text without tags is an empty thought that a response template moved there.
        if not fields and any(message.get(key) == "" for key in _REASONING_FIELDS) and "<" not in text:
            fields = [""]
        return text, fields
    texts = []
    for block in content:
        kind = block.get("type") if isinstance(block, Mapping) else None
        if kind in _REASONING_FIELDS:
            fields.append(_block_text(block))
        elif kind not in _TOOL_BLOCKS:
            texts.append(_block_text(block))
    return "".join(texts), fields


def _block_text(block: object) -> str:
    """Return the text of a block. Mistral's thinking blocks hold a list of further blocks."""
    if isinstance(block, Mapping):
        return next(filter(None, (_block_text(block.get(key)) for key in (*_REASONING_FIELDS, "text"))), "")
    if isinstance(block, list | tuple):
        return "".join(map(_block_text, block))
    return block if isinstance(block, str) else ""
