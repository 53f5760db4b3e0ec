"""An ablation's report: the comparison of its arms, with their gains, costs, curves and sample completions."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...files.records import Record
from ..comparison.documents import CURVES_FILE, Block, code, write_documents
from ..comparison.report import COLUMNS, figures, opening, provenance, runs_by_arm, table
from ..training.cost import duration, gigabytes

_EXAMPLE_CHARACTERS = 1500
_COSTS: dict[str, tuple[str, Any]] = {  # Title, format.
    "train_seconds": ("Training", duration),
    "eval_seconds": ("Evaluation", duration),
    "step_seconds": ("A step", duration),
    "tokens_per_second": ("Tokens a second", "{:,.0f}".format),
    "reward_share": ("Rewards' share of a step", "{:.1%}".format),
    "host_memory": ("Peak host memory", gigabytes),
    "gpu_memory": ("Peak GPU memory", gigabytes),
}


def write_report(results: Record, output_dir: Path) -> None:
    """Write report.md with its picture, report.html and results.csv."""
    blocks = [block for section in (opening, _warnings, figures, _costs) for block in section(results)]
    if any(arm["runs"] for arm in results["arms"].values()):
        figure, svg = _draw_curves(results["arms"]), io.StringIO()
        figure.savefig(output_dir / CURVES_FILE, dpi=130)
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
        blocks += [
            ("heading", "Training"),
            ("text", "The curves show the training batches. A line is the mean over seeds, and a band their range."),
            ("curves", svg.getvalue()[svg.getvalue().index("<svg") :]),
        ]
    own = {name: {k: arm[k] for k in arm if k not in ("mean", "sd", "runs")} for name, arm in results["arms"].items()}
    settings = json.dumps({key: results[key] for key in ("signatures", "train", "eval")} | {"arms": own}, indent=2)
    blocks += [*_examples(results), *provenance(results), ("heading", "Settings"), ("verbatim", settings)]
    write_documents("Ablation", blocks, table(results), output_dir)


def _warnings(results: Record) -> Iterator[Block]:
    for failure in results["failed"]:
        yield "warning", f"A run failed, and is left out: see `{failure['log']}`."
    for difference in results["other_judges"]:
        yield "warning", f"The runs were graded or scored differently, and may not be comparable: {code(difference)}."


def _costs(results: Record) -> Iterator[Block]:
    rows = [["Arm", *(title for title, _ in _COSTS.values())]]
    for name, runs in runs_by_arm(results).items():
        values = {key: [run["cost"][key] for run in runs if run["cost"].get(key) is not None] for key in _COSTS}
        rows.append([f"`{name}`", *(_COSTS[key][1](median(own)) if own else "n/a" for key, own in values.items())])
    note = (
        "Each cell is the median over seeds, for one run. Training and evaluation are wall time, loading included. "
        "Tokens are those generated in training. Memory is that of the first training process."
    )
    yield from [("heading", "Cost"), ("text", note), ("table", rows)]


def _examples(results: Record) -> Iterator[Block]:
    for index, (name, runs) in enumerate(runs_by_arm(results).items()):
        example = runs[0]["example"]
        if index == 0:
            yield from [("heading", "The first problem, by each arm's first seed"), ("verbatim", example["prompt"])]
        text = example["completion"] if isinstance(example["completion"], str) else json.dumps(example["completion"])
        yield "text", f"`{name}`: accuracy {example['accuracy']}, TRACE {example['trace']:.3f}"
        yield "verbatim", text[:_EXAMPLE_CHARACTERS] + " [...]" * (len(text) > _EXAMPLE_CHARACTERS)


def _draw_curves(arms: Record) -> Figure:
    metrics = dict.fromkeys(key for arm in arms.values() for run in arm["runs"] for key in run["curves"])
    del metrics["step"]
    rows, lines = (len(metrics) + 1) // 2, {}
    figure = Figure(figsize=(11, 3.5 * rows), layout="constrained")
    for place, metric in enumerate(metrics, 1):
        axes, (title, scale, _) = figure.add_subplot(rows, 2, place), COLUMNS.get(metric, (metric, 1, 0))
        for index, (name, arm) in enumerate(arms.items()):
            if curves := [run["curves"] for run in arm["runs"] if metric in run["curves"]]:
                seeds = pd.concat([pd.Series(c[metric], c["step"], dtype=float) for c in curves], axis=1).sort_index()
                style: Record = {"color": f"C{index}", "linestyle": "--" if index >= 10 else "-"}  # Ten colours.
                [lines[name]] = axes.plot(scale * seeds.mean(axis=1), marker="." if len(seeds) < 30 else None, **style)
                band = scale * seeds.min(axis=1), scale * seeds.max(axis=1)
                axes.fill_between(seeds.index, *band, color=style["color"], alpha=0.15, linewidth=0)
        axes.set_title(title, parse_math=False)
        axes.set_xlabel("Step")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    figure.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=4)
    return figure
