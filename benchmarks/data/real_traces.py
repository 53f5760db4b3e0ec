"""Real traces for the benchmark and the studies: rows with `completion`, and often `model`, `question` and `gold`."""

import random
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from trace_reward.files.traces import read_traces
from trace_reward.terminal import printable

Trace = dict[str, Any]


def load_traces(paths: Iterable[Path]) -> list[Trace]:
    """All rows of the given tables, or folders of JSON Lines files, each with its `reasoning` and `answer` added."""
    files = chain.from_iterable(sorted(path.glob("*.jsonl*")) if path.is_dir() else [path] for path in paths)
    try:
        rows = [
            {"model": "", **trace.row.values, "reasoning": trace.parts.reasoning, "answer": trace.parts.answer}
            for file in files
            for trace in read_traces(file, "completion")
        ]
    except (ValueError, OSError) as error:
        raise SystemExit(printable(str(error))) from error
    if not rows:
        raise SystemExit("No traces were found. Give JSON Lines files with a `completion` column, or their folder.")
    return rows


def sample_across_models(traces: Iterable[Trace], count: int, rng: random.Random) -> list[Trace]:
    """Draw equally many from each model, as far as each has enough."""
    by_model = defaultdict(list)
    for trace in traces:
        by_model[trace["model"]].append(trace)
    rounds = zip_longest(*(rng.sample(own, len(own)) for own in by_model.values()))
    return list(islice(filter(None, chain.from_iterable(rounds)), count))
