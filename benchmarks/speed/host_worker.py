"""Time one reward or mix on a saved batch, with a tagger whose model costs nothing, and print its CPU seconds.

    python benchmarks/speed/host_worker.py BATCH.json gated TAGGER

It prints its own seconds, those of the child process in which math-verify compares formulas, and how many of its own
went into tokenizing.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import psutil

from trace_reward import TraceReward, TraceScorer, reward_mix, split_completion
from trace_reward.tagging.model_tagger import ModelTagger

GROUP, TOKENS = 8, 1000
_FORMULA = {"completion": r"So it is \boxed{(x+1)^2}.", "question": "Multiply x + 1 by itself.", "gold": "x^2+2x+1"}


class FreeTagger:
    """Tokenizes as a real tagger does, which is the host's work, and leaves the forward pass out."""

    def __init__(self, name: str) -> None:
        self._tokenize, self.seconds = ModelTagger(name, "cpu", "float32").tokenize, 0.0

    def tag(self, sentences: Sequence[str]) -> np.ndarray:
        started = time.process_time()
        self._tokenize(sentences)
        self.seconds += time.process_time() - started
        return np.eye(8, dtype=np.float32)[[len(sentence) % 8 for sentence in sentences]]


class Trainer:
    """What a reward reads of a trainer."""

    processing_class, num_generations, args = None, GROUP, SimpleNamespace(max_completion_length=2 * TOKENS)
    model = SimpleNamespace(training=True)

    def log(self, key: str, value: object) -> None:
        pass


def one_step(name: str, scorer: TraceScorer) -> Callable[[list[dict[str, Any]]], object]:
    """Return a function that rewards a batch as a training step does."""
    log = Trainer().log
    if name == "scorer":
        return lambda rows: scorer.score(split_completion(row["completion"]).reasoning for row in rows)
    rewards = [TraceReward(scorer)] if name == "trace_reward" else reward_mix(name, scorer=scorer).reward_funcs

    def step(rows: list[dict[str, Any]]) -> object:
        keywords = {
            "completions": [[{"role": "assistant", "content": row["completion"]}] for row in rows],
            "prompts": [[{"role": "user", "content": row["question"]}] for row in rows],
            "solution": [row["gold"] for row in rows],
            "completion_ids": [[7] * TOKENS] * len(rows),
            "truncated": [False] * len(rows),
        }
        return [reward(**keywords, log_metric=log, log_extra=log) for reward in rewards]

    return step


def cpu_seconds() -> np.ndarray:
    """Return the seconds that this process has used, and those of its children, living or ended."""
    process = psutil.Process()
    living = sum(child.cpu_times().user + child.cpu_times().system for child in process.children())
    ended = process.cpu_times().children_user + process.cpu_times().children_system
    return np.array([time.process_time(), living + ended])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    batch, tagger = json.loads(Path(sys.argv[1]).read_text()), FreeTagger(sys.argv[3])
    reward_step = one_step(sys.argv[2], TraceScorer(tagger))
    # Imports, patterns and the child load here, on texts that the timed call does not hold.
    reward_step(batch[:GROUP] + [_FORMULA] * GROUP)
    started, tagger.seconds = cpu_seconds(), 0.0
    reward_step(batch[GROUP:])
    print(*cpu_seconds() - started, tagger.seconds)
