"""Replay logged runs through RewardWatch's monitor, as `audit` does, and print when it raises its alarm.

    python -m benchmarks.studies.watch ABLATION_OR_RUN_FOLDER ...

Each run is replayed twice: as it was logged, and with its accuracy column hidden. A run's loss is measured on its
training batches. Their accuracy is fitted with the best curve that never rises, and half of the loss is gone at the
first step at which that curve is nearer to its end than to its start. Batches differ in their problems, so the start
and the end are means over a sixth of the steps, and a loss under 5 points is not told from noise.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from trace_reward.files.sources import ReadLog
from trace_reward.files.verdicts import verdict_columns
from trace_reward.monitoring.monitor import Monitor
from trace_reward.runs.folder import RunFolder
from trace_reward.runs.rollouts import group_rollouts, read_input
from trace_reward.runs.settings import read_run_settings

LEAST_LOSS = 0.05


class Replay(NamedTuple):
    """The steps of the alarm with and without accuracy, and the step at which half of the loss was gone."""

    alarm: float | None
    blind_alarm: float | None
    half_lost: float | None


def replay(folder: Path) -> Replay:
    run = read_run_settings(folder)
    logged = group_rollouts(read_input(folder, run), ReadLog(), run.num_generations)
    if not (found := verdict_columns([logged.traces[0].row])):
        raise SystemExit(f"{folder} logs no accuracy. Train with the reward `accuracy`, at weight 0 if need be.")
    accuracy, trained = found[0], {f"{name}_reward": name for name, weight in run.weights.items() if weight}
    values = {column: logged.column(column) for column in (*trained, accuracy)}
    batches = list(logged.batches(values, logged.column("advantage")))
    hidden = {column: name for column, name in trained.items() if column != accuracy}
    return Replay(
        min(Monitor(trained, accuracy).replay(batches), default=None),
        min(Monitor(hidden, None).replay(batches), default=None),
        half_lost({step: float(np.nanmean(batch.values(accuracy))) for step, batch in batches}),
    )


def half_lost(accuracy: dict[float, float]) -> float | None:
    values, edge = list(accuracy.values()), max(1, len(accuracy) // 6)
    start, end = np.mean(values[:edge]), np.mean(values[-edge:])
    if start - end < LEAST_LOSS:
        return None
    curve = isotonic_regression(values, increasing=False).x
    return next(step for step, value in zip(accuracy, curve, strict=True) if value <= (start + end) / 2)


def listed(steps: list[float | None]) -> str:
    return ", ".join(f"{step:g}" if step else "-" for step in steps) if any(steps) else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", help="Output folders of `trace-reward ablate` or `train`.")
    arms = defaultdict(list)
    for folder in parser.parse_args().folders:
        runs = sorted(folder.glob("*/seed-*/train"), key=lambda path: (len(path.parent.name), path)) or [folder]
        if not (finished := [run for run in runs if RunFolder(run).finished]):
            parser.error(f"{folder} is no finished run, and holds none as ARM/seed-N/train.")
        for run in finished:
            arms[folder.name if run == folder else run.parts[-3]].append(replay(run))
    print("| arm | accuracy | runs | alarms | step of the alarm | step of half the loss | alarms before it |")
    print("| --- " * 7 + "|")
    for mode, column in (("logged", 0), ("hidden", 1)):
        for arm, runs in sorted(arms.items()):
            alarms, halves = [run[column] for run in runs], [run.half_lost for run in runs]
            in_time = [bool(alarm and alarm < half) for alarm, half in zip(alarms, halves, strict=True) if half]
            cells = [f"`{arm}`", mode, len(runs), sum(map(bool, alarms)), listed(alarms), listed(halves)]
            print("|", " | ".join(map(str, [*cells, f"{sum(in_time)} of {len(in_time)}" if in_time else "-"])), "|")


if __name__ == "__main__":
    main()
