"""Draw each arm's gain in accuracy over an ablation's baseline, with its 95% interval and its single seeds.

    python -m benchmarks.studies.ablation_picture docs/ablation/results.json docs/images/ablation.png

Arms with fewer seeds than the baseline are left out, since their intervals would dwarf the others.
"""

import argparse
from pathlib import Path

from matplotlib.figure import Figure

from trace_reward.files.records import Record, read_record

TITLES = {
    "gated_0": "the gated mix without TRACE",
    "gated_quarter": "Guarded TRACE at 0.25",
    "gated_1": "Guarded TRACE at 1 (gated)",
    "gated_3": "Guarded TRACE at 3",
    "plain_1": "Plain TRACE at 1",
    "accuracy_length": "Accuracy + length",
    "paper": "The paper's mix",
}


def draw(results: Record) -> Figure:
    baseline = results["baseline"]
    accuracy = {name: {run["seed"]: run["accuracy"] for run in arm["runs"]} for name, arm in results["arms"].items()}
    pairs = [pair for pair in results["differences"] if pair["against"] == baseline]
    pairs = [pair for pair in pairs if len(pair["seeds"]) == len(accuracy[baseline])]
    figure = Figure(figsize=(8, 1.2 + 0.42 * len(pairs)), dpi=110, layout="constrained")
    axes = figure.subplots()
    for row, pair in enumerate(pairs):
        gains = [100 * (accuracy[pair["arm"]][seed] - accuracy[baseline][seed]) for seed in pair["seeds"]]
        axes.plot(gains, [row] * len(gains), "o", color="0.75", markersize=3)
        axes.plot([100 * bound for bound in pair["accuracy"]["interval"]], [row, row], color="C0", linewidth=2.5)
        axes.plot(100 * pair["accuracy"]["mean"], row, "o", color="C0", markersize=8)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(pairs)), [TITLES.get(pair["arm"], pair["arm"]) for pair in pairs])
    axes.set_ylim(len(pairs) - 0.5, -0.5)
    axes.set_xlabel(f"Points of accuracy over {TITLES.get(baseline, baseline)}")
    axes.set_title("Mean gain with its 95% interval. Each grey dot is one seed.", fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()
    if (stored := read_record(arguments.results)) is None:
        parser.error(f"There is no {arguments.results}. Give the results.json of `trace-reward ablate`.")
    draw(stored).savefig(arguments.picture)
