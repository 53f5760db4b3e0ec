"""The one rule for whether a limit cut a completion off, and for counting its tokens."""

from collections.abc import Collection, Sequence
from typing import Any


def is_cut_off(ids: Sequence[int], end_ids: Collection[int]) -> bool:
    """Apply TRL's rule: a completion was cut off if its last token is neither an end token nor padding.

    Its length does not tell, because vLLM also stops at `max_model_len`. `end_ids` holds the padding token too.
    """
    return len(ids) > 0 and int(ids[-1]) not in end_ids


def token_count(ids: Sequence[int], tokenizer: Any) -> int:
    """Count a completion's tokens, without the padding that OnlineDPO leaves on."""
    count, padding = len(ids), getattr(tokenizer, "pad_token_id", None)
    while padding is not None and count and ids[count - 1] == padding:
        count -= 1
    if count < len(ids) and padding == tokenizer.eos_token_id:
        count += 1  # The first of them ended the completion.
    return count
