"""Choose the traces to explain, and line up those of two models."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...files.traces import read_traces
from ...rules import transition_values
from ...scorer import TraceScorer
from ...terminal import printable
from .explanation import Explanation, explain_result

Key = tuple[str, int]  # An id, and how many rows with it came before.


@dataclass(frozen=True)
class Side:
    """One model's traces."""

    name: str
    explanations: list[Explanation]

    @property
    def mean_score(self) -> float:
        """Traces without a sentence are left out, as `score` leaves them."""
        scores = [explanation.result.score for explanation in self.explanations if explanation.steps]
        return sum(scores) / max(len(scores), 1)

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.sum([explanation.counts for explanation in self.explanations], axis=0)


@dataclass(frozen=True)
class Comparison:
    """Every side has one explanation for each of `ids`."""

    ids: list[str]
    sides: list[Side]
    signature: str
    transition_values: NDArray[np.int64]


def compare(ids: Sequence[str], texts: Sequence[tuple[str, list[str]]], scorer: TraceScorer) -> Comparison:
    """`texts` holds each side's name and traces."""
    sides = [
        Side(printable(name), [explain_result(result, scorer.alpha, scorer.rules) for result in scorer.score(traces)])
        for name, traces in texts
    ]
    return Comparison(list(map(printable, ids)), sides, scorer.signature, transition_values(scorer.rules))


def select_traces(
    paths: Sequence[Path], column: str | None, id_column: str | None, ids: Sequence[str], limit: int | None
) -> tuple[list[str], list[tuple[str, list[str]]], int]:
    """The ids and traces for `compare`, and how many more the files have in common. Only those chosen are held."""

    def keyed(path: Path) -> Iterator[tuple[Key, str]]:
        seen: Counter[str] = Counter()
        for trace in read_traces(path, column, id_column):
            name = str(trace.id)
            yield (name, seen[name]), trace.reasoning
            seen[name] += 1

    keys = [dict.fromkeys(key for key, _ in keyed(path)) for path in paths]
    for path, present in zip(paths, keys, strict=True):
        if missing := [name for name in ids if (name, 0) not in present]:
            examples = ", ".join(repr(name) for name, _ in islice(present, 3))
            raise ValueError(f"{path} has no row with the id {missing[0]!r}. Its ids begin {examples}.")
    shared = [key for key in keys[0] if key in keys[-1] and (not ids or key[0] in ids)]
    if not shared:
        raise ValueError(f"{paths[0]} and {paths[-1]} share no id. Name a column that they share with --id-column.")
    chosen = dict.fromkeys(shared[:limit])
    texts = []
    for path in paths:
        found = dict(islice(((key, text) for key, text in keyed(path) if key in chosen), len(chosen)))
        texts.append((str(path), [found[key] for key in chosen]))
    names = [f"{name} (sample {earlier + 1})" if earlier else name for name, earlier in chosen]
    return names, texts, len(shared) - len(chosen)
