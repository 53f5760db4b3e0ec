"""The one rule for whether a limit cut a completion off, and for counting its tokens."""

from collections.abc import Collection, Mapping, Sequence
from enum import Enum
from typing import Any

from .delimiters import END_TOKENS

# Whether a finish reason means that the completion was cut off. Any other reason tells nothing.
_REASONS = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_length", "incomplete", "truncated"), True),
    **dict.fromkeys(("abort", "aborted", "content_filter", "true"), True),
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence", "completed", "false"), False),
    **dict.fromkeys(("tool_calls", "tool_use", "function_call"), False),
}


def is_cut_off(
    reported: object = None, *, ids: Sequence[int] | None = None, end_ids: Collection[int] = (), raw: str | None = None
) -> bool | None:
    """Return whether a limit ended a completion, by the first of these that tells; None if none does.

    A completion's length does not tell, because vLLM also stops at `max_model_len`.

    Args:
        reported: The flag or the finish reason of whatever generated the completion.
        ids: Its tokens. As in TRL, it was cut off unless the last is one of `end_ids`, which include padding.
        raw: Its text with special tokens, for a model whose end token is in `END_TOKENS`.
    """
    if isinstance(reported, Enum):
        reported = reported.name
    elif isinstance(reported, Mapping):  # As SGLang gives it.
        reported = reported.get("type")
    if isinstance(reported, str):
        reported = _REASONS.get(reported.strip().lower())
    if reported is not None:
        return bool(reported)
    if ids is not None and end_ids:
        return len(ids) > 0 and int(ids[-1]) not in end_ids
    return None if raw is None else not raw.rstrip().endswith(END_TOKENS)


def token_count(ids: Sequence[int], tokenizer: Any) -> int:
    """Count a completion's tokens, without the padding that OnlineDPO leaves on."""
    count = len(ids)
    padding = getattr(tokenizer, "pad_token_id", None)
    while padding is not None and count and ids[count - 1] == padding:
        count -= 1
    if count < len(ids) and padding == tokenizer.eos_token_id:
        count += 1  # The first of them ended the completion.
    return count
