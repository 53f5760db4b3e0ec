"""An evaluation's folder: one line for each completion, and the figures that follow from them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ...analysis.intervals import proportion
from ...files.migration import upgrade
from ...files.records import FORMAT_VERSION, Record, without_nan
from ...runs.folder import OUTPUTS

WORKING_METRICS = ("derived", "false_calculation")  # A shaping reward may improve these while accuracy stays.
METRICS = ("accuracy", "strict_accuracy", "trace", "tokens", "truncated", *WORKING_METRICS)


def read_outputs(folder: Path) -> list[Record]:
    """Read a folder's outputs. A last line with no line end was cut short by a kill, and does not count."""
    path = folder / OUTPUTS
    outputs = []
    for number, line in enumerate(path.read_bytes().split(b"\n")[:-1] if path.exists() else [], 1):
        try:
            outputs += [upgrade(json.loads(line))] if line.strip() else []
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


def by_problem(outputs: Iterable[Record]) -> list[list[Record]]:
    """Return each problem's samples, in the problems' order. Copies of a problem are one problem with more samples."""
    samples = defaultdict(list)
    for output in sorted(outputs, key=lambda output: output["problem"]):
        samples[output["prompt"], output["solution"]].append(output)
    return list(samples.values())


def problem_means(problems: Iterable[list[Record]], metric: str) -> list[float]:
    """Return each problem's mean over its samples; NaN where the metric does not apply."""
    return [float(np.array([sample[metric] for sample in samples], dtype=float).mean()) for samples in problems]


def summarize(outputs: Sequence[Record]) -> Record:
    """Return each metric's mean over the problems, and the 95% interval of accuracy."""
    problems = by_problem(outputs)
    accuracy = problem_means(problems, "accuracy")
    return {
        "problems": len(accuracy),
        "completions": len(outputs),
        **without_nan(pd.DataFrame({metric: problem_means(problems, metric) for metric in METRICS}).mean().to_dict()),
        "accuracy_interval": proportion(accuracy).bounds,
    }
