"""Replay an ablation's logged runs through RewardWatch's monitor, and print when it raises its alarm.

    python -m benchmarks.studies.watch ABLATION_FOLDER

Each run is replayed twice: as it was logged, and with its accuracy column hidden. A run's loss is measured on its
training batches. Their accuracy is fitted with the best curve that never rises, and half of the loss is gone at the
first step at which that curve is nearer to its end than to its start. Batches differ in their problems, so the start
and the end are means over a sixth of the steps, and a loss under 5 points is not told from noise.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyarrow import parquet
from scipy.optimize import isotonic_regression

from trace_reward.trouble.monitor import Batch, Monitor, WatchedMix

ACCURACY = "accuracy_reward"
LEAST_LOSS = 0.05


class Replay(NamedTuple):
    """The steps of the alarm with and without accuracy, and the step at which half of the loss was gone."""

    alarm: int | None
    blind_alarm: int | None
    half_lost: int | None


def replay(folder: Path) -> Replay:
    config = json.loads((folder / "run.json").read_text("utf-8"))["config"]
    names = [name.removesuffix("_reward") for name in config["reward_funcs"]]
    weights = config["reward_weights"] or [1] * len(names)
    trained = {f"{name}_reward": name for name, weight in zip(names, weights, strict=True) if weight}
    batches: dict[int, Batch] = {}
    for path in sorted(folder.glob("completions/*.parquet")):
        table = parquet.read_table(path).to_pydict()
        batch = Batch(table["prompt"], table["completion"], table["advantage"], table, config["num_generations"])
        batches.setdefault(table["step"][0], batch)
    hidden = {column: name for column, name in trained.items() if column != ACCURACY}
    return Replay(
        first_alarm(batches, WatchedMix(trained, ACCURACY)),
        first_alarm(batches, WatchedMix(hidden, None)),
        half_lost({step: float(np.nanmean(batch.values(ACCURACY))) for step, batch in batches.items()}),
    )


def first_alarm(batches: dict[int, Batch], mix: WatchedMix) -> int | None:
    monitor = Monitor(mix)
    return next((step for step, batch in batches.items() if monitor.update(batch)), None)


def half_lost(accuracy: dict[int, float]) -> int | None:
    values, edge = list(accuracy.values()), max(1, len(accuracy) // 6)
    start, end = np.mean(values[:edge]), np.mean(values[-edge:])
    if start - end < LEAST_LOSS:
        return None
    curve = isotonic_regression(values, increasing=False).x
    return next(step for step, value in zip(accuracy, curve, strict=True) if value <= (start + end) / 2)


def listed(steps: list[int | None]) -> str:
    return ", ".join(str(step or "-") for step in steps) if any(steps) else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="The output folder of `trace-reward ablate`.")
    folder = parser.parse_args().folder
    arms = defaultdict(list)
    for record in sorted(folder.glob("*/seed-*/train/run.json"), key=lambda path: (len(path.parts[-3]), path)):
        if json.loads(record.read_text("utf-8")).get("finished"):
            arms[record.parts[-4]].append(replay(record.parent))
    if not arms:
        parser.error(f"{folder} holds no finished run as ARM/seed-N/train.")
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
