"""The peers on stock transformers: our rewrite of the authors' scorer, and a well-used pipeline."""

import copy
import os
from collections.abc import Sequence
from typing import Any
from unittest import mock

import torch
import transformers

from trace_reward import score_labels, split_sentences
from trace_reward.elements import ELEMENTS
from trace_reward.tagging.backends.stock import stock_logits
from trace_reward.tagging.checkpoint import TaggerCheckpoint

CPU_BATCH = 32


class StockLogits(torch.nn.Module):
    """A copy of the stock model, on padded batches, with the head that scoring uses."""

    def __init__(self, checkpoint: TaggerCheckpoint) -> None:
        super().__init__()
        self.model, self.skips_pooler = copy.deepcopy(checkpoint.model), checkpoint.skips_pooler

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return stock_logits(self.model, self.skips_pooler, input_ids, attention_mask)


class AuthorsMethod:
    """Scores as the authors' released scorer does, one text at a time.

    The whole spaCy pipeline splits it (our segmenter, if `nlp` is None). Then come float32 batches in text order,
    each padded to its longest sentence.
    """

    def __init__(self, checkpoint: TaggerCheckpoint, nlp: Any, device: torch.device) -> None:
        self._checkpoint, self._nlp, self._device = checkpoint, nlp, device
        self._model = StockLogits(checkpoint).to(device)

    def __call__(self, texts: Sequence[str]) -> list[float]:
        return [self._score(text) for text in texts]

    @torch.no_grad()
    def _score(self, text: str) -> float:
        spans = split_sentences(text) if self._nlp is None else self._nlp(text).sents
        sentences = [stripped for sentence in spans if (stripped := sentence.text.strip())]
        labels = []
        for start in range(0, len(sentences), CPU_BATCH):
            inputs = self._checkpoint.tokenizer(
                sentences[start : start + CPU_BATCH], padding=True, truncation=True, max_length=512, return_tensors="pt"
            ).to(self._device)
            logits = self._model(inputs["input_ids"], inputs["attention_mask"])
            for row in logits.sigmoid()[:, self._checkpoint.columns].tolist():
                labels.append([label for label, probability in zip(ELEMENTS, row, strict=True) if probability >= 0.5])
        return score_labels(labels).score


class SortedPipeline:
    """Scores with a transformers pipeline, on our segmenter's distinct sentences, sorted by their token count."""

    def __init__(self, checkpoint: TaggerCheckpoint, device: torch.device, dtype: torch.dtype) -> None:
        model = copy.deepcopy(checkpoint.model).to(dtype)
        self._pipeline = transformers.pipeline(
            "text-classification", model=model, tokenizer=checkpoint.tokenizer, device=device, top_k=None
        )
        self._batch = CPU_BATCH if device.type == "cpu" else 256

    def __call__(self, texts: Sequence[str]) -> list[float]:
        sentences = [[span.text for span in split_sentences(text)] for text in texts]
        distinct = list(dict.fromkeys(sentence for text in sentences for sentence in text))
        lengths = dict(zip(distinct, map(len, self._pipeline.tokenizer(distinct)["input_ids"]), strict=True))
        distinct.sort(key=lengths.__getitem__)
        with mock.patch.dict(os.environ):  # It turns TOKENIZERS_PARALLELISM off, which would slow the other methods.
            outputs = self._pipeline(distinct, batch_size=self._batch, truncation=True, max_length=512)
        labels = {
            sentence: [entry["label"] for entry in output if entry["score"] >= 0.5]
            for sentence, output in zip(distinct, outputs, strict=True)
        }
        return [score_labels(labels[sentence] for sentence in text).score for text in sentences]
