"""Read from a tokenizer's chat template how a reply starts and how it ends."""

from collections.abc import Mapping
from typing import Any

# Stand-ins keep images, tools and the length of a real prompt out of the rendering.
_QUESTION = {"role": "user", "content": "?"}
_REPLY = {"role": "assistant", "content": "REPLY"}


def text_tokenizer(processor: Any) -> Any:
    """Return the tokenizer itself, or the one inside a multimodal processor."""
    return getattr(processor, "tokenizer", processor)


def generation_prompt(tokenizer: Any, options: Mapping[str, Any] | None = None) -> str | None:
    """Render a prompt up to where the model takes over, which may be inside a thought. None without a template."""
    if not getattr(tokenizer, "chat_template", None):
        return None
    return tokenizer.apply_chat_template(
        [_QUESTION], **{**(options or {}), "add_generation_prompt": True, "tokenize": False}
    )


def end_token_ids(tokenizer: Any) -> set[int]:
    """Return the tokens on which a reply ends by itself: the tokenizer's own, and the template's end of a turn."""
    ends = {tokenizer.eos_token_id}
    if getattr(tokenizer, "chat_template", None):
        after_reply = tokenizer.apply_chat_template([_QUESTION, _REPLY], tokenize=False).rpartition("REPLY")[2].rstrip()
        added = tokenizer.get_added_vocab()
        ends |= {index for token, index in added.items() if token.strip() and after_reply.endswith(token)}
    return ends - {None}
