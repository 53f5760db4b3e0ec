"""Run a checkpoint over sentences within a memory budget."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice

import numpy as np
import torch
from torch import Tensor, nn

from ..elements import ELEMENTS
from ..surrogates import scrubbed
from . import MEMORY_BUDGET_MB, Probabilities
from .backends import packed
from .backends.layers import activation_dtype
from .backends.packing import TokenIds, padded_length
from .backends.stock import StockClassifier
from .batching import plan_batches
from .checkpoint import load_checkpoint
from .devices import is_out_of_memory, tagger_device, tagger_dtype
from .isolation import isolated_loading, standard_arithmetic
from .layout import strip_layout
from .sources import find_tagger
from .tokenizing import tokenizer_signature

# A CPU is at full rate on small batches, and larger ones cost it page faults.
# An accelerator needs enough work to hide its launches.
_BATCH_TOKENS = {"cpu": 2048, "mps": 8192, "cuda": 32768}
# A device works on one chunk while the host splits and tokenizes the next.
_CHUNK_SENTENCES = 4096


class ModelTagger:
    """Tags sentences with a transformers sequence classifier. `TraceScorer` documents the arguments."""

    takes_iterators = True

    def __init__(
        self,
        name: str,
        device: str | None,
        dtype: str,
        memory_budget_mb: float = MEMORY_BUDGET_MB,
        offload: bool = False,
    ) -> None:
        self.device = tagger_device(device)
        self.dtype = tagger_dtype(dtype, self.device)
        source = find_tagger(name)
        checkpoint = load_checkpoint(source.folder)
        self.name = source.name
        self.signature_fields = tokenizer_signature(checkpoint.tokenizer)
        self._config = checkpoint.model.config
        self._columns = checkpoint.columns
        self._strip_layout = checkpoint.strip_layout
        self._max_tokens = checkpoint.max_tokens
        self._tokenizer = checkpoint.tokenizer
        self._backend = getattr(checkpoint.tokenizer, "backend_tokenizer", None)
        if self._backend is not None:
            self._backend.no_padding()
            self._backend.enable_truncation(self._max_tokens)

        if self.dtype == torch.int8 and not packed.supports(self._config):
            raise ValueError(
                f'dtype="int8" is supported for DeBERTa-v3 and BERT taggers in their usual configuration, and this '
                f'{self._config.model_type} model is neither. Use dtype="auto".'
            )
        with isolated_loading():
            self._model: nn.Module = (
                packed.PackedClassifier(checkpoint, self.device, self.dtype)
                if packed.supports(self._config)
                else StockClassifier(checkpoint, self.dtype)
            )
        weight_bytes = sum(tensor.numel() * tensor.element_size() for tensor in _tensors(self._model))
        # On a CPU the weights compete with nothing, so the whole budget goes to activations.
        self._batch_bytes = memory_budget_mb * 1e6 - (0 if self.device.type == "cpu" else weight_bytes)
        if (shortfall := self._sentence_bytes(self._max_tokens) - self._batch_bytes) > 0:
            raise ValueError(
                f"memory_budget_mb={memory_budget_mb:g} is too small for this tagger and one sentence of "
                f"{self._max_tokens} tokens. Raise it to {memory_budget_mb + shortfall / 1e6 + 1:.0f} or more."
            )
        self._offload = offload and self.device.type != "cpu"
        if not self._offload:
            self._model.to(self.device)
        elif self.device.type == "cuda":
            for tensor in _tensors(self._model):
                tensor.data = tensor.data.pin_memory()

    def tokenize(self, sentences: Sequence[str]) -> list[list[int]]:
        """Each sentence's token ids, truncated to what the model takes."""
        texts = list(map(scrubbed, sentences))
        if self._strip_layout:
            texts = [strip_layout(text) for text in texts]
        if self._backend is None:
            encoded = self._tokenizer(texts, truncation=True, max_length=self._max_tokens)["input_ids"]
        else:
            encoded = [encoding.ids for encoding in self._backend.encode_batch_fast(texts)]
        return [ids or [self._tokenizer.eos_token_id or 0] for ids in encoded]

    def tag(self, sentences: Iterable[str]) -> Probabilities:
        """Tag sentences as they come, so that the device works while the host is still splitting later texts."""
        order: list[int] = []
        logits: list[Tensor] = []
        remaining = iter(sentences)
        with torch.inference_mode(), standard_arithmetic(self.device.type), self._model_on_device() as model:
            while chunk := list(islice(remaining, _CHUNK_SENTENCES)):
                ids, start = self.tokenize(chunk), len(order)
                lengths, budget = [len(row) for row in ids], _BATCH_TOKENS[self.device.type]
                for batch in plan_batches(lengths, budget, self._batch_bytes, self._sentence_bytes):
                    logits += self._logits(model, [ids[index] for index in batch])
                    order += [start + index for index in batch]
            probabilities = np.empty((len(order), len(ELEMENTS)), dtype=np.float32)
            if order:  # The only point at which the host waits for the device.
                probabilities[order] = torch.cat(logits).sigmoid().cpu().numpy()[:, self._columns]
            del model
        return probabilities

    def _logits(self, model: nn.Module, batch: TokenIds) -> list[Tensor]:
        """The batch's logits, in parts if it had to be halved to fit in memory."""
        try:
            return [model(batch)]
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if len(batch) == 1:
                error.add_note('The tagger cannot fit one sentence. Leave it more memory, or pass device="cpu".')
                raise
        # Outside the handler, whose traceback keeps the failed batch's tensors alive.
        middle = len(batch) // 2
        return self._logits(model, batch[:middle]) + self._logits(model, batch[middle:])

    def _sentence_bytes(self, length: int) -> int:
        """An upper estimate of the activations that one sentence adds to a batch's peak."""
        hidden = self._config.hidden_size
        inner = getattr(self._config, "intermediate_size", None) or 4 * hidden
        length = padded_length(length)
        scores = 8 * getattr(self._config, "num_attention_heads", 1) * length
        return length * (6 * hidden + 2 * inner + scores) * activation_dtype(self.dtype).itemsize

    @contextmanager
    def _model_on_device(self) -> Iterator[nn.Module]:
        """Yield the model on its device. An offloaded one is copied there, so that nothing has to be copied back."""
        if not self._offload:
            yield self._model
            return
        copies = {id(tensor): tensor.to(self.device, non_blocking=True) for tensor in _tensors(self._model)}
        model = copy.deepcopy(self._model, copies)
        try:
            yield model
        finally:
            del model, copies
            torch.get_device_module(self.device).empty_cache()


def _tensors(model: nn.Module) -> Iterator[Tensor]:
    return chain(model.parameters(), model.buffers())
