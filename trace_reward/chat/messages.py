"""Read messages of any shape as TRL's: dictionaries or objects, chats or the items of the Responses API."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any

Message = Mapping[str, Any]
Completion = str | Message | Sequence[Any] | None

_SHAREGPT_FIELDS = {"from": "role", "value": "content"}
_ROLES = {
    **{"human": "user", "model": "assistant", "ai": "assistant", "gpt": "assistant"},
    **{"observation": "tool", "tool_response": "tool", "function_call": "tool_call"},
}
_REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")
_CALL_FIELDS = ("tool_calls", "function", "arguments", "input")
_OBJECT_FIELDS = (*_REASONING_FIELDS, "role", "type", "content", "text", "summary", "output", *_CALL_FIELDS)
_CALL_BLOCKS = ("tool_use", "tool_call")
_RESULT_BLOCKS = ("tool_result", "tool_response")


def as_messages(completion: Completion) -> list[Message]:
    """Return a string, one message or many as a list of messages, each with a `role` in TRL's spelling.

    >>> as_messages([{"from": "human", "value": "Why?"}])
    [{'role': 'user', 'content': 'Why?'}]
    """
    if completion is None or isinstance(completion, str):
        return [{"role": "assistant", "content": completion}]
    given = as_dict(completion)
    messages: list[Message] = []
    calls: list[Any] = []
    for item in map(as_dict, given if isinstance(given, Iterable) and not isinstance(given, Mapping) else [given]):
        if not isinstance(item, Mapping):
            raise TypeError(f"Expected text, or a list of messages with `role` and `content`, got {completion!s:.80}.")
        message = _in_trls_spelling(item)
        if message["role"] != "tool_call":
            messages.append(message)
            calls = []
            continue
        if not calls:  # A run of calls belongs to the assistant's turn before it, if there is one.
            turn = messages.pop() if messages and messages[-1]["role"] == "assistant" else {"role": "assistant"}
            calls = tool_calls({"tool_calls": turn.get("tool_calls")})
            messages.append({**turn, "tool_calls": calls})
        calls.append(message.get("content", message))
    return messages


def as_dict(value: Any) -> Any:
    """Return the fields of a message, a block or a tool call that is an object. Any other value stays as it is."""
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if isinstance(value, str | list | Mapping | None):
        return value
    return {key: getattr(value, key) for key in _OBJECT_FIELDS if hasattr(value, key)} or value


def as_dicts(completion: Completion) -> Completion:
    """Return a completion as it is, but with a dictionary for each message that is an object."""
    return list(map(as_dict, completion)) if isinstance(completion, list) else as_dict(completion)


def _in_trls_spelling(message: Message) -> Message:
    fields = {_SHAREGPT_FIELDS.get(key, key): value for key, value in message.items() if value is not None}
    kind = "" if "role" in fields else str(fields.get("type"))  # Most items of the Responses API have only a type.
    if kind == "reasoning":
        thought = "\n\n".join(map(_block_text, _blocks(fields.get("content") or fields.get("summary"))))
        return {"role": "assistant", "reasoning_content": thought or _block_text(fields) or None}
    if kind.endswith("_call_output"):
        return {"role": "tool", "content": fields.get("output")}
    if kind.endswith("_call"):
        return fields | {"role": "tool_call"}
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
    for block in _blocks(content):
        if block.get("type") in _REASONING_FIELDS:
            fields.append(_block_text(block))
        elif block.get("type") not in (*_CALL_BLOCKS, *_RESULT_BLOCKS):
            texts.append(_block_text(block))
    return "".join(texts), fields


def tool_calls(message: Message) -> list[Any]:
    """Return the calls that a message makes. Each, or all of them together, may be JSON text."""
    calls = _decoded(message.get("tool_calls")) or []
    blocks = [block for block in _blocks(message.get("content")) if block.get("type") in _CALL_BLOCKS]
    return [*(calls if isinstance(calls, list | tuple) else [calls]), *blocks]


def tool_steps(messages: Sequence[Message]) -> list[tuple[str, str]]:
    """Return the arguments and the result of each call that a tool answered. A result in the model's text is none."""
    steps: list[tuple[str, str]] = []
    for index, message in enumerate(messages):
        calls = tool_calls(message)
        turns = takewhile(bool, map(_tool_results, messages[index + 1 : index + 1 + len(calls)]))
        steps += zip(map(_arguments, calls), (result for results in turns for result in results), strict=False)
    return steps


def _tool_results(message: Message) -> list[str]:
    if message["role"] == "tool":
        return [message_content(message)[0]]
    blocks = _blocks(message.get("content")) if message["role"] == "user" else []
    return [_block_text(block.get("content")) for block in blocks if block.get("type") in _RESULT_BLOCKS]


def _arguments(call: Any) -> str:
    """Return the values that a call passes, such as "48, 2". OpenAI's format holds them as JSON text."""
    call = as_dict(_decoded(call))
    function = as_dict(call.get("function") or call) if isinstance(call, Mapping) else None
    arguments = _decoded(function.get("arguments") or function.get("input")) if isinstance(function, Mapping) else None
    with suppress(ValueError, RecursionError):  # The model chose them, so they may be too large to write.
        return ", ".join(map(str, arguments.values())) if isinstance(arguments, Mapping) else ""
    return ""


def _decoded(value: Any) -> Any:
    """Return what a JSON text holds. Any other value stays as it is, and so does a text that the model got wrong."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _blocks(content: Any) -> list[Message]:
    """Return a message's content as blocks."""
    if isinstance(content, str) or not isinstance(content, Iterable):
        return [{"text": content}]
    blocks = map(as_dict, content)
    return [block if isinstance(block, Mapping) else {"text": block} for block in blocks]


def _block_text(block: object) -> str:
    """Return the text of a block. Mistral's thinking blocks hold a list of further blocks."""
    if isinstance(block, Mapping):
        return next(filter(None, (_block_text(block.get(key)) for key in (*_REASONING_FIELDS, "text"))), "")
    if isinstance(block, list | tuple):
        return "".join(map(_block_text, block))
    return block if isinstance(block, str) else ""


def character_count(completion: Completion) -> int:
    """Count the characters of a completion's messages, without splitting them."""
    contents = map(message_content, as_messages(completion))
    return sum(len(text) + sum(map(len, thoughts)) for text, thoughts in contents)
