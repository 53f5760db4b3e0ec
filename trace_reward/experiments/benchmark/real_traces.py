"""Real traces for the benchmark and the studies: rows with `completion`, and often `model`, `question` and `gold`."""

import random
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from ... import split_completion
from ...files.tables import read_rows

Trace = dict[str, Any]


def read_traces(paths: Iterable[Path]) -> list[Trace]:
    """Each path is a table, or a folder of JSON Lines files. Adds `reasoning` and `answer` to each row."""
    traces = []
    for file in chain.from_iterable(sorted(path.glob("*.jsonl*")) if path.is_dir() else [path] for path in paths):
        for row in read_rows(file):
            if "completion" not in row.values:
                raise SystemExit(f"{row.place} has no `completion`, only: {', '.join(row.values)}.")
            parts = split_completion(row.values["completion"])
            traces.append({"model": "", **row.values, "reasoning": parts.reasoning, "answer": parts.answer})
    if not traces:
        raise SystemExit("No traces were found. Give JSON Lines files with a `completion` column, or their folder.")
    return traces


def sample_across_models(traces: Iterable[Trace], count: int, rng: random.Random) -> list[Trace]:
    """Equally many from each model, as far as each has enough."""
    by_model = defaultdict(list)
    for trace in traces:
        by_model[trace["model"]].append(trace)
    rounds = zip_longest(*(rng.sample(own, len(own)) for own in by_model.values()))
    return list(islice(filter(None, chain.from_iterable(rounds)), count))
