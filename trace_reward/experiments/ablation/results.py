"""An ablation's figures: the comparison of its arms, with the curves and cost of each training."""

import re
from collections.abc import Collection
from functools import partial
from pathlib import Path

from ...files.records import Record, without_nan
from ...files.secrets import without_secrets
from ...runs.folder import RunFolder
from ..comparison.results import UNTRAINED, Evaluation, compare_arms, differing, package_versions, paired_differences
from ..training.cost import step_cost
from .jobs import wall_seconds
from .plan import Plan

CURVES = {
    "accuracy": "rewards/accuracy_reward/mean",
    "trace": "rewards/trace_reward/mean",
    "tokens": "completions/mean_length",
    "sentences": "trace_reward/sentences",  # Where a collapse shows first.
}


def collect_results(plan: Plan, output_dir: Path, complete: Collection[tuple[str, int | None]]) -> Record:
    """Gather the figures of the `complete` runs, which are given as arm and seed, and compare the arms."""
    folders = {
        name: {seed: plan.folder(output_dir, name, seed) for seed in arm.seeds if (name, seed) in complete}
        for name, arm in plan.arms.items()
    }
    read = partial(Evaluation.read, group_by=plan.evaluation.group_by)
    arms = {name: {seed: read(own[seed] / "eval") for seed in own} for name, own in folders.items()}
    untrained = read(output_dir / UNTRAINED / "eval") if (UNTRAINED, None) in complete else None
    results = compare_arms(arms, plan.baseline, untrained=untrained)
    records = [run.record for runs in arms.values() for run in runs.values()]
    for name, arm in results["arms"].items():
        results["arms"][name] = plan.arms[name].settings | arm
        for run in arm["runs"]:
            folder = folders[name][run["seed"]]
            records.append(RunFolder(folder / "train").record or {})
            run |= _training(folder, records[-1])
    if untrained:
        records.append(untrained.record)
        results[UNTRAINED]["cost"] = {"eval_seconds": wall_seconds(untrained.folder)}
        for name, runs in arms.items():
            own, model = plan.arms[name], plan.train["model_name_or_path"]
            if runs and not own.eval and own.settings.get("model_name_or_path", model) == model:  # Like with like.
                scores = {seed: run.problems for seed, run in runs.items()}
                gains = paired_differences(scores, dict.fromkeys(runs, untrained.problems))
                results["differences"].append({"arm": name, "against": UNTRAINED, **gains})
        results["differences"].sort(key=lambda pair: list(arms).index(pair["arm"]))
    results |= {
        "train": plan.train,
        "eval": plan.eval,
        "differing_settings": differing({name: without_secrets(plan.described(name)) for name in plan.arms}),
        "versions": package_versions(records),
    }
    return without_secrets(results)


def _training(folder: Path, record: Record) -> Record:
    """Return a run's cost and its curves, among them one for each reward that it logged."""
    log = without_nan(RunFolder(folder / "train").log)
    steps = [entry for entry in log if "reward" in entry]
    keys = {key for entry in steps for key in entry if re.fullmatch("rewards/.+/mean", key)} - {*CURVES.values()}
    keys_by_curve = {"step": "step", **CURVES, **{key.removesuffix("/mean"): key for key in sorted(keys)}}
    seconds = {f"{job}_seconds": wall_seconds(folder / job) for job in ("train", "eval")}
    return {
        "curves": {name: [entry.get(key) for entry in steps] for name, key in keys_by_curve.items()},
        "cost": seconds | step_cost(log, record["config"]) | record.get("peak_memory", {}),
    }
