"""Read from a finish reason whether a limit cut a completion off, and count a completion's tokens."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any

# Whether a finish reason means that the completion was cut off. Any other reason tells nothing.
_REASONS = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_length", "incomplete", "truncated"), True),
    **dict.fromkeys(("abort", "aborted", "content_filter", "true"), True),
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence", "completed", "false"), False),
    **dict.fromkeys(("tool_calls", "tool_use", "function_call"), False),
}


def is_cut_off(reported: object) -> bool | None:
    """Return whether a limit ended a completion, by its generator's flag or finish reason; None if that does not tell.

    A completion's length does not tell, because vLLM also stops at `max_model_len`.
    """
    if isinstance(reported, Enum):
        reported = reported.name
    elif isinstance(reported, Mapping):  # As SGLang gives it.
        reported = reported.get("type")
    if isinstance(reported, str):
        return _REASONS.get(reported.strip().lower())
    return None if reported is None else bool(reported)


def token_count(ids: Sequence[int], tokenizer: Any) -> int:
    """Count a completion's tokens, without the padding that OnlineDPO leaves on."""
    count = len(ids)
    padding = getattr(tokenizer, "pad_token_id", None)
    while padding is not None and count and ids[count - 1] == padding:
        count -= 1
    if count < len(ids) and padding == tokenizer.eos_token_id:
        count += 1  # The first of them ended the completion.
    return count
