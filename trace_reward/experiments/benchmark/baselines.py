"""What we compare with: the authors' method, as their released scorer works, and a well-used transformers pipeline."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
import transformers

from ... import score_labels, split_sentences
from ...elements import ELEMENTS
from ...tagging.checkpoint import Checkpoint

_BATCH = 32


class AuthorsMethod:
    """One text at a time: the whole spaCy pipeline, then float32 batches in text order, each padded to its longest."""

    def __init__(self, checkpoint: Checkpoint, nlp: Any, device: torch.device) -> None:
        self._checkpoint, self._nlp, self._device = checkpoint, nlp, device
        self._model = copy.deepcopy(checkpoint.model).to(device)

    def __call__(self, texts: Sequence[str]) -> list[float]:
        return [self._score(text) for text in texts]

    @torch.no_grad()
    def _score(self, text: str) -> float:
        sentences = [stripped for sentence in self._nlp(text).sents if (stripped := sentence.text.strip())]
        labels = []
        for start in range(0, len(sentences), _BATCH):
            inputs = self._checkpoint.tokenizer(
                sentences[start : start + _BATCH], padding=True, truncation=True, max_length=512, return_tensors="pt"
            ).to(self._device)
            if self._checkpoint.skips_pooler:
                logits = self._model.classifier(self._model.base_model(**inputs).last_hidden_state[:, 0])
            else:
                logits = self._model(**inputs).logits
            for row in logits.sigmoid()[:, self._checkpoint.columns].tolist():
                labels.append([label for label, probability in zip(ELEMENTS, row, strict=True) if probability >= 0.5])
        return score_labels(labels).score


class SortedPipeline:
    """The fair peer: our segmenter and dtype, and all distinct sentences of a call sorted by their token count."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> None:
        model = copy.deepcopy(checkpoint.model).to(dtype)
        self._pipeline = transformers.pipeline(
            "text-classification", model=model, tokenizer=checkpoint.tokenizer, device=device, top_k=None
        )
        self._batch = _BATCH if device.type == "cpu" else 256

    def __call__(self, texts: Sequence[str]) -> list[float]:
        sentences = [[span.text for span in split_sentences(text)] for text in texts]
        distinct = list(dict.fromkeys(sentence for text in sentences for sentence in text))
        lengths = dict(zip(distinct, map(len, self._pipeline.tokenizer(distinct)["input_ids"]), strict=True))
        distinct.sort(key=lengths.__getitem__)
        outputs = self._pipeline(distinct, batch_size=self._batch, truncation=True, max_length=512)
        labels = {
            sentence: [entry["label"] for entry in output if entry["score"] >= 0.5]
            for sentence, output in zip(distinct, outputs, strict=True)
        }
        return [score_labels(labels[sentence] for sentence in text).score for text in sentences]
