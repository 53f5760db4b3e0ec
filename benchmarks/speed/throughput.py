"""The benchmark's main section: our scorer against its peers, on the same texts."""

import random
from collections.abc import Callable, Sequence
from functools import partial

from trace_reward import TraceScorer
from trace_reward.tagging import Tagger, identify
from trace_reward.tagging.backends import packed
from trace_reward.tagging.backends.int8 import can_run_int8
from trace_reward.tagging.backends.layers import activation_dtype
from trace_reward.tagging.checkpoint import TaggerCheckpoint, load_checkpoint
from trace_reward.tagging.model_tagger import ModelTagger
from trace_reward.tagging.sources import find_tagger

from .baselines import AuthorsMethod, SortedPipeline
from .measuring import forward_flops, matrix_product_rate, peak_growth, seconds
from .setting import Setting, is_installed, sentences_of
from .workloads import generated_text

PEERS = ("authors", "pipeline", "onnx")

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
    for _ in range(setting.options.repeats):  # In turns, so that a slow spell of the machine hits every method.
        for label, method in methods.items():
            with peak_growth(device) as peak:
                times[label] = min(times[label], seconds(partial(method, texts)))
            peaks[label] = max(peaks[label], peak[0])
            if label in taggers:
                rates[label] = max(rates[label], matrix_product_rate(device, taggers[label].dtype))

    sentences = sentences_of(texts)
    distinct = list(dict.fromkeys(sentences))
    tokens = sum(map(len, setting.tagger.tokenize(sentences)))
    repeats = 1 - len(distinct) / len(sentences)
    print(f"\n{len(texts)} completions, {tokens:,} tokens, {len(sentences):,} sentences ({repeats:.1%} repeats).\n")
    header = ["method", "seconds", "tokens/s", "peak MB over weights", *(f"times slower than {our}" for our in taggers)]
    print("|", " | ".join(header), "|\n" + "| --- " * len(header) + "|")
    for label, time in times.items():
        ratios = " | ".join(f"{time / times[our]:.2f}" for our in taggers)
        print(f"| {label} | {time:.2f} | {tokens / time:,.0f} | {peaks[label]:.0f} | {ratios} |")
    print()
    flops = forward_flops(checkpoint.model.config, [len(ids) for ids in setting.tagger.tokenize(distinct)])
    for label, rate in rates.items():
        # A peer in int8 changes labels, so it is no rival to a method that does not.
        rivals = [peer for peer in peers if label.endswith("int8") or not peer.endswith("int8")]
        if fastest := min(rivals, key=times.__getitem__, default=None):
            print(f"{label}: {times[fastest] / times[label]:.2f} times its fastest peer ({fastest}).")
        reached = flops / times[label]
        print(f"{label}: {reached / 1e9:,.0f} GOP/s, {reached / rate:.0%} of a bare product's {rate / 1e9:,.0f}.")


def stages(setting: Setting) -> None:
    """Split our time between the segmenter, tokenizer, forward and rules."""
    texts, tagger = setting.texts, setting.tagger
    scorer, distinct = TraceScorer(tagger), list(dict.fromkeys(sentences_of(texts)))
    cold, warm = (seconds(partial(scorer.score, texts)) for _ in range(2))
    split, tokenize = seconds(partial(sentences_of, texts)), seconds(partial(tagger.tokenize, distinct))
    shares = {"segmenter": split, "tokenizer": tokenize, "forward": cold - warm - tokenize, "rules": warm - split}
    print("\nStages:", ", ".join(f"{stage} {time / cold:.2%}" for stage, time in shares.items()))
    print(f"With every sentence in the cache: {cold / warm:,.0f} times as fast as cold.")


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
        peers["authors' method (our rewrite)"] = AuthorsMethod(checkpoint, setting.spacy_pipeline, device)
    if "pipeline" in wanted:
        peers["sorted pipeline"] = SortedPipeline(checkpoint, device, activation_dtype(setting.tagger.dtype))
    if "onnx" in wanted and device.type == "cpu" and is_installed("onnx", "onnxruntime"):
        from .onnx_peer import OnnxTagger

        for dtype in ("float32", "int8"):
            peers[f"ONNX Runtime, {dtype}"] = _uncached(OnnxTagger(checkpoint, setting.scratch, dtype == "int8"))
    elif "onnx" in wanted:
        print("ONNX Runtime is left out. It is timed on a CPU, with the packages onnx and onnxruntime installed.")
    return peers
