"""The benchmark's smaller sections: the segmenter, growth, and rounding."""

import random
from functools import partial

import numpy as np

from trace_reward import TraceScorer
from trace_reward.rules import label_matrix
from trace_reward.tagging.backends.int8 import can_run_int8

from .measuring import resident_mb, seconds
from .setting import Setting, sentences_of
from .workloads import generated_text


def segmenter(setting: Setting) -> None:
    """Time the built-in segmenter against the authors' spaCy pipeline."""
    if (nlp := setting.spacy_pipeline) is None:
        print("\nThe segmenter is not timed: there is no spaCy to compare it with.")
        return
    texts, repeats = setting.texts, range(setting.options.repeats)
    theirs = min(seconds(lambda: [nlp(text) for text in texts]) for _ in repeats)
    ours = min(seconds(partial(sentences_of, texts)) for _ in repeats)
    size = sum(map(len, texts))
    print(f"\nCharacters/s: built-in {size / ours:,.0f}, spaCy {size / theirs:,.0f}; {theirs / ours:.0f} times.")


def growth(setting: Setting) -> None:
    """Show how time grows with the input, and whether memory grows over many calls."""
    rng, cold = random.Random(2), TraceScorer(setting.tagger, cache_size=0)
    repeats, calls = range(setting.options.repeats), setting.options.calls

    def batch(count: int, characters: int) -> list[str]:
        return [generated_text(characters, rng) for _ in range(count)]

    shapes = ((4, 1000), (40, 1000), (4, 10_000))
    base, wide, long = (min(seconds(partial(cold.score, batch(*shape))) for _ in repeats) for shape in shapes)
    print(f"\nTen times the batch: {wide / base:.1f} times the time. Ten times the length: {long / base:.1f}.")
    scorer, levels = TraceScorer(setting.tagger, cache_size=500), []  # It fills early, so that a leak would show.
    for call in range(1, calls + 1):
        scorer.score(batch(2, rng.randrange(20, 200)))
        if call % max(1, calls // 4) == 0:
            levels.append(f"{resident_mb():.0f} MB after {call}")
    print(f"Resident memory over calls of new text: {', '.join(levels)}.")


def precision(setting: Setting) -> None:
    """Count the labels that differ from float32's: in `--dtype`, or by default in bfloat16 and int8."""
    device = setting.tagger.device

    def labels_and_scores(dtype: str) -> tuple[np.ndarray, np.ndarray]:
        results = TraceScorer(setting.name, device=str(device), dtype=dtype).score(setting.texts)
        labels = label_matrix(sentence.labels for result in results for sentence in result.sentences)
        return labels, np.array([result.score for result in results])

    dtypes = ["bfloat16", "int8"] if can_run_int8(device) else ["bfloat16"]
    exact_labels, exact_scores = labels_and_scores("float32")
    print(f"\n{len(exact_scores)} texts, {exact_labels.size:,} label decisions ({exact_labels.mean():.0%} positive).")
    for dtype in dtypes if setting.options.dtype in ("auto", "float32") else [setting.options.dtype]:
        labels, scores = labels_and_scores(dtype)
        changed, moved = (labels != exact_labels).mean(), np.abs(scores - exact_scores).mean()
        print(f"{dtype} changes {changed:.3%} of the decisions, and a score by {moved:.4f} on average.")
