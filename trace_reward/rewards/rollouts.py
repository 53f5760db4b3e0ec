"""A trainer's call, as parsed completions that know whether they were cut off."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..completions import Completion, opens_thought, split_completion
from ..scorer import MAX_CHARACTERS
from .base import check_batch


@dataclass(frozen=True)
class Rollout:
    reasoning: str
    answer: str
    cut_off: bool
    over_limit: bool = False


def read_rollouts(completions: Sequence[Completion], kwargs: Mapping[str, Any], tags: Sequence[str]) -> list[Rollout]:
    prompts = kwargs.get("prompts")
    check_batch(completions, prompts=prompts, truncated=kwargs.get("truncated"))
    # TRL tells a reward neither the token limit nor the template, but its logger is a method of the trainer.
    trainer = getattr(kwargs.get("log_metric"), "__self__", None)
    truncated = _truncated(trainer, kwargs)
    rollouts = []
    for index, completion in enumerate(completions):
        cut_off = None if truncated is None else bool(truncated[index])
        parts = split_completion(completion, reasoning_tags=tags) if _size(completion) <= MAX_CHARACTERS else None
        if parts is None or len(parts.reasoning) > MAX_CHARACTERS:
            rollouts.append(Rollout("", "", bool(cut_off), over_limit=True))
            continue
        answer = parts.answer
        # A reply that is known to have ended by itself may have lost its tags as special tokens.
        if not parts.has_thought and cut_off is not False and prompts is not None:
            answer = "" if opens_thought(_rendered(trainer, prompts[index]), tags) else answer
        if cut_off is None:
            cut_off = bool(parts.reasoning) and not answer
        rollouts.append(Rollout(parts.reasoning, answer, cut_off))
    return rollouts


def _size(value: object) -> int:
    """Characters in a completion, found without reading them."""
    if isinstance(value, Mapping):
        return sum(_size(value.get(key)) for key in ("content", "text", "reasoning_content", "thinking", "reasoning"))
    return len(value) if isinstance(value, str) else sum(map(_size, value)) if isinstance(value, list | tuple) else 0


def _tokenizer(trainer: Any) -> Any:
    processor = getattr(trainer, "processing_class", None)
    return getattr(processor, "tokenizer", processor)


def _truncated(trainer: Any, kwargs: Mapping[str, Any]) -> Sequence[bool] | None:
    if (given := kwargs.get("truncated")) is not None:
        return given
    limit = getattr(getattr(trainer, "args", None), "max_completion_length", None)
    if limit is None or kwargs.get("completion_ids") is None:
        return None
    ends = {getattr(_tokenizer(trainer), "eos_token_id", None), *getattr(trainer, "eos_token_ids", ())}
    return [len(ids) >= limit and int(ids[-1]) not in ends for ids in kwargs["completion_ids"]]


def _rendered(trainer: Any, prompt: Completion) -> Completion:
    """How the trainer's chat template ends a prompt. A stand-in question keeps images and tools out of it."""
    tokenizer = _tokenizer(trainer)
    if isinstance(prompt, str) or not getattr(tokenizer, "chat_template", None):
        return prompt
    options = {**(getattr(trainer, "chat_template_kwargs", None) or {}), "tokenize": False}
    return tokenizer.apply_chat_template([{"role": "user", "content": "?"}], add_generation_prompt=True, **options)
