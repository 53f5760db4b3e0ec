"""The tagger under ONNX Runtime, the fastest peer on a CPU. It needs onnx and onnxruntime, from the dev extra."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from trace_reward.elements import ELEMENTS
from trace_reward.tagging import Probabilities
from trace_reward.tagging.checkpoint import TaggerCheckpoint
from trace_reward.tagging.layout import strip_layout

from .baselines import CPU_BATCH, StockLogits

_INPUTS = ["input_ids", "attention_mask"]


class OnnxTagger:
    """A `Tagger` on a stock export: sentences sorted by their token count, in batches of 32, on torch's threads.

    Args:
        folder: Where the exported model is kept, for the next `OnnxTagger` of this checkpoint.
        int8: Whether to apply ONNX Runtime's dynamic quantization.
    """

    def __init__(self, checkpoint: TaggerCheckpoint, folder: Path, int8: bool) -> None:
        self._checkpoint = checkpoint
        exported, quantized = folder / "float32.onnx", folder / "int8.onnx"
        if not exported.exists():
            _export(checkpoint, exported)
        if int8:
            quantize_dynamic(exported, quantized, weight_type=QuantType.QInt8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self._session = onnxruntime.InferenceSession(
            quantized if int8 else exported, options, providers=["CPUExecutionProvider"]
        )

    def tag(self, sentences: Sequence[str]) -> Probabilities:
        checkpoint, tokenizer = self._checkpoint, self._checkpoint.tokenizer
        texts = [strip_layout(text) if checkpoint.strip_layout else text for text in sentences]
        ids = tokenizer(texts, truncation=True, max_length=checkpoint.max_tokens)["input_ids"]
        order = sorted(range(len(ids)), key=lambda index: len(ids[index]))
        logits = np.empty((len(ids), len(ELEMENTS)), dtype=np.float32)
        for start in range(0, len(order), CPU_BATCH):
            batch = order[start : start + CPU_BATCH]
            inputs = tokenizer.pad({"input_ids": [ids[index] for index in batch]}, return_tensors="np")
            [logits[batch]] = self._session.run(None, {name: inputs[name] for name in _INPUTS})
        return torch.from_numpy(logits).sigmoid().numpy()[:, checkpoint.columns]


def _export(checkpoint: TaggerCheckpoint, path: Path) -> None:
    example = checkpoint.tokenizer(["So it is 4.", "Wait."], padding=True, return_tensors="pt")
    with warnings.catch_warnings(action="ignore"):  # The tracer warns of every Python condition on a shape.
        torch.onnx.export(
            StockLogits(checkpoint).eval(),
            tuple(example[name] for name in _INPUTS),
            path,
            input_names=_INPUTS,
            dynamic_axes={name: {0: "sentences", 1: "tokens"} for name in _INPUTS},
            dynamo=False,
        )
