"""DeBERTa's relative-position attention terms, with the positions projected once at load time."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from ..checkpoint import MAX_TOKENS

_ZERO_OFFSET = MAX_TOKENS - 1


def offset_embeddings(encoder: Any, config: Any) -> Tensor:
    """The embedding of each offset from `1 - MAX_TOKENS` to `MAX_TOKENS - 1`. Distant offsets share log-spaced ones."""
    offsets = torch.arange(-_ZERO_OFFSET, MAX_TOKENS)
    reach = config.max_relative_positions if config.max_relative_positions > 0 else config.max_position_embeddings
    span = config.position_buckets
    exact = span // 2
    distance = offsets.abs()
    # In float32 and in transformers' order of operations, because the rounding decides the bucket.
    far = torch.log(distance.clamp(min=exact) / exact) / torch.log(torch.tensor((reach - 1) / exact)) * (exact - 1)
    buckets = torch.where(distance <= exact, distance, far.ceil().long() + exact) * offsets.sign()
    return encoder.get_rel_embedding()[(buckets + span).clamp(0, 2 * span - 1)]


class RelativeBias(nn.Module):
    """Computes what DeBERTa adds to the attention scores for the tokens' offsets.

    `bias[i, j] = (query[i] . position_key[i - j] + key[j] . position_query[i - j]) * scale`
    """

    position_keys: Tensor
    position_queries: Tensor

    def __init__(self, attention: Any, embeddings: Tensor, dtype: torch.dtype) -> None:
        super().__init__()
        heads, size = attention.num_attention_heads, attention.attention_head_size
        self.scale = 1 / math.sqrt(3 * size)

        def table(projected: Tensor) -> Tensor:
            return (projected * self.scale).view(-1, heads, size).transpose(0, 1).contiguous().to(dtype)

        # Opposite orders, so that both terms can be read with positive strides.
        self.register_buffer("position_keys", table(attention.key_proj(embeddings).flip(0)))
        self.register_buffer("position_queries", table(attention.query_proj(embeddings)))

    def forward(self, query: Tensor, key: Tensor) -> Tensor:
        """From `[sentences, length, heads, size]` twice, to `[sentences, heads, length, length]`.

        `query` may hold token 0 alone, and then so does the result.
        """
        if query.shape[1] == 1:
            length = key.shape[1]
            position_keys = self.position_keys[:, _ZERO_OFFSET : _ZERO_OFFSET + length]
            position_queries = self.position_queries[:, _ZERO_OFFSET - length + 1 : _ZERO_OFFSET + 1].flip(1)
            from_query = (query.transpose(1, 2) * position_keys).sum(3)
            return (from_query + (key.transpose(1, 2) * position_queries).sum(3))[:, :, None]
        return _by_offset(query, self.position_keys) + _by_offset(key, self.position_queries).transpose(2, 3)


def _by_offset(content: Tensor, table: Tensor) -> Tensor:
    """Multiply by the offsets in use alone, then shift each row by its position: a view where stock gathers."""
    sentences, length, heads, _ = content.shape
    width = 2 * length - 1
    offsets = table[:, _ZERO_OFFSET - length + 1 : _ZERO_OFFSET + length]
    scores = torch.bmm(content.flatten(0, 1).transpose(0, 1), offsets.transpose(1, 2))
    strides = (length * width, sentences * length * width, width - 1, 1)
    return scores.as_strided((sentences, heads, length, length), strides, length - 1)
