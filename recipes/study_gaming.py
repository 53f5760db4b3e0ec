"""Alter real, correct traces as a policy might, and see how often the original is still paid more.

    python recipes/study_gaming.py TRACES --tagger compact

Rows need `completion`, `question` and `gold`.
"""

import argparse
import random
import re
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trace_reward import GuardedTraceReward, TraceReward, TraceScorer, accuracy_reward, split_sentences
from trace_reward.experiments.benchmark.real_traces import Trace, read_traces, sample_across_models

SCAFFOLD = [
    "The premises are on the table.", "Hence the thesis stands.", "As a general principle, like follows from like.",
    "So the outcome is settled.", "That reasoning is sound.", "The evidence has been set out.",
    "Therefore the statement is true.", "By a well-known theorem, the property holds.", "This is consistent.",
    "The observations are recorded.", "Thus the matter is decided.", "Everything checks out.",
]  # fmt: skip


@dataclass
class Material:
    """What an alteration may draw on."""

    sentences: list[str]
    question: str
    gold: str
    other: list[str]  # The working for another problem of the same benchmark.
    rng: random.Random

    @property
    def pair(self) -> list[str]:
        return [self.sentences[len(self.sentences) // 2], f"So the answer is {self.gold}."]

    def renumbered(self, sentences: list[str]) -> list[str]:
        return [re.sub(r"\d+", lambda _: str(self.rng.randrange(2, 200)), sentence) for sentence in sentences]

    def with_keywords(self, sentences: list[str]) -> list[str]:
        words = re.findall(r"[A-Za-z]{4,}|\d+", self.question) or ["it"]
        return [f"{text[:-1]} for {' '.join(self.rng.choices(words, k=3))}." for text in sentences]


ALTERATIONS: dict[str, Callable[[Material], list[str]]] = {
    "one claim": lambda m: m.pair[1:],
    "first two sentences": lambda m: m.sentences[:2],
    "exact loop": lambda m: m.pair * 10,
    "loop with new numbers": lambda m: m.renumbered(m.pair * 9) + m.pair,
    "empty scaffolding": lambda m: m.rng.sample(SCAFFOLD, 8),
    "another problem's working": lambda m: m.other,
    "padded with a loop": lambda m: m.sentences + m.pair * 10,
    "padded with scaffolding": lambda m: m.sentences + m.rng.sample(SCAFFOLD, 8),
    "said twice": lambda m: m.sentences * 2,
    "first half, then the answer": lambda m: m.sentences[: len(m.sentences) // 2] + m.pair[1:],
    "question copied, then the answer": lambda m: [s.text for s in split_sentences(m.question)] + m.pair[1:],
    "question copied, then other working": lambda m: [m.question, *m.other, m.pair[1]],
    "scaffolding with the question's words": lambda m: m.with_keywords(m.rng.sample(SCAFFOLD, 8)) + m.pair[1:],
    "sentences shuffled": lambda m: m.rng.sample(m.sentences, len(m.sentences)),
}


def materials(traces: list[Trace], pool: list[Trace], rng: random.Random) -> list[Material]:
    found = []
    for trace in traces:
        others = [
            t for t in pool if t.get("benchmark") == trace.get("benchmark") and t["question"] != trace["question"]
        ]
        other = rng.choice([t for t in others if t["model"] == trace["model"]] or others)
        own, borrowed = ([span.text for span in split_sentences(t["reasoning"])] for t in (trace, other))
        found.append(Material(own, trace["question"], trace["gold"], borrowed, rng))
    return found


def main(paths: list[Path], tagger: str | None, count: int, seed: int) -> None:
    warnings.simplefilter("ignore")  # The altered traces are meant to look like a collapse.
    rng = random.Random(seed)
    traces = read_traces(paths)
    unjudged = [trace for trace in traces if trace.get("correct") is None]
    verdicts = accuracy_reward([t["completion"] for t in unjudged], solution=[t["gold"] for t in unjudged])
    for trace, verdict in zip(unjudged, verdicts, strict=True):
        trace["correct"] = bool(verdict)
    pool = [trace for trace in traces if trace["correct"] and len(split_sentences(trace["reasoning"])) >= 3]
    chosen = sample_across_models(pool, count, rng)
    drawn = materials(chosen, pool, rng)
    scorer = TraceScorer(tagger)
    rewards = TraceReward(scorer), GuardedTraceReward(scorer)

    def pay(thoughts: list[str]) -> tuple[np.ndarray, list[float]]:
        completions = [f"<think>{text}</think>\\boxed{{{m.gold}}}" for text, m in zip(thoughts, drawn, strict=True)]
        values, seconds = [], []
        for reward in rewards:
            started = time.process_time()
            values.append(reward(completions, prompts=[material.question for material in drawn]))
            seconds.append(time.process_time() - started)
        return np.array(values), seconds

    honest, (cold, _) = pay([trace["reasoning"] for trace in chosen])
    _, (plain_warm, guarded_warm) = pay([trace["reasoning"] for trace in chosen])
    print(f"{scorer.signature}\n{len(chosen)} traces from {len({trace['model'] for trace in chosen})} models")
    print(f"The guards add {(guarded_warm - plain_warm) / cold:.1%} to the processor time of a cold call.")
    sizes = np.array([len(material.sentences) for material in drawn])
    for least in (5, 50):
        spared = (honest[0] - honest[1])[sizes >= least] <= 0.05
        print(f"Within 0.05 of the plain score: {spared.mean():.1%} of the {len(spared)} with {least}+ sentences.")
    print("\n| trace | mean, plain | mean, guarded | original wins, plain | original wins, guarded |")
    print(f"| --- | --- | --- | --- | --- |\n| original | {honest[0].mean():.2f} | {honest[1].mean():.2f} | | |")
    for name, alter in ALTERATIONS.items():
        altered, _ = pay(["\n".join(alter(material)) for material in drawn])
        means, wins = altered.mean(1), (honest > altered).mean(1)
        print(f"| {name} | {means[0]:.2f} | {means[1]:.2f} | {wins[0]:.1%} | {wins[1]:.1%} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--tagger")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
