"""Compare our forward with stock transformers, and our lower precisions with float32, on a tagger's own weights."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import torch
from safetensors import safe_open

from ...surrogates import scrubbed
from ...tagging import Probabilities, identify
from ...tagging.backends import packed
from ...tagging.checkpoint import TaggerCheckpoint, load_checkpoint
from ...tagging.devices import tagger_device
from ...tagging.layout import strip_layout
from ...tagging.model_tagger import ModelTagger
from ...tagging.sources import find_tagger

TOLERANCE = 1e-4  # Rounding in float32 moves a probability by about 1e-6.
_IDENTITY_TOLERANCE = 1e-6
_THRESHOLD = 0.5
_TIMED_SENTENCES = 100


def check_tagger(name: str, sentences: Sequence[str], device: str | None) -> tuple[dict[str, str], bool]:
    """Return each finding in words, and whether our forward matches stock transformers.

    The reference runs on the CPU in float32, so a fault of the device shows too.
    """
    device = str(tagger_device(device))
    ours = ModelTagger(name, device, "float32").tag(sentences)
    source = find_tagger(name)
    checkpoint = load_checkpoint(source.folder)
    model = checkpoint.model
    reference, own_head = _stock_probabilities(checkpoint, sentences)
    passed = bool(np.abs(reference - ours).max() <= TOLERANCE)  # False for NaN too.
    forward = "the fast forward pass" if packed.supports(model.config) else "scoring (this model has no fast path)"
    verdict = "matches" if passed else "DOES NOT MATCH"
    findings = {
        "Loads": f"{source.name} ({model.config.model_type}, {model.num_parameters():,} parameters) on {device}",
        "Labels": f"{(ours >= _THRESHOLD).any(1).sum():,} of the {len(ours):,} sentences get at least one label",
        "Forward": f"{forward} {verdict} stock transformers in float32: {_difference(reference, ours)}",
        "Pooler": _check_pooler(checkpoint, source.folder, _difference(reference, own_head)),
        "bfloat16": _difference(ours, ModelTagger(name, device, "bfloat16").tag(sentences)),
        "int8": _check_int8(name, device, sentences, ours),
    }
    return findings, passed


def _difference(first: Probabilities, second: Probabilities) -> str:
    changed = (first >= _THRESHOLD) != (second >= _THRESHOLD)
    return (
        f"{changed.sum():,} of {changed.size:,} labels change, in {changed.any(1).sum():,} sentences; probabilities "
        f"differ by at most {np.abs(first - second).max():.1e}"
    )


def _check_pooler(checkpoint: TaggerCheckpoint, folder: Path, effect: str) -> str:
    if not checkpoint.skips_pooler:
        return "not checked, because scoring uses this model's own head"
    if _lacks_pooler(folder):
        return "absent from the weights; scoring leaves it out, as the authors' scorer does"
    dense = checkpoint.model.pooler.dense
    distance = max((dense.weight - torch.eye(len(dense.weight))).abs().max().item(), dense.bias.abs().max().item())
    if distance <= _IDENTITY_TOLERANCE:
        return "the identity, so the authors' scorer and the stock pipeline agree"
    return (
        f"not the identity (off by up to {distance:.2g}). Scoring leaves it out, as the authors' scorer does. If it is "
        f"applied, {effect}"
    )


def _check_int8(name: str, device: str, sentences: Sequence[str], exact: Probabilities) -> str:
    try:
        int8 = ModelTagger(name, device, "int8")
    except ValueError as refusal:
        return f"not checked. {refusal}"
    default = ModelTagger(name, device, "auto")
    # The first run compiles kernels, so the faster of two counts.
    default_seconds, int8_seconds = (
        min(repeat(partial(tagger.tag, sentences[:_TIMED_SENTENCES]), number=1, repeat=2)) for tagger in (default, int8)
    )
    speed = f"{default_seconds / int8_seconds:.1f} times as fast as {identify(default).dtype}"
    return f"{_difference(exact, int8.tag(sentences))}; {speed}"


@torch.inference_mode()
def _stock_probabilities(checkpoint: TaggerCheckpoint, sentences: Sequence[str]) -> tuple[Probabilities, Probabilities]:
    """Return the stock probabilities with the head that scoring uses, and with the model's own."""
    model = checkpoint.model
    scoring, own = [], []
    for sentence in map(scrubbed, sentences):
        text = strip_layout(sentence) if checkpoint.strip_layout else sentence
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
