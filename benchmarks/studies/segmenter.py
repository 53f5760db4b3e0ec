"""Compare the built-in segmenter with a spaCy pipeline, and measure how much layout moves a score.

python -m benchmarks.studies.segmenter TRACES --tagger compact --models DeepSeek-R1 Qwen2.5-3B-Instruct
"""

import argparse
import random
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from trace_reward import TraceResult, TraceScorer

from ..data.real_traces import load_traces

LAYOUTS: dict[str, Callable[[str], str]] = {
    "display maths made inline": lambda text: re.sub(r"\s*\\\[\s*(.*?)\s*\\\]", r" $\1$", text, flags=re.DOTALL),
    "inline maths made display": lambda text: re.sub(r"\\\((.*?)\\\)", r"\n\\[\n\1\n\\]\n", text),
    "list markers removed": lambda text: re.sub(r"(?m)^[ \t]*(?:\d+\.|[-*]) +", "", text),
    "bold removed": lambda text: text.replace("**", ""),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
}


def scores(results: list[TraceResult]) -> np.ndarray:
    return np.array([result.score for result in results])


def boundaries(results: list[TraceResult]) -> set[tuple[int, int]]:
    return {(index, sentence.start) for index, result in enumerate(results) for sentence in result.sentences[1:]}


def main(paths: list[Path], models: list[str], tagger: str | None, pipeline: str, count: int) -> None:
    traces = load_traces(paths)
    builtin, reference = TraceScorer(tagger), TraceScorer(tagger, segmenter=pipeline)
    print(builtin.signature, reference.signature, sep="\n")
    for model in models:
        texts = [trace["reasoning"] for trace in traces if trace["model"] == model]
        if not texts:
            raise SystemExit(f"No trace is from {model}. The models are: {sorted({t['model'] for t in traces})}.")
        texts = random.Random(0).sample(texts, min(count, len(texts)))
        ours, theirs = builtin.score(texts), reference.score(texts)
        cuts = boundaries(ours), boundaries(theirs)
        print(f"\n{model}, {len(texts)} traces")
        print(f"  boundary F1 {2 * len(cuts[0] & cuts[1]) / (len(cuts[0]) + len(cuts[1])):.3f}")
        print(f"  Pearson r of scores {np.corrcoef(scores(ours), scores(theirs))[0, 1]:.3f}")
        for name, results in (("built-in", ours), ("spaCy", theirs)):
            unlabelled = np.mean([not sentence.labels for result in results for sentence in result.sentences])
            print(f"  {name}: mean score {scores(results).mean():.3f}, unlabelled {unlabelled:.1%}")
        for name, change in LAYOUTS.items():
            if affected := [index for index, text in enumerate(texts) if change(text) != text]:
                moved = scores(builtin.score([change(texts[index]) for index in affected])) - scores(ours)[affected]
                print(f"  {name}: mean absolute change {np.abs(moved).mean():.4f} over {len(affected)} traces")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--models", nargs="+", required=True, help="Values of the `model` column.")
    parser.add_argument("--tagger")
    parser.add_argument("--pipeline", default="en_core_web_sm")
    parser.add_argument("--count", type=int, default=100)
    main(**vars(parser.parse_args()))
