"""The one parser: a completion of any shape in, its reasoning and its answer out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .delimiters import REASONING_TAGS, tag_names
from .messages import Completion, Message, as_messages, message_content, tool_calls, tool_steps
from .thoughts import ends_in_opening, split_text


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

    A message is a dictionary or an object, from a chat or among the items of the Responses API.

    Reasoning is what the assistant put between tags, before a closing tag whose opening the template pre-filled,
    after a tag that it never closed, under a header such as gpt-oss's `analysis`, or in a reasoning field or block.
    Several thoughts are joined by a blank line. Tool use and whatever follows an end token belong to neither part.
    The answer is the last turn, and is empty if the completion ends on a tool call.

    `reasoning_tags` holds names ("think"), opening markers ("[THINK]") or pairs of an opening and a closing marker.

    >>> split_completion("<think>4 * 6 = 24.</think>24").reasoning
    '4 * 6 = 24.'
    """
    tags = tag_names(reasoning_tags)
    messages = as_messages(completion)
    thoughts: list[str] = []
    replies: list[str] = []
    for message in filter(_is_from_model, messages):
        text, fields = message_content(message)
        tagged, turns = split_text(text, tags, prefilled=not fields)
        thoughts += fields + tagged
        replies += [*turns, ""] if tool_calls(message) else turns
    *earlier, answer = replies or [""]
    reasoning = paragraphs(thoughts or replies)
    return SplitCompletion(reasoning, answer.strip(), bool(thoughts), earlier, tool_steps(messages))


def paragraphs(texts: Iterable[str]) -> str:
    """Join texts by blank lines."""
    return "\n\n".join(filter(None, map(str.strip, texts)))


def opens_thought(prompt: Completion, reasoning_tags: Iterable[Any]) -> bool:
    """Whether the prompt ends on an opening tag, so that the completion starts inside a thought."""
    last = filter(_is_from_model, as_messages(prompt)[-1:])
    return any(ends_in_opening(message_content(turn)[0], tag_names(reasoning_tags)) for turn in last)


def _is_from_model(message: Message) -> bool:
    return message["role"] == "assistant"
