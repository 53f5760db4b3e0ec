"""Compare our forward with stock transformers, and our lower precisions with float32, on a tagger's own weights."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open

from ...tagging import Probabilities
from ...tagging.backends import packed
from ...tagging.checkpoint import Checkpoint, load_checkpoint
from ...tagging.devices import tagger_device
from ...tagging.identity import identify
from ...tagging.layout import strip_layout
from ...tagging.model_tagger import ModelTagger
from ...tagging.sources import find_tagger

TOLERANCE = 1e-4  # Rounding in float32 moves a probability by about 1e-6.
_IDENTITY_TOLERANCE = 1e-6
_THRESHOLD = 0.5
_TIMED_SENTENCES = 100


@dataclass(frozen=True)
class Difference:
    """How two sets of probabilities for the same sentences differ."""

    largest: float
    labels_changed: int
    labels: int
    sentences_changed: int

    @classmethod
    def between(cls, first: Probabilities, second: Probabilities) -> "Difference":
        changed = (first >= _THRESHOLD) != (second >= _THRESHOLD)
        return cls(float(np.abs(first - second).max()), int(changed.sum()), changed.size, int(changed.any(1).sum()))


@dataclass(frozen=True)
class Pooler:
    """A skipped pooler: the largest gap between its weights and the identity's, and the effect of applying it."""

    distance: float
    effect: Difference

    @property
    def is_identity(self) -> bool:
        return self.distance <= _IDENTITY_TOLERANCE


@dataclass(frozen=True)
class Int8:
    """What int8 changes against float32, and how many times as fast it is as `baseline`, the dtype of `auto`."""

    difference: Difference
    speedup: float
    baseline: str


@dataclass(frozen=True)
class TaggerCheck:
    """All that `trace-reward check` finds."""

    name: str
    architecture: str
    parameters: int
    device: str
    fast_forward: bool
    forward: Difference
    skips_pooler: bool
    pooler: Pooler | None  # None if scoring applies it, or the checkpoint has none.
    bfloat16: Difference
    int8: Int8 | str  # Or why it cannot run.

    @property
    def passed(self) -> bool:
        return self.forward.largest <= TOLERANCE  # False for NaN too.


def check_tagger(name: str, sentences: Sequence[str], device: str | None) -> TaggerCheck:
    """Run every comparison. The reference runs on the CPU in float32, so a fault of the device shows too."""
    device = str(tagger_device(device))
    ours = ModelTagger(name, device, "float32").tag(sentences)
    bf16_probabilities = ModelTagger(name, device, "bfloat16").tag(sentences)
    source = find_tagger(name)
    checkpoint = load_checkpoint(source.folder)
    model = checkpoint.model
    reference, own_head = _stock_probabilities(checkpoint, sentences)
    pooler = None
    if checkpoint.skips_pooler and not _lacks_pooler(source.folder):
        dense = model.pooler.dense
        distance = max((dense.weight - torch.eye(len(dense.weight))).abs().max(), dense.bias.abs().max())
        pooler = Pooler(float(distance), Difference.between(reference, own_head))
    return TaggerCheck(
        name=source.name,
        architecture=model.config.model_type,
        parameters=model.num_parameters(),
        device=device,
        fast_forward=packed.supports(model.config),
        forward=Difference.between(reference, ours),
        skips_pooler=checkpoint.skips_pooler,
        pooler=pooler,
        bfloat16=Difference.between(ours, bf16_probabilities),
        int8=_check_int8(name, device, sentences, ours),
    )


def _check_int8(name: str, device: str, sentences: Sequence[str], exact: Probabilities) -> Int8 | str:
    try:
        int8 = ModelTagger(name, device, "int8")
    except ValueError as refusal:
        return str(refusal)
    default = ModelTagger(name, device, "auto")
    timed = sentences[:_TIMED_SENTENCES]
    rounds = [[_seconds(tagger, timed) for tagger in (default, int8)] for _ in range(2)]  # The first compiles kernels.
    default_seconds, int8_seconds = np.min(rounds, axis=0)
    return Int8(Difference.between(exact, int8.tag(sentences)), default_seconds / int8_seconds, identify(default).dtype)


def _seconds(tagger: ModelTagger, sentences: Sequence[str]) -> float:
    started = time.perf_counter()
    tagger.tag(sentences)
    return time.perf_counter() - started


@torch.inference_mode()
def _stock_probabilities(checkpoint: Checkpoint, sentences: Sequence[str]) -> tuple[Probabilities, Probabilities]:
    """Stock probabilities with the head that scoring uses, and with the model's own, one sentence at a time."""
    model = checkpoint.model
    scoring, own = [], []
    for sentence in sentences:
        text = sentence.encode(errors="replace").decode()
        text = strip_layout(text) if checkpoint.strip_layout else text
        inputs = checkpoint.tokenizer(text, truncation=True, max_length=checkpoint.max_tokens, return_tensors="pt")
        output = model(**inputs, output_hidden_states=True)
        own.append(output.logits)
        scoring.append(model.classifier(output.hidden_states[-1][:, 0]) if checkpoint.skips_pooler else output.logits)
    first, second = (torch.cat(logits).sigmoid().numpy()[:, checkpoint.columns] for logits in (scoring, own))
    return first, second


def _lacks_pooler(folder: Path) -> bool:
    """Whether the weights hold no pooler. Transformers then fills in a random one, which tells nothing."""
    names: list[str] = []
    for path in folder.glob("*.safetensors"):
        with safe_open(path, "pt") as weights:
            names += weights.keys()
    return bool(names) and not any(name.startswith("pooler.") for name in names)
