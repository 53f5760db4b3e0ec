"""The one rule for whether a limit cut a completion off, and for counting its tokens."""

from collections.abc import Collection, Sequence
from typing import Any

from .delimiters import END_TOKENS

_LIMIT_REASONS = ("length", "max_tokens", "model_length", "incomplete")


def is_cut_off(
    reported: object = None, *, ids: Sequence[int] | None = None, end_ids: Collection[int] = (), raw: str | None = None
) -> bool | None:
    """Return whether a limit ended a completion, by the first of these that is given; None if none is.

    A completion's length does not tell, because vLLM also stops at `max_model_len`.

    Args:
        reported: The flag or the finish reason of whatever generated the completion.
        ids: Its tokens. As in TRL, it was cut off unless the last is one of `end_ids`, which include padding.
        raw: Its text with special tokens, for a model whose end token is in `END_TOKENS`.
    """
    if reported is not None:
        return reported in _LIMIT_REASONS if isinstance(reported, str) else bool(reported)
    if ids is not None and end_ids:
        return len(ids) > 0 and int(ids[-1]) not in end_ids
    return None if raw is None else not raw.rstrip().endswith(END_TOKENS)


def token_count(ids: Sequence[int], tokenizer: Any) -> int:
    """Count a completion's tokens, without the padding that OnlineDPO leaves on."""
    count, padding = len(ids), getattr(tokenizer, "pad_token_id", None)
    while padding is not None and count and ids[count - 1] == padding:
        count -= 1
    if count < len(ids) and padding == tokenizer.eos_token_id:
        count += 1  # The first of them ended the completion.
    return count
