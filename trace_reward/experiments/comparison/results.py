"""The figures of a comparison: each arm over its seeds, and paired differences between arms."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ...analysis.intervals import paired_intervals
from ...files.records import Record, read_record, without_nan
from ...runs.folder import EVAL_RECORD
from ..evaluation import outputs
from ..evaluation.outputs import METRICS, WORKING_METRICS

UNTRAINED = "untrained"
COMPARED = ("accuracy", "trace", "tokens", *WORKING_METRICS)
UNITS = ("seeds", "problems")  # The two sources of noise.

Scores = Mapping[str, Sequence[float]]  # For each metric, a value for each problem.


@dataclass(frozen=True)
class Evaluation:
    """A finished evaluation. `problems` holds the samples of each problem."""

    record: Record
    summary: Record
    problems: list[list[Record]]

    @classmethod
    def read(cls, folder: Path) -> "Evaluation":
        if (record := read_record(folder / EVAL_RECORD)) is None:
            raise FileNotFoundError(f"{folder} holds no {EVAL_RECORD}. Give the output_dir of `trace-reward evaluate`.")
        if not record.get("finished"):
            raise ValueError(f"{folder} holds no finished evaluation. Run its `trace-reward evaluate` again to resume.")
        rows = outputs.read_outputs(folder)
        if len(rows) != record["summary"]["completions"]:
            raise ValueError(f"{folder} has lost outputs since it finished. Delete it to evaluate again.")
        return cls(record, {**outputs.summarize(rows), "example": rows[0]}, outputs.by_problem(rows))

    @property
    def scores(self) -> Scores:
        return {metric: outputs.problem_means(self.problems, metric) for metric in COMPARED}


def compare_arms(arms: Mapping[str, Mapping[int, Evaluation]], baseline: str, over: Sequence[str] = UNITS) -> Record:
    """Summarize each arm's evaluations, given by seed, and compare each arm with the baseline."""
    scores = {name: {seed: run.scores for seed, run in runs.items()} for name, runs in arms.items()}
    return {
        "baseline": baseline,
        "verdicts_cover": list(over),
        "arms": {name: _arm_figures(runs) for name, runs in arms.items()},
        "differences": [
            {"arm": name, "against": baseline, **paired_differences(runs, scores[baseline], over)}
            for name, runs in scores.items()
            if name != baseline and runs.keys() & scores[baseline].keys()
        ],
    }


def paired_differences(
    runs: Mapping[int, Scores], reference: Mapping[int, Scores], over: Sequence[str] = UNITS
) -> Record:
    """Compare two arms, paired by seed and by problem. The verdict rests on `interval`, which covers all of `over`."""
    seeds = [seed for seed in runs if seed in reference]
    result: Record = {"seeds": seeds}
    for metric in COMPARED:
        gaps = np.array([np.subtract(runs[seed][metric], reference[seed][metric]) for seed in seeds])
        gaps = gaps[:, ~np.isnan(gaps).any(axis=0)]  # Without the problems to which the metric does not apply.
        over_seeds, over_problems, over_both = paired_intervals(gaps, of_shares=metric not in ("trace", "tokens"))
        result[metric] = {
            "mean": float(gaps.mean()) if gaps.size else None,
            "interval": (over_both if "seeds" in over else over_problems).bounds,
            "interval_over_seeds": over_seeds.bounds,
            "interval_over_problems": over_problems.bounds,
        }
    accuracy, base = result["accuracy"], np.mean([reference[seed]["accuracy"] for seed in seeds])
    low, high = accuracy["interval"] or (0, 0)
    accuracy["verdict"] = "better" if low > 0 else "worse" if high < 0 else "not shown"
    accuracy["relative"] = float(accuracy["mean"] / base) if base > 0 and accuracy["verdict"] != "not shown" else None
    return result


def differing(settings: Mapping[str, Record]) -> Record:
    """Return the settings on which the named sides do not all agree, each with every side's value."""
    keys = dict.fromkeys(key for side in settings.values() for key in side)
    values = {key: {name: side.get(key) for name, side in settings.items()} for key in keys}
    return {key: own for key, own in values.items() if any(v != next(iter(own.values())) for v in own.values())}


def trained_on(questions: Mapping[str, Iterable[str]]) -> list[Record]:
    """List the evaluation questions that were trained on, given for each arm, each with its arms."""
    arms: dict[str, list[str]] = {}
    for name, own in questions.items():
        for question in dict.fromkeys(own):
            arms.setdefault(question, []).append(name)
    return [{"question": question, "arms": names} for question, names in arms.items()]


def package_versions(records: Sequence[Record]) -> dict[str, list[str]]:
    """Return every version of each package that these trainings and evaluations ran under."""
    stages = [stage["versions"] for record in records for stage in (record, *record["earlier"])]
    return {name: sorted({other[name] for other in stages if name in other}) for stage in stages for name in stage}


def _arm_figures(runs: Mapping[int, Evaluation]) -> Record:
    seeds = pd.DataFrame([run.summary for run in runs.values()], columns=METRICS, dtype=float)
    spread = without_nan({"mean": seeds.mean().to_dict(), "sd": seeds.std().to_dict()})
    return spread | {"runs": [{"seed": seed, **run.summary} for seed, run in runs.items()]}
