"""The encoder layers of the packed forward."""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .dense import Dense, PrepackedDense, should_prepack
from .int8 import Int8Dense
from .packing import Group, PackedBatch
from .relative_positions import RelativeBias


def activation_dtype(dtype: torch.dtype) -> torch.dtype:
    """The dtype of all but the products with weights, which alone run in int8."""
    return torch.float32 if dtype == torch.int8 else dtype


class Layer(nn.Module):
    """One encoder layer over packed tokens, made from transformers' own.

    Args:
        offsets: DeBERTa's relative-position embeddings; None for BERT.
    """

    def __init__(self, stock: Any, offsets: Tensor | None, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__()
        self._device, self._dtype = device, dtype
        attention, floats = stock.attention.self, activation_dtype(dtype)
        suffix = "" if offsets is None else "_proj"
        self._add_projections(*(getattr(attention, name + suffix) for name in ("query", "key", "value")))
        self.heads = attention.num_attention_heads
        scores_dtype = torch.float32 if device.type == "cpu" else floats
        self.relative = None if offsets is None else RelativeBias(attention, offsets, scores_dtype)
        self.scale = attention.attention_head_size**-0.5 if self.relative is None else self.relative.scale
        self.mix = self._dense(stock.attention.output.dense)
        self.expand = self._dense(stock.intermediate.dense)
        self.contract = self._dense(stock.output.dense, after_gelu=True)
        self.attention_norm = copy.deepcopy(stock.attention.output.LayerNorm).to(floats)
        self.output_norm = copy.deepcopy(stock.output.LayerNorm).to(floats)

    def _add_projections(self, query: nn.Linear, key: nn.Linear, value: nn.Linear) -> None:
        self.qkv = self._dense(query, key, value)

    def _dense(self, *layers: nn.Linear, after_gelu: bool = False) -> Dense:
        """One product for layers that share an input, with the fastest kernel that the device has."""
        weight, bias = torch.cat([layer.weight for layer in layers]), torch.cat([layer.bias for layer in layers])
        if self._dtype == torch.int8:
            return Int8Dense(weight, bias, after_gelu)
        kernel = PrepackedDense if should_prepack(self._device, self._dtype) else Dense
        return kernel(weight.to(self._dtype), bias.to(self._dtype))

    def forward(self, hidden: Tensor, batch: PackedBatch) -> Tensor:
        qkv = self.qkv(hidden)
        context = torch.cat([self._attend(*self._padded(qkv, group, parts=3), group=group) for group in batch.groups])
        del qkv
        return self._after_attention(hidden, context.index_select(0, batch.slots))

    def _padded(self, packed: Tensor, group: Group, parts: int) -> tuple[Tensor, ...]:
        """A group's rows of a fused product, as `parts` tensors `[sentences, length, heads, size]`."""
        rows = packed[group.rows]
        if group.mask is None:  # In bfloat16, oneDNN would compile and keep a kernel for every shape.
            rows = rows.float()
        return rows.view(*group.shape, parts, self.heads, -1).unbind(2)

    def _attend(self, query: Tensor, key: Tensor, value: Tensor, *, group: Group) -> Tensor:
        if group.mask is None:
            context = self._attend_on_cpu(query.float(), key, value).to(activation_dtype(self._dtype))
        else:
            bias = group.mask if self.relative is None else self.relative(query, key).add_(group.mask).contiguous()
            context = functional.scaled_dot_product_attention(
                query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2), attn_mask=bias, scale=self.scale
            )
        return context.transpose(1, 2).flatten(0, 1).flatten(1)

    def _attend_on_cpu(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """The fused kernel is slow on rows as short as a sentence. Softmax is faster with the keys down the columns."""
        scores = (key.transpose(1, 2) @ query.transpose(1, 2).contiguous().mT).mul_(self.scale)
        if self.relative is not None:
            scores += self.relative(query, key).mT
        return scores.softmax(-2).mT @ value.transpose(1, 2)

    def _after_attention(self, hidden: Tensor, context: Tensor) -> Tensor:
        hidden = self.attention_norm(self.mix(context).add_(hidden))
        return self.output_norm(self.contract(self.expand.gelu(hidden)).add_(hidden))


class LastLayer(Layer):
    """Computes token 0 of each sentence alone, since only that is classified. The others give keys and values."""

    def _add_projections(self, query: nn.Linear, key: nn.Linear, value: nn.Linear) -> None:
        self.query, self.kv = self._dense(query), self._dense(key, value)

    def forward(self, hidden: Tensor, batch: PackedBatch) -> Tensor:
        kv, first = self.kv(hidden), hidden.index_select(0, batch.first_rows)
        queries = self.query(first).view(len(first), 1, self.heads, -1)
        context, start = torch.zeros_like(first), 0
        for group in batch.groups:
            members = slice(start, start + group.shape[0])
            context[members] = self._attend(queries[members], *self._padded(kv, group, parts=2), group=group)
            start = members.stop
        return self._after_attention(first, context)
