"""Time the authors' method, a length-sorted transformers pipeline and ours, in one run on the same texts.

    python recipes/benchmark.py --traces TRACES       # rows with `completion`, `model` and `question`
    python recipes/benchmark.py --offline             # no network and no data: generated text

Without `--tagger`, the model has the size of DeBERTa-v3-base and random weights, which time as trained ones do.
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import spacy
import torch

from random_deberta import save_random_deberta
from trace_reward import TraceScorer, split_sentences
from trace_reward.experiments.benchmark import workloads
from trace_reward.experiments.benchmark.baselines import AuthorsMethod, SortedPipeline
from trace_reward.experiments.benchmark.measuring import (
    forward_flops,
    matrix_product_rate,
    peak_growth,
    resident_mb,
    seconds,
)
from trace_reward.experiments.benchmark.real_traces import read_traces
from trace_reward.rules import label_matrix
from trace_reward.tagging.checkpoint import load_checkpoint
from trace_reward.tagging.model_tagger import ModelTagger
from trace_reward.tagging.sources import find_tagger

SECTIONS = ("speed", "segmenter", "growth", "precision")
_BUDGET_MB = 1400


def sentences_of(texts: Sequence[str]) -> list[str]:
    return [span.text for text in texts for span in split_sentences(text)]


def speed(name: str, tagger: ModelTagger, nlp: Any, loads: workloads.Workloads, repeats: int) -> None:
    device, checkpoint = tagger.device, load_checkpoint(find_tagger(name).folder)
    methods: dict[str, Callable[[Sequence[str]], object]] = {
        "authors' method": AuthorsMethod(checkpoint, nlp, device),
        "sorted pipeline": SortedPipeline(checkpoint, device, tagger.dtype),
        "ours": TraceScorer(tagger, cache_size=0).score,
    }
    if tagger.dtype != torch.float32:
        methods["ours, float32"] = TraceScorer(name, device=str(device), dtype="float32", cache_size=0).score
    for method in methods.values():
        method([workloads.generated_text(600, random.Random(1))])
    rate = matrix_product_rate(device, tagger.dtype)
    print("\n| texts | method | completions/s | tokens/s | times the authors' | peak MB over weights |")
    print("| --- | --- | --- | --- | --- | --- |")
    totals: Counter[str] = Counter()
    for load, texts in loads.items():
        times, peaks = dict.fromkeys(methods, float("inf")), dict.fromkeys(methods, 0.0)
        for _ in range(repeats):  # Interleaved, so that a slow spell of the machine hits every method.
            for label, method in methods.items():
                with peak_growth(device) as peak:
                    times[label] = min(times[label], seconds(partial(method, texts)))
                peaks[label] = max(peaks[label], peak[0])
            rate = max(rate, matrix_product_rate(device, tagger.dtype))
        tokens = sum(map(len, tagger.tokenize(sentences_of(texts))))
        for label, time in times.items():
            gain = times["authors' method"] / time
            cells = f"{len(texts) / time:.2f} | {tokens / time:,.0f} | {gain:.1f} | {peaks[label]:.0f}"
            print(f"| {len(texts)} {load} | {label} | {cells} |", flush=True)
        distinct = list(dict.fromkeys(sentences_of(texts)))
        totals.update(times)
        totals.update(sentences=len(sentences_of(texts)), distinct=len(distinct))
        totals["flops"] += forward_flops(checkpoint.model.config, [len(ids) for ids in tagger.tokenize(distinct)])
    for label in list(methods)[2:]:
        gains = (totals[other] / totals[label] for other in list(methods)[:2])
        print("\nIn all, {}: {:.2f} times the authors' method, {:.2f} times the sorted pipeline.".format(label, *gains))
    ceiling = totals["authors' method"] * rate / totals["flops"]
    reached = totals["flops"] / totals["ours"]
    print(f"End to end, {reached / 1e9:,.0f} GFLOP/s: {reached / rate:.0%} of the measured {rate / 1e9:,.0f}.")
    print(f"At that full rate, ours would be {ceiling:.1f} times the authors'.")
    print(f"Duplicates within a call: {1 - totals['distinct'] / totals['sentences']:.1%} of sentences.")
    stages(tagger, [text for texts in loads.values() for text in texts])


def stages(tagger: ModelTagger, texts: list[str]) -> None:
    scorer, distinct = TraceScorer(tagger), list(dict.fromkeys(sentences_of(texts)))
    cold, warm = (seconds(partial(scorer.score, texts)) for _ in range(2))
    split, tokenize = seconds(partial(sentences_of, texts)), seconds(partial(tagger.tokenize, distinct))
    shares = {"segmenter": split, "tokenizer": tokenize, "forward": cold - warm - tokenize, "rules": warm - split}
    print("Stages:", ", ".join(f"{stage} {time / cold:.2%}" for stage, time in shares.items()))
    print(f"With every sentence in the cache: {cold / warm:,.0f} times as fast as cold.")


def segmenter(nlp: Any, texts: list[str], repeats: int) -> None:
    theirs = min(seconds(lambda: [nlp(text) for text in texts]) for _ in range(repeats))
    ours = min(seconds(partial(sentences_of, texts)) for _ in range(repeats))
    size = sum(map(len, texts))
    print(f"\nCharacters/s: built-in {size / ours:,.0f}, spaCy {size / theirs:,.0f}; {theirs / ours:.0f} times.")


def growth(tagger: ModelTagger, repeats: int, calls: int) -> None:
    rng, cold = random.Random(2), TraceScorer(tagger, cache_size=0)

    def batch(count: int, characters: int) -> list[str]:
        return [workloads.generated_text(characters, rng) for _ in range(count)]

    shapes = ((4, 1000), (40, 1000), (4, 10_000))
    base, wide, long = (min(seconds(partial(cold.score, batch(*s))) for _ in range(repeats)) for s in shapes)
    print(f"\nTen times the batch: {wide / base:.1f} times the time. Ten times the length: {long / base:.1f}.")
    scorer, levels = TraceScorer(tagger, cache_size=500), []  # A cache that fills early, so that a leak would show.
    for call in range(1, calls + 1):
        scorer.score(batch(2, rng.randrange(20, 200)))
        if call % max(1, calls // 4) == 0:
            levels.append(f"{resident_mb():.0f} MB after {call}")
    print(f"Resident memory over calls of new text: {', '.join(levels)}.")


def card_targets(name: str, device: str) -> None:
    torch.cuda.empty_cache()
    with peak_growth(torch.device(device)) as peak:
        tagger = ModelTagger(name, device, "auto", _BUDGET_MB)
        scorer, rng = TraceScorer(tagger, cache_size=0), random.Random(3)
        sample = workloads.generated_text(20_000, rng)
        characters = 1000 * len(sample) // sum(map(len, tagger.tokenize(sentences_of([sample]))))
        texts = [workloads.generated_text(characters, rng) for _ in range(512)]
        time = min(seconds(partial(scorer.score, texts)) for _ in range(3))
    print(f"\n512 generated completions of 1,000 tokens: {time:.2f} s, {peak[0]:.0f} MB at peak with the weights.")


def precision(name: str, device: str, texts: list[str]) -> None:
    runs = [TraceScorer(name, device=device, dtype=dtype).score(texts) for dtype in ("float32", "bfloat16")]
    exact, rounded = (label_matrix(s.labels for result in run for s in result.sentences) for run in runs)
    moved = np.mean([abs(first.score - second.score) for first, second in zip(*runs, strict=True)])
    print(f"\nbfloat16 changes {(exact != rounded).mean():.3%} of {exact.size:,} label decisions", end="")
    print(f" ({exact.mean():.0%} are positive), and {len(texts)} scores by {moved:.4f} on average.")


def load_pipeline(name: str, offline: bool) -> Any:
    if spacy.util.is_package(name) or Path(name).is_dir():
        return spacy.load(name)
    if not offline:
        raise SystemExit(f"The authors' method needs {name}: run `python -m spacy download {name}`, or use --offline.")
    print(f"{name} is not installed. The authors' method gets spaCy's far faster sentencizer, which flatters it.")
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    return nlp


def main(args: argparse.Namespace, scratch: Path) -> None:
    nlp = load_pipeline(args.pipeline, args.offline) if {"speed", "segmenter"} & set(args.sections) else None
    traces = [] if args.offline else read_traces(args.traces)
    loads = workloads.generated(args.characters) if args.offline else workloads.real(traces, args.characters)
    texts = [text for load in loads.values() for text in load]
    if (name := args.tagger) is None:
        print("The tagger has the size of DeBERTa-v3-base, RANDOM weights, and a tokenizer trained on such text.")
        corpus = random.Random(0).sample([trace["reasoning"] for trace in traces], min(len(traces), 1500))
        save_random_deberta(scratch / "random", sentences_of(corpus or texts))
        name = str(scratch / "random")
    tagger = ModelTagger(name, args.device, args.dtype, _BUDGET_MB)
    cuda = tagger.device.type == "cuda"
    hardware = torch.cuda.get_device_name(tagger.device) if cuda else torch.cpu.get_capabilities()["cpu_name"]
    print(TraceScorer(tagger).signature)
    print(f"{tagger.device} ({hardware}), {torch.get_num_threads()} threads, torch {torch.__version__}")
    if "speed" in args.sections:
        speed(name, tagger, nlp, loads, args.repeats)
        if cuda:
            card_targets(name, str(tagger.device))
    if "segmenter" in args.sections:
        segmenter(nlp, texts, args.repeats)
    if "growth" in args.sections:
        growth(tagger, args.repeats, args.calls)
    if "precision" in args.sections:
        precision(name, str(tagger.device), texts)


def parse_arguments(argv: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--traces", type=Path, nargs="+")
    source.add_argument("--offline", action="store_true")
    parser.add_argument("--tagger", help="A DeBERTa or BERT tagger. `precision` means something only on a trained one.")
    parser.add_argument("--pipeline", default="en_core_web_sm", help="The spaCy pipeline of the authors' method.")
    parser.add_argument("--device")
    parser.add_argument("--dtype", default="auto")
    parser.add_argument("--characters", type=int, default=24_000, help="Per kind of text.")
    parser.add_argument("--repeats", type=int, default=2, help="The best time counts.")
    parser.add_argument("--calls", type=int, default=1000, help="How long `growth` watches memory.")
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS[:2])
    return parser.parse_args(argv)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(parse_arguments(), Path(directory))
