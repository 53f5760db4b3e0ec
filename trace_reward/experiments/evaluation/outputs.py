"""An evaluation's folder: one line for each completion, and the figures that follow from them."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd
from scipy import stats

from ...analysis.intervals import proportion
from ...files.fields import as_key
from ...files.migration import upgrade
from ...files.records import FORMAT_VERSION, Record, read_record, without_nan
from ...files.row import Row
from ...runs.folder import OUTPUTS

ROWS = "rows.json"  # Each problem's row of the data set, for a breakdown by any of its columns.
WORKING_METRICS = ("derived", "false_calculation", "self_check")  # A reward may move these while accuracy stays.
METRICS = ("accuracy", "strict_accuracy", "trace", "tokens", "truncated", *WORKING_METRICS)
# Settings that change no result, and those for which a digest or the signature stands.
FREE_TO_CHANGE = (
    *("output_dir", "batch_size", "vllm_gpu_memory_utilization", "allow_changes", "group_by"),
    *("dataset_", "tagger", "segmenter"),
)
_USUAL_K = {5, 10, 100, *(2**power for power in range(11))}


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


def append_outputs(folder: Path, outputs: Iterable[Record]) -> None:
    with (folder / OUTPUTS).open("a", encoding="utf-8") as file:
        file.writelines(json.dumps({"format_version": FORMAT_VERSION, **output}) + "\n" for output in outputs)


def by_problem(outputs: Sequence[Record]) -> pd.DataFrame:
    """Return each problem's figures, in the order of the questions. NaN stands where a figure does not apply.

    Copies of a problem are one problem with more samples. pass@k is the chance that k of a problem's samples, drawn
    without replacement, hold a right one, which is the unbiased estimator of Chen et al. (2021).
    """
    figures = [*METRICS, "chance"]
    table = pd.DataFrame(outputs, dtype=object).astype(dict.fromkeys(figures, float)).sort_values("problem")
    table["solution"] = [gold or "" for gold in table.solution]  # pandas would leave out a group whose key is None.
    table["right"] = table.accuracy == 1
    samples = table.groupby(["prompt", "solution"], sort=False)
    problems = samples[figures].mean().join(samples[["problem", "question"]].first())
    problems["completions"] = samples.size()
    count = table["sample"].max() + 1
    sizes = {k for k in (*_USUAL_K, count) if k <= count} if count > 1 else set()
    for k in sorted(sizes):
        problems[f"pass@{k}"] = stats.hypergeom.sf(0, samples.accuracy.count(), samples.right.sum(), k)
    return problems.reset_index().sort_values(["question", "solution"], kind="stable")


def pass_at_k(names: Iterable[str]) -> list[str]:
    """Return those of the figures' names that are a pass@k."""
    return [name for name in names if name.startswith("pass@")]


def summarize(problems: pd.DataFrame) -> Record:
    """Return each figure's mean over the problems, and the 95% interval of accuracy."""
    return {
        "problems": len(problems),
        "completions": int(problems.completions.sum()),
        **without_nan(problems[[*METRICS, *pass_at_k(problems)]].mean().to_dict()),
        "chance": float(problems.chance.fillna(0).mean()) or None,
        "accuracy_interval": proportion(problems.accuracy.dropna()).bounds,
    }


def breakdown(folder: Path, problems: pd.DataFrame, columns: Sequence[str]) -> Record:
    """Summarize the problems that share a value, for each of the data set's `columns`."""
    if not columns:
        return {}
    if (stored := read_record(folder / ROWS)) is None:
        raise FileNotFoundError(f"{folder} holds no {ROWS}. Run its `evaluate` again: it generates nothing.")
    rows = [Row(str(folder / ROWS), values) for values in stored["rows"]]
    groups = {}
    for column in columns:
        rows[0].column(column, hint="Check group_by.")
        keys = pd.Series([as_key(rows[index].get(column)) for index in problems.problem], problems.index)
        groups[column] = {key: summarize(group) for key, group in problems.groupby(keys)}
    return groups
