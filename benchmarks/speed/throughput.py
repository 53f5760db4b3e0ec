"""The benchmark's main section: our scorer against its peers, on the same texts."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter
from typing import Any

from trace_reward import TraceScorer
from trace_reward.scorer import TraceResult
from trace_reward.tagging import Tagger, identify
from trace_reward.tagging.backends import packed
from trace_reward.tagging.backends.int8 import can_run_int8
from trace_reward.tagging.backends.layers import activation_dtype
from trace_reward.tagging.checkpoint import TaggerCheckpoint, load_checkpoint
from trace_reward.tagging.model_tagger import ModelTagger
from trace_reward.tagging.sources import find_tagger

from .baselines import AuthorsMethod, SortedPipeline
from .exported import ExportedTagger, export, onnx_runtime, openvino_runtime
from .measuring import forward_flops, matrix_product_rate, peak_growth, product_seconds, seconds
from .setting import Setting, is_installed, sentences_of
from .workloads import generated_text

PEERS = ("authors", "pipeline", "onnx", "openvino")
_RUNTIMES = {
    "onnx": ("ONNX Runtime", "onnxruntime", onnx_runtime, ("float32", "int8")),
    "openvino": ("OpenVINO", "openvino", openvino_runtime, ("float32", "bfloat16")),
}
_PRECISIONS = ("float32", "bfloat16", "int8")  # From the finest to the coarsest.

Method = Callable[[Sequence[str]], object]


def speed(setting: Setting) -> None:
    """Time one call on all the texts, as in a training step, with every method in turn."""
    checkpoint = load_checkpoint(find_tagger(setting.name).folder)
    taggers = {f"ours, {identify(tagger).dtype}": tagger for tagger in _our_taggers(setting, checkpoint)}
    peers = _peers(setting, checkpoint)
    methods = peers | {label: _uncached(tagger) for label, tagger in taggers.items()}
    texts, device = setting.texts, setting.tagger.device
    for method in methods.values():
        method([generated_text(600, random.Random(1))])

    times, peaks = dict.fromkeys(methods, float("inf")), dict.fromkeys(methods, 0.0)
    rates = dict.fromkeys(taggers, 0.0)
    results: dict[str, Any] = {}
    for _ in range(setting.options.repeats):  # In turns, so that a slow spell of the machine hits every method.
        for label, method in methods.items():
            with peak_growth(device) as peak:
                started = perf_counter()
                results[label] = method(texts)  # They are on the host, so the device has finished.
                times[label] = min(times[label], perf_counter() - started)
            peaks[label] = max(peaks[label], peak[0])
            if label in taggers:
                rates[label] = max(rates[label], matrix_product_rate(device, taggers[label].dtype))

    sentences = sentences_of(texts)
    distinct = list(dict.fromkeys(sentences))
    tokens = sum(map(len, setting.tagger.tokenize(sentences)))
    repeats = 1 - len(distinct) / len(sentences)
    print(f"\n{len(texts)} completions, {tokens:,} tokens, {len(sentences):,} sentences ({repeats:.1%} repeats).\n")
    header = ["method", "seconds", "tokens/s", "peak MB over weights", "labels unlike ours in float32"]
    header += [f"times slower than {our}" for our in taggers]
    print("|", " | ".join(header), "|\n" + "| --- " * len(header) + "|")
    for label, time in times.items():
        ratios = " | ".join(f"{time / times[our]:.2f}" for our in taggers)
        changed = _changed_labels(results[label], results["ours, float32"])
        print(f"| {label} | {time:.2f} | {tokens / time:,.0f} | {peaks[label]:.0f} | {changed} | {ratios} |")
    print()
    flops = forward_flops(checkpoint.model.config, [len(ids) for ids in setting.tagger.tokenize(distinct)])
    for label, rate in rates.items():
        # A coarser precision changes more labels, so such a peer is no rival.
        rivals = [peer for peer in peers if _coarseness(peer) <= _coarseness(label)]
        if fastest := min(rivals, key=times.__getitem__, default=None):
            print(f"{label}: {times[fastest] / times[label]:.2f} times its fastest peer ({fastest}).")
        reached = flops / times[label]
        print(f"{label}: {reached / 1e9:,.0f} GOP/s, {reached / rate:.0%} of a bare product's {rate / 1e9:,.0f}.")
        if device.type == "cpu":
            with_weights, in_attention, whole = product_seconds(partial(methods[label], texts))
            shares = f"{with_weights / whole:.0%} with weights, and {in_attention / whole:.0%} in attention"
            print(f"{label}: the matrix products' share of the call is {shares}.")


def stages(setting: Setting) -> None:
    """Split our time between the segmenter, tokenizer, forward and rules."""
    texts, tagger = setting.texts, setting.tagger
    scorer, distinct = TraceScorer(tagger), list(dict.fromkeys(sentences_of(texts)))
    cold, warm = (seconds(partial(scorer.score, texts)) for _ in range(2))
    split, tokenize = seconds(partial(sentences_of, texts)), seconds(partial(tagger.tokenize, distinct))
    shares = {"segmenter": split, "tokenizer": tokenize, "forward": cold - warm - tokenize, "rules": warm - split}
    print("\nStages:", ", ".join(f"{stage} {time / cold:.2%}" for stage, time in shares.items()))
    print(f"With every sentence in the cache: {cold / warm:,.0f} times as fast as cold.")


def _changed_labels(results: list[Any], exact: list[TraceResult]) -> str:
    """Count the label decisions that differ. The methods on stock transformers return scores alone."""
    if not isinstance(results[0], TraceResult):
        return "-"
    found, expected = ([one.labels for result in side for one in result.sentences] for side in (results, exact))
    return str(sum(len(ours ^ theirs) for ours, theirs in zip(found, expected, strict=True)))


def _coarseness(label: str) -> int:
    return _PRECISIONS.index(label.rpartition(", ")[2])


def _uncached(tagger: Tagger) -> Method:
    return TraceScorer(tagger, cache_size=0).score


def _our_taggers(setting: Setting, checkpoint: TaggerCheckpoint) -> list[ModelTagger]:
    """The tagger as it was asked for, in float32, and in int8 where that can run."""
    device, dtypes = setting.tagger.device, ["float32"]
    if can_run_int8(device) and packed.supports(checkpoint.model.config):
        dtypes.append("int8")
    others = [dtype for dtype in dtypes if dtype != identify(setting.tagger).dtype]
    return [setting.tagger, *(ModelTagger(setting.name, str(device), dtype) for dtype in others)]


def _peers(setting: Setting, checkpoint: TaggerCheckpoint) -> dict[str, Method]:
    device, wanted = setting.tagger.device, setting.options.peers
    peers: dict[str, Method] = {}
    if "authors" in wanted:
        peers["authors' method (our rewrite), float32"] = AuthorsMethod(checkpoint, setting.spacy_pipeline, device)
    if "pipeline" in wanted:
        dtype = activation_dtype(setting.tagger.dtype)
        peers[f"sorted pipeline, {str(dtype).removeprefix('torch.')}"] = SortedPipeline(checkpoint, device, dtype)
    model = setting.scratch / "float32.onnx"
    for peer, (title, package, load, dtypes) in _RUNTIMES.items():
        if peer not in wanted:
            continue
        if device.type != "cpu" or not is_installed("onnx", package):
            print(f"{title} is left out. It is timed on a CPU, with the packages onnx and {package} installed.")
            continue
        if not model.exists():
            export(checkpoint, model)
        peers |= {f"{title}, {dtype}": _uncached(ExportedTagger(checkpoint, load(model, dtype))) for dtype in dtypes}
    return peers
