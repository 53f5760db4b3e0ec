"""Ask a policy's own files how its replies start, split and end: its tokenizer, templates and generation config."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..locks import cached_property
from .completions import Completion, SplitCompletion, as_messages, message_content, split_completion
from .delimiters import END_TOKENS


@dataclass(eq=False)
class ChatFormat:
    """A policy's way of writing a reply. Each part is read once, when it is first asked for.

    Args:
        tokenizer: The policy's.
        template_options: The keywords with which the trainer applies the chat template.
        stop_ids: The tokens at which the trainer stops generating, if it says.
    """

    tokenizer: Any
    template_options: Mapping[str, Any] | None = None
    stop_ids: Collection[int] | None = None

    @classmethod
    def of_trainer(cls, trainer: Any, tokenizer: Any) -> "ChatFormat":
        """Return the format under one of TRL's trainers, which may be None."""
        return cls(tokenizer, getattr(trainer, "chat_template_kwargs", None), getattr(trainer, "eos_token_ids", None))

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
        listed = [index for index, token in _added_tokens(tokenizer) if token.content in END_TOKENS]
        return {*end_token_ids(tokenizer), *_declared_end_ids(tokenizer), *listed, tokenizer.pad_token_id}

    def split(self, completion: Completion, ids: Sequence[int], prompt: str, tags: Iterable[Any]) -> SplitCompletion:
        """Split a completion by the tokenizer's response template, or else by our tables. `ids` may be empty."""
        messages = as_messages(completion)
        if len(messages) != 1 or any(value for key, value in messages[0].items() if key not in ("role", "content")):
            return split_completion(completion, reasoning_tags=tags)  # The trainer has parsed it.
        if self._has_own_markers:
            # In a prompt that the template did not render, the parser would take the question for the reply.
            prefix = "" if self._parse("", prompt).get("content") else prompt
            parsed = self._parse(self.tokenizer.decode(ids) if ids else message_content(messages[0])[0], prefix)
            completion = parsed if any(message_content(parsed)) else completion
        parts = split_completion(completion, reasoning_tags=tags)
        if parts.has_thought or self._stripped_ids.isdisjoint(ids):
            return parts
        # Trainers decode without special tokens, and the thought's markers may be among those.
        whole = split_completion(self.tokenizer.decode(ids), reasoning_tags=tags)
        reasoning, answer = whole.reasoning, whole.answer
        for token in self.tokenizer.convert_ids_to_tokens(list(self._stripped_ids.intersection(ids))):
            reasoning, answer = reasoning.replace(token, ""), answer.replace(token, "")
        return SplitCompletion(reasoning.strip(), answer.strip(), has_thought=True) if whole.has_thought else parts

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
        ends = GenerationConfig.from_pretrained(tokenizer.name_or_path, local_files_only=True).eos_token_id
        return [ends] if isinstance(ends, int) else ends or []
    return []


def _render(tokenizer: Any, roles: Sequence[str], **options: Any) -> str:
    """Render stand-in turns, which keep images, tools and a real prompt's length out. Empty without a template."""
    from jinja2 import TemplateError

    contents = ("TEXT", [{"type": "text", "text": "TEXT"}]) if getattr(tokenizer, "chat_template", None) else ()
    for content in contents:
        with suppress(TemplateError):  # Some multimodal templates take only blocks.
            chat = [{"role": role, "content": content} for role in roles]
            return tokenizer.apply_chat_template(chat, **{**options, "tokenize": False})
    return ""
