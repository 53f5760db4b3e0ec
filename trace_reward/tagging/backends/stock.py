"""Transformers' own forward, for the architectures that the packed one does not cover."""

from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..checkpoint import TaggerCheckpoint
from .packing import TokenIds, upload


class StockClassifier(nn.Module):
    """Computes logits with the stock model. Only sentences of equal length run together, so padding changes nothing."""

    def __init__(self, checkpoint: TaggerCheckpoint, dtype: torch.dtype) -> None:
        super().__init__()
        self.model = checkpoint.model.to(dtype)
        self.skips_pooler = checkpoint.skips_pooler
        if getattr(self.model.config, "pad_token_id", None) is None:
            self.model.config.pad_token_id = -1  # Decoders refuse a batch without one.

    def forward(self, sentences: TokenIds) -> Tensor:
        groups = [np.array(list(group), dtype=np.int64) for _, group in groupby(sentences, key=len)]
        batches = upload(groups, self.model.device)
        logits = [stock_logits(self.model, self.skips_pooler, ids, torch.ones_like(ids)) for ids in batches]
        return torch.cat(logits).float()


def stock_logits(model: Any, skips_pooler: bool, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
    """A transformers classifier's logits: from token 0 directly, or through its own head."""
    inputs = {"input_ids": input_ids, "attention_mask": attention_mask}
    if skips_pooler:
        return model.classifier(model.base_model(**inputs).last_hidden_state[:, 0])
    return model(**inputs).logits
