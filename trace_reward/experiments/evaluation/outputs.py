"""An evaluation's folder: one line for each completion, and the figures that follow from them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy import stats

from ...files.records import FORMAT_VERSION, Record

EVAL_RECORD = "eval.json"
OUTPUTS = "outputs.jsonl"
METRICS = ("accuracy", "strict_accuracy", "trace", "tokens", "truncated")


def read_outputs(folder: Path) -> list[Record]:
    """A last line with no line end was cut short by a kill, and does not count."""
    path = folder / OUTPUTS
    outputs = []
    for number, line in enumerate(path.read_bytes().split(b"\n")[:-1] if path.exists() else [], 1):
        try:
            outputs += [json.loads(line)] if line.strip() else []
        except ValueError as error:
            raise ValueError(f"{path}, line {number} is damaged ({error}). Delete that line to redo it.") from error
    return outputs


def drop_unfinished_line(folder: Path) -> None:
    with (folder / OUTPUTS).open("a+b") as file:
        file.seek(0)
        file.truncate(file.read().rfind(b"\n") + 1)


def append_outputs(folder: Path, outputs: Iterable[Record]) -> None:
    with (folder / OUTPUTS).open("a", encoding="utf-8") as file:
        file.writelines(json.dumps({"format_version": FORMAT_VERSION, **output}) + "\n" for output in outputs)


def by_problem(outputs: Iterable[Record], metric: str) -> list[float]:
    """Each problem's mean over its samples, in the problems' order."""
    values = defaultdict(list)
    for output in outputs:
        values[output["problem"]].append(output[metric])
    return [float(np.mean(values[problem])) for problem in sorted(values)]


def mean_interval(values: Sequence[float]) -> list[float] | None:
    """Student's 95% interval of the mean. None where the values do not vary, and so say nothing of their spread."""
    if np.ptp(values) < 1e-12:
        return None
    return [float(bound) for bound in stats.ttest_1samp(values, 0).confidence_interval()]


def summarize(outputs: Sequence[Record]) -> Record:
    accuracy = by_problem(outputs, "accuracy")
    # Samples of one problem are not independent, so the problem is the unit in both intervals.
    interval = mean_interval(accuracy) if len(outputs) > len(accuracy) else None
    if interval is None:
        interval = list(stats.binomtest(round(sum(accuracy)), len(accuracy)).proportion_ci(method="wilson"))
    return {
        "problems": len(accuracy),
        "completions": len(outputs),
        **{metric: float(np.mean(by_problem(outputs, metric))) for metric in METRICS},
        "accuracy_interval": np.clip(interval, 0, 1).tolist(),
    }
