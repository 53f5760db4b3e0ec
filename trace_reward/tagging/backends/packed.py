"""An inference-only forward for DeBERTa-v3 and BERT classifiers, over packed tokens."""

import copy
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..checkpoint import Checkpoint
from .dense import Dense, PrepackedDense, can_prepack
from .int8 import Int8Dense
from .packing import Group, PackedBatch, TokenIds, pack
from .relative_positions import RelativeBias, offset_embeddings

# Not cuDNN's, which compiles a plan for every new shape.
_ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def supports(config: Any) -> bool:
    """Whether `PackedClassifier` computes exactly what this configuration does."""
    if config.model_type == "bert":
        absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
        return config.hidden_act == "gelu" and absolute and not config.is_decoder
    return bool(
        config.model_type == "deberta-v2"
        and config.hidden_act == "gelu"
        and config.relative_attention
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and getattr(config, "share_att_key", False)
        and getattr(config, "position_buckets", -1) > 1
        and getattr(config, "conv_kernel_size", 0) == 0
        and getattr(config, "embedding_size", config.hidden_size) == config.hidden_size
    )


def _cast(module: nn.Module, dtype: torch.dtype) -> nn.Module:
    return copy.deepcopy(module).to(dtype)


def activation_dtype(dtype: torch.dtype) -> torch.dtype:
    """The dtype of all but the products with weights, which alone run in int8."""
    return torch.float32 if dtype == torch.int8 else dtype


def _dense(*layers: nn.Linear, device: torch.device, dtype: torch.dtype, after_gelu: bool = False) -> Dense:
    """One product for layers that share an input, with the fastest kernel that the device has."""
    weight, bias = torch.cat([layer.weight for layer in layers]), torch.cat([layer.bias for layer in layers])
    if dtype == torch.int8:
        return Int8Dense(weight, bias, after_gelu)
    kernel = PrepackedDense if can_prepack(device, dtype) else Dense
    return kernel(weight.to(dtype), bias.to(dtype))


class _Layer(nn.Module):
    """One encoder layer, made from transformers' own. `offsets` are DeBERTa's relative-position embeddings."""

    def __init__(self, stock: Any, offsets: Tensor | None, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__()
        dense, floats = partial(_dense, device=device, dtype=dtype), activation_dtype(dtype)
        attention = stock.attention.self
        suffix = "" if offsets is None else "_proj"
        projections = (getattr(attention, name + suffix) for name in ("query", "key", "value"))
        self.heads = attention.num_attention_heads
        self.relative = None if offsets is None else RelativeBias(attention, offsets, floats)
        self.qkv = dense(*projections)
        self.mix = dense(stock.attention.output.dense)
        self.expand = dense(stock.intermediate.dense)
        self.contract = dense(stock.output.dense, after_gelu=True)
        self.attention_norm = _cast(stock.attention.output.LayerNorm, floats)
        self.output_norm = _cast(stock.output.LayerNorm, floats)

    def forward(self, hidden: Tensor, batch: PackedBatch, last: bool) -> Tensor:
        qkv = self.qkv(hidden)
        context = torch.cat([self._attend(qkv, group) for group in batch.groups])
        del qkv
        slots = batch.slots
        if last:  # Only token 0 is classified.
            hidden, slots = hidden.index_select(0, batch.first_rows), slots.index_select(0, batch.first_rows)
        hidden = self.attention_norm(self.mix(context.index_select(0, slots)).add_(hidden))
        return self.output_norm(self.contract(self.expand.gelu(hidden)).add_(hidden))

    def _attend(self, qkv: Tensor, group: Group) -> Tensor:
        query, key, value = (
            qkv.index_select(0, group.rows.flatten()).view(*group.rows.shape, 3, self.heads, -1).unbind(2)
        )
        bias, scale = group.mask, None
        if self.relative is not None:
            bias, scale = self.relative(query, key).add_(bias).contiguous(), self.relative.scale
        context = functional.scaled_dot_product_attention(
            query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2), attn_mask=bias, scale=scale
        )
        return context.transpose(1, 2).reshape(group.rows.numel(), -1)


class PackedClassifier(nn.Module):
    """Q, K and V are one product, padding exists only inside attention, and the head stays in float32."""

    words: Tensor
    positions: Tensor

    def __init__(self, checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__()
        model = checkpoint.model
        embeddings, encoder = model.base_model.embeddings, model.base_model.encoder
        deberta = model.config.model_type == "deberta-v2"
        positions = torch.zeros(checkpoint.max_tokens, model.config.hidden_size)
        if embeddings.position_embeddings is not None:
            positions += embeddings.position_embeddings.weight[: checkpoint.max_tokens]
        if embeddings.token_type_embeddings is not None:
            positions += embeddings.token_type_embeddings.weight[0]
        self.register_buffer("words", embeddings.word_embeddings.weight.data.to(activation_dtype(dtype)))
        self.register_buffer("positions", positions)
        self.embedding_norm = embeddings.LayerNorm
        offsets = offset_embeddings(encoder, model.config) if deberta else None
        self.layers = nn.ModuleList(_Layer(layer, offsets, device, dtype) for layer in encoder.layer)
        self.pooler = None if checkpoint.skips_pooler else model.pooler if deberta else model.bert.pooler
        self.classifier = model.classifier

    def forward(self, sentences: TokenIds) -> Tensor:
        batch = pack(sentences, self.words.device, self.words.dtype)
        embedded = self.words.index_select(0, batch.token_ids) + self.positions.index_select(0, batch.positions)
        hidden = self.embedding_norm(embedded).to(self.words.dtype)
        del embedded
        with sdpa_kernel(_ATTENTION_KERNELS):
            for index, layer in enumerate(self.layers, start=1):
                hidden = layer(hidden, batch, last=index == len(self.layers))
        first = hidden[: len(sentences)].float()
        return self.classifier(first if self.pooler is None else self.pooler(first[:, None]))
