"""An inference-only forward for DeBERTa-v3 and BERT classifiers, over packed tokens."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..checkpoint import TaggerCheckpoint
from .layers import LastLayer, Layer, activation_dtype
from .packing import TokenIds, pack
from .relative_positions import offset_embeddings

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


class PackedClassifier(nn.Module):
    """Computes a checkpoint's logits from token ids, with the tokens of all sentences end to end.

    Q, K and V are one product, padding exists only inside attention, and the head stays in float32.
    """

    words: Tensor
    positions: Tensor

    def __init__(self, checkpoint: TaggerCheckpoint, device: torch.device, dtype: torch.dtype) -> None:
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
        *inner, last = encoder.layer
        self.layers = nn.ModuleList(Layer(layer, offsets, device, dtype) for layer in inner)
        self.layers.append(LastLayer(last, offsets, device, dtype))
        self.pooler = None if checkpoint.skips_pooler else model.pooler if deberta else model.bert.pooler
        self.classifier = model.classifier

    def forward(self, sentences: TokenIds) -> Tensor:
        batch = pack(sentences, self.words.device, self.words.dtype)
        embedded = self.words.index_select(0, batch.token_ids) + self.positions.index_select(0, batch.positions)
        hidden = self.embedding_norm(embedded).to(self.words.dtype)
        del embedded
        with sdpa_kernel(_ATTENTION_KERNELS):
            for layer in self.layers:
                hidden = layer(hidden, batch)
        first = hidden[: len(sentences)].float()
        return self.classifier(first if self.pooler is None else self.pooler(first[:, None]))
