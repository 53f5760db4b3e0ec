"""Transformers' own forward, for the architectures that the packed one does not cover."""

from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn

from ..checkpoint import Checkpoint
from .packing import TokenIds, upload


class StockClassifier(nn.Module):
    """Runs sentences of equal length together. Without padding, no architecture can let a batch change a label."""

    def __init__(self, checkpoint: Checkpoint, dtype: torch.dtype) -> None:
        super().__init__()
        self.model = checkpoint.model.to(dtype)
        self.skips_pooler = checkpoint.skips_pooler
        if getattr(self.model.config, "pad_token_id", None) is None:
            self.model.config.pad_token_id = -1  # Decoders refuse a batch without one.

    def forward(self, sentences: TokenIds) -> Tensor:
        groups = [np.array(list(group), dtype=np.int64) for _, group in groupby(sentences, key=len)]
        return torch.cat([self._logits(ids) for ids in upload(groups, self.model.device)]).float()

    def _logits(self, ids: Tensor) -> Tensor:
        inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        if self.skips_pooler:
            return self.model.classifier(self.model.base_model(**inputs).last_hidden_state[:, 0])
        return self.model(**inputs).logits
