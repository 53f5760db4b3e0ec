"""Ask a policy's own files how its replies start, split and end: its tokenizer, templates and generation config."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from typing import Any

from ..locks import cached_property
from .completions import SplitCompletion, paragraphs, split_completion
from .delimiters import END_TOKENS
from .messages import Completion, as_messages, message_content
from .truncation import token_count

_EMPTY_THOUGHT_TOKENS = 32


@dataclass(eq=False)
class ChatFormat:
    """A policy's way of writing a reply. Each part is read once, when it is first asked for.

    Args:
        tokenizer: The policy's.
        template_options: The keywords with which the trainer applies the chat template.
        stop_ids: The tokens at which the trainer stops generating, if it says.
        stop_strings: The texts at which it stops too.
    """

    tokenizer: Any
    template_options: Mapping[str, Any] | None = None
    stop_ids: Collection[int] | None = None
    stop_strings: Sequence[str] = ()

    @cached_property
    def generation_prompt(self) -> str:
        """A prompt up to where the model takes over, which may be inside a thought."""
        return _render(self.tokenizer, ["user"], **{**(self.template_options or {}), "add_generation_prompt": True})

    @cached_property
    def end_ids(self) -> set[int]:
        """The tokens that may stand last in a reply that ended by itself, padding included."""
        tokenizer = self.tokenizer
        if self.stop_ids:
            return {*self.stop_ids, tokenizer.pad_token_id}
        known = [index for index, token in _added_tokens(tokenizer) if token.content in END_TOKENS]
        return {*end_token_ids(tokenizer), *self._sure_stops, *known, tokenizer.pad_token_id}

    def is_cut_off(self, completion: Completion, ids: Sequence[int]) -> bool:
        """Whether the policy's last turn ended on neither an end token nor a stop string."""
        ids = self._own_turns(completion, ids)[-1]
        if len(ids) == 0 or int(ids[-1]) in self.end_ids:
            return False
        last = self.tokenizer.decode(ids[-1:]) if self.stop_strings else ""  # It may run on past the stop string.
        return not any(
            stop in self.tokenizer.decode(ids[-len(stop.encode()) - 1 :])[-len(stop) - len(last) :]
            for stop in self.stop_strings
        )

    def split(self, completion: Completion, ids: Sequence[int], prompt: str, tags: Iterable[Any]) -> SplitCompletion:
        """Split a completion, leaving out an environment's turns where the `ids` show them. They may be empty."""
        if (turns := self._own_turns(completion, ids))[0] is ids:
            return self._split_turn(completion, ids, prompt, tags)
        texts = self.tokenizer.batch_decode(turns, skip_special_tokens=True)
        parts = [self._split_turn(text, turn, prompt, tags) for text, turn in zip(texts, turns, strict=True)]
        thoughts = [part.reasoning for part in parts if part.has_thought]
        *earlier, answer = (reply for part in parts for reply in (*part.earlier_turns, part.answer))
        return SplitCompletion(paragraphs(thoughts or [*earlier, answer]), answer, bool(thoughts), earlier)

    def _split_turn(self, turn: Completion, ids: Sequence[int], prompt: str, tags: Iterable[Any]) -> SplitCompletion:
        """Split by the tokenizer's response template, or else by our tables."""
        messages = as_messages(turn)
        is_parsed = len(messages) != 1 or any(v for key, v in messages[0].items() if key not in ("role", "content"))
        if self._has_own_markers and not is_parsed:
            # In a prompt that the template did not render, the parser would take the question for the reply.
            prefix = "" if self._parse("", prompt).get("content") else prompt
            parsed = self._parse(self.tokenizer.decode(ids) if ids else message_content(messages[0])[0], prefix)
            turn = parsed if any(message_content(parsed)) else turn
        parts = split_completion(turn, reasoning_tags=tags)
        ids = self._segments(ids)[0]
        if not parts.has_thought and getattr(self.tokenizer, "response_template", None):  # It drops an empty one.
            opening = split_completion(self.tokenizer.decode(ids[:_EMPTY_THOUGHT_TOKENS]), reasoning_tags=tags)
            if opening.has_thought and not opening.reasoning:
                return replace(parts, reasoning="", has_thought=True)
        if is_parsed or (parts.has_thought and self._has_own_markers) or self._stripped_ids.isdisjoint(ids):
            return parts
        # Trainers decode without special tokens, which may mark a thought, or a turn that the policy invented.
        whole = split_completion(self.tokenizer.decode(ids), reasoning_tags=tags)
        if not whole.has_thought and (parts.has_thought or self._has_own_markers):
            return parts
        texts = [whole.reasoning, whole.answer, *whole.earlier_turns]
        for token in self.tokenizer.convert_ids_to_tokens(list(self._stripped_ids.intersection(ids))):
            texts = [text.replace(token, "").strip() for text in texts]
        return SplitCompletion(texts[0], texts[1], whole.has_thought, texts[2:])

    def _own_turns(self, completion: Completion, ids: Sequence[int]) -> list[Sequence[int]]:
        """Return the tokens of each turn of the policy's, in a completion that the trainer left as one message.

        A policy cannot sample past a stop token, so what follows one starts with an environment's text. The policy
        takes over after the template's header. An environment that writes no headers cannot be told from the policy.
        """
        first, *later = self._segments(ids)
        if not later or len(as_messages(completion)) > 1:
            return [ids]
        texts = self.tokenizer.batch_decode(later)
        header = self._reply_header
        if replies := [text.partition(header)[2] for text in texts if header and header in text]:
            return [first, *(self.tokenizer.encode(r, add_special_tokens=False) for r in replies if r.strip())]
        markers = tuple(token.content for _, token in _added_tokens(self.tokenizer))
        is_own = [not text.lstrip().startswith(markers) for text in texts]
        return [first, *(turn for turn in compress(later, is_own) if turn[-1] in self._sure_stops)]

    def _segments(self, ids: Sequence[int]) -> list[Sequence[int]]:
        """Split after each stop token that more than padding follows."""
        count = token_count(ids, self.tokenizer)
        if self._sure_stops.isdisjoint(ids[: max(count - 1, 0)]):
            return [ids]
        ends = [index + 1 for index in range(count - 1) if ids[index] in self._sure_stops]
        return [ids[start:end] for start, end in pairwise([0, *ends, count])]

    @cached_property
    def _sure_stops(self) -> set[int]:
        """The tokens at which generation stops. A base model may write others of `end_ids`, and go on."""
        return set(self.stop_ids or (self.tokenizer.eos_token_id, *_declared_end_ids(self.tokenizer))) - {None}

    @cached_property
    def _reply_header(self) -> str:
        """What the template puts before a reply, such as `<|im_start|>assistant`."""
        in_a_chat = "".join(_render(self.tokenizer, ["user", "assistant"]).split("TEXT")[1:2])
        header = os.path.commonprefix([in_a_chat, self.generation_prompt.rpartition("TEXT")[2]])  # noqa: RUF071
        for token in self._sure_stops:
            header = header.rpartition(self.tokenizer.decode([token]) or "TEXT")[2]
        return header.strip()

    @cached_property
    def _stripped_ids(self) -> set[int]:
        return {index for index, token in _added_tokens(self.tokenizer) if token.special} - self.end_ids

    @cached_property
    def _has_own_markers(self) -> bool:
        """Where a response template reads `<think>` as our tables do, they stand in: their time is always linear."""
        if not getattr(self.tokenizer, "response_template", None):
            return False
        probe = split_completion(self._parse("<think>A</think>B", ""), reasoning_tags=["none"])
        return not (probe.reasoning.endswith("A") and probe.answer == "B")

    def _parse(self, text: str, prefix: str) -> Mapping[str, Any]:
        with suppress(ValueError, TypeError, LookupError, RecursionError):  # Such as a malformed tool call.
            return self.tokenizer.parse_response(text, prefix=prefix)
        return {}


def text_tokenizer(processor: Any) -> Any:
    """Return the tokenizer itself, or the one inside a multimodal processor."""
    return getattr(processor, "tokenizer", processor)


def end_token_ids(tokenizer: Any) -> set[int]:
    """Return the tokens at which to stop generating: the tokenizer's own, and the template's end of a turn."""
    after_reply = _render(tokenizer, ["user", "assistant"]).rpartition("TEXT")[2].rstrip()
    ends = {index for index, token in _added_tokens(tokenizer) if after_reply.endswith(token.content)}
    return {*ends, tokenizer.eos_token_id} - {None}


def _added_tokens(tokenizer: Any) -> Iterable[tuple[int, Any]]:
    with suppress(AttributeError, NotImplementedError):  # Mistral's own tokenizers have none.
        return tokenizer.added_tokens_decoder.items()
    return ()


def _declared_end_ids(tokenizer: Any) -> list[int]:
    """Return the end tokens of the generation config that lies beside the tokenizer, if one does."""
    from transformers import GenerationConfig

    with suppress(OSError, AttributeError):
        return listed(GenerationConfig.from_pretrained(tokenizer.name_or_path, local_files_only=True).eos_token_id)
    return []


def listed(setting: Any) -> list[Any]:
    """Return a generation setting that may hold one value, several or none."""
    return [setting] if isinstance(setting, int | str) else list(setting or ())


def _render(tokenizer: Any, roles: Sequence[str], **options: Any) -> str:
    """Render stand-in turns, which keep images, tools and a real prompt's length out. Empty without a template."""
    from jinja2 import TemplateError

    contents = ("TEXT", [{"type": "text", "text": "TEXT"}]) if getattr(tokenizer, "chat_template", None) else ()
    for content in contents:
        with suppress(TemplateError):  # Some multimodal templates take only blocks.
            chat = [{"role": role, "content": content} for role in roles]
            return tokenizer.apply_chat_template(chat, **{**options, "tokenize": False})
    return ""
