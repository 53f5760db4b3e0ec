"""The tagger under ONNX Runtime and OpenVINO, the fastest peers on a CPU. The dev extra installs both."""

import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from trace_reward.elements import ELEMENTS
from trace_reward.tagging import Probabilities
from trace_reward.tagging.checkpoint import TaggerCheckpoint
from trace_reward.tagging.layout import strip_layout

from .baselines import CPU_BATCH, StockLogits

_INPUTS = ["input_ids", "attention_mask"]

Runtime = Callable[[dict[str, np.ndarray]], np.ndarray]  # From a padded batch to its logits.


class ExportedTagger:
    """A `Tagger` on a runtime: sentences sorted by their token count, in batches of 32."""

    def __init__(self, checkpoint: TaggerCheckpoint, runtime: Runtime) -> None:
        self._checkpoint = checkpoint
        self._runtime = runtime

    def tag(self, sentences: Sequence[str]) -> Probabilities:
        checkpoint, tokenizer = self._checkpoint, self._checkpoint.tokenizer
        texts = [strip_layout(text) if checkpoint.strip_layout else text for text in sentences]
        ids = tokenizer(texts, truncation=True, max_length=checkpoint.max_tokens)["input_ids"]
        order = sorted(range(len(ids)), key=lambda index: len(ids[index]))
        logits = np.empty((len(ids), len(ELEMENTS)), dtype=np.float32)
        for start in range(0, len(order), CPU_BATCH):
            batch = order[start : start + CPU_BATCH]
            inputs = tokenizer.pad({"input_ids": [ids[index] for index in batch]}, return_tensors="np")
            logits[batch] = self._runtime({name: inputs[name] for name in _INPUTS})
        return torch.from_numpy(logits).sigmoid().numpy()[:, checkpoint.columns]


def export(checkpoint: TaggerCheckpoint, path: Path) -> Path:
    """Save the stock model as ONNX, which both runtimes read."""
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
    return path


def onnx_runtime(model: Path, dtype: str) -> Runtime:
    """Load a model on as many threads as torch has: in float32, or in int8 by dynamic quantization."""
    import onnxruntime
    from onnxruntime.quantization import QuantType, quantize_dynamic

    if dtype == "int8":
        quantized = model.with_stem("int8")
        quantize_dynamic(model, quantized, weight_type=QuantType.QInt8)
        model = quantized
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda inputs: session.run(None, inputs)[0]


def openvino_runtime(model: Path, dtype: str) -> Runtime:
    """Load a model on as many threads as torch has, in float32 or bfloat16."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # The import would send a usage report.
    import openvino

    precision = {"float32": "f32", "bfloat16": "bf16"}[dtype]
    settings = {"INFERENCE_PRECISION_HINT": precision, "INFERENCE_NUM_THREADS": torch.get_num_threads()}
    compiled = openvino.Core().compile_model(model, "CPU", settings)
    return lambda inputs: compiled(inputs)[0]
