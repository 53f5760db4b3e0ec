"""An ablation's figures: each arm over its seeds, and paired differences between arms."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...files.records import Record, read_record
from ...runs.folder import RunFolder
from ..evaluation.outputs import (
    EVAL_RECORD,
    METRICS,
    by_problem,
    known_mean,
    mean_interval,
    read_measured_outputs,
    summarize,
)
from ..evaluation.working import WORKING_METRICS
from ..training.cost import step_cost
from .jobs import wall_seconds
from .plan import UNTRAINED, Plan

COMPARED = ("accuracy", "trace", "tokens", *WORKING_METRICS)
CURVES = {
    "accuracy": "rewards/accuracy_reward/mean",
    "trace": "rewards/trace_reward/mean",
    "tokens": "completions/mean_length",
    "sentences": "trace_reward/sentences",  # Where a collapse shows first.
}

Scores = Mapping[str, Sequence[float]]  # For each metric, a value for each problem.


@dataclass(frozen=True)
class Evaluation:
    summary: Record
    scores: Scores
    signature: str
    folder: Path


def collect_results(plan: Plan, output_dir: Path, complete: Collection[tuple[str, int | None]]) -> Record:
    """Gather the figures of the `complete` runs, which are given as arm and seed, and compare the arms."""
    untrained = _evaluation(output_dir / UNTRAINED) if (UNTRAINED, None) in complete else None
    evaluations = {
        name: {seed: _evaluation(plan.folder(output_dir, name, seed)) for seed in arm.seeds if (name, seed) in complete}
        for name, arm in plan.arms.items()
    }
    scores = {name: {seed: run.scores for seed, run in runs.items()} for name, runs in evaluations.items()}
    comparisons = []
    for name, runs in scores.items():
        references = {plan.baseline: scores[plan.baseline]} if name != plan.baseline else {}
        if untrained:
            references[UNTRAINED] = dict.fromkeys(runs, untrained.scores)
        for reference, reference_runs in references.items():
            if runs.keys() & reference_runs.keys():
                comparisons.append({"arm": name, "against": reference, **paired_differences(runs, reference_runs)})
    everything = [run for runs in evaluations.values() for run in runs.values()] + ([untrained] if untrained else [])
    return {
        "train": plan.train,
        "eval": plan.eval,
        "baseline": plan.baseline,
        "signatures": sorted({run.signature for run in everything}),
        UNTRAINED: untrained and untrained.summary,
        "arms": {name: {**plan.arms[name].settings, **_arm_figures(runs)} for name, runs in evaluations.items()},
        "differences": comparisons,
    }


def paired_differences(runs: Mapping[int, Scores], reference: Mapping[int, Scores]) -> Record:
    """Compare two arms, paired by seed and by problem. Each interval covers one of these two sources of noise."""
    seeds = [seed for seed in runs if seed in reference]
    result: Record = {"seeds": seeds}
    for metric in COMPARED:
        gaps = np.array([np.subtract(runs[seed][metric], reference[seed][metric]) for seed in seeds])
        gaps = gaps[:, ~np.isnan(gaps).any(axis=0)]  # Without the problems to which the metric does not apply.
        result[metric] = {
            "mean": float(gaps.mean()) if gaps.size else None,
            "interval_over_seeds": mean_interval(gaps.mean(axis=1)) if gaps.size else None,
            "interval_over_problems": mean_interval(gaps.mean(axis=0)) if gaps.size else None,
        }
    accuracy, base = result["accuracy"], np.mean([reference[seed]["accuracy"] for seed in seeds])
    accuracy["relative"] = float(accuracy["mean"] / base) if base > 0 else None
    accuracy["verdict"] = _verdict(accuracy["interval_over_seeds"], accuracy["interval_over_problems"])
    return result


def _verdict(*intervals: list[float] | None) -> str:
    """Say on which side of 0 all the intervals lie."""
    if all(interval and interval[0] > 0 for interval in intervals):
        return "better"
    return "worse" if all(interval and interval[1] < 0 for interval in intervals) else "not shown"


def _evaluation(run: Path) -> Evaluation:
    outputs, record = read_measured_outputs(run / "eval"), read_record(run / "eval" / EVAL_RECORD)
    if record is None or len(outputs) != record["summary"]["completions"]:
        raise ValueError(f"{run / 'eval'} has lost outputs since it finished. Delete it to evaluate again.")
    scores = {metric: by_problem(outputs, metric) for metric in COMPARED}
    summary = {**summarize(outputs), "example": outputs[0], "cost": {"eval_seconds": wall_seconds(run / "eval")}}
    return Evaluation(summary, scores, record["signature"], run)


def _arm_figures(runs: Mapping[int, Evaluation]) -> Record:
    summaries = [run.summary for run in runs.values()]
    values = {metric: [summary[metric] for summary in summaries if summary[metric] is not None] for metric in METRICS}
    return {
        "mean": {metric: known_mean(values[metric]) for metric in METRICS},
        "sd": {
            metric: float(np.std(values[metric], ddof=1)) if len(values[metric]) > 1 else None for metric in METRICS
        },
        "runs": [{"seed": seed, **_with_training(run.summary, run.folder / "train")} for seed, run in runs.items()],
    }


def _with_training(summary: Record, folder: Path) -> Record:
    """Add a training's curves and cost to the summary of its evaluation."""
    log, record = RunFolder(folder).log, RunFolder(folder).record or {}
    steps = [entry for entry in log if "reward" in entry]
    curves = {name: [entry[key] for entry in steps] for name, key in {"step": "step", **CURVES}.items()}
    cost = {"train_seconds": wall_seconds(folder), **step_cost(log, record["config"]), **record.get("peak_memory", {})}
    return {**summary, "curves": curves, "cost": cost | summary["cost"]}
