"""An ablation's results as report.md and report.html, which show the same blocks."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...analysis.numbers import counted
from ...analysis.pages import write_page
from ...files.output import replacing
from ...files.records import Record
from ...terminal import printable
from ..evaluation.outputs import METRICS
from ..training.cost import duration, gigabytes
from .plan import ADVANTAGE_SETTINGS, GUARD_SETTING, UNTRAINED
from .results import COMPARED, CURVES

Block = tuple[str, Any]  # A kind that `_markdown` knows, and its content. Backticks mark code in all but `verbatim`.

_CURVES_FILE = "curves.png"
_EXAMPLE_CHARACTERS = 1500
_INTERVALS = {"seeds": "interval_over_seeds", "problems": "interval_over_problems"}
_COLUMNS = {  # Title, scale, decimal places.
    "accuracy": ("Accuracy, %", 100, 1),
    "strict_accuracy": ("Strict accuracy, %", 100, 1),
    "trace": ("TRACE", 1, 3),
    "tokens": ("Tokens", 1, 1),
    "sentences": ("Sentences", 1, 1),
    "truncated": ("Truncated, %", 100, 1),
    "derived": ("Answer derived, %", 100, 1),
    "false_calculation": ("False calculation, %", 100, 1),
}
_COSTS: dict[str, tuple[str, Any]] = {  # Title, format.
    "train_seconds": ("Training", duration),
    "eval_seconds": ("Evaluation", duration),
    "step_seconds": ("A step", duration),
    "tokens_per_second": ("Tokens a second", "{:,.0f}".format),
    "reward_share": ("Rewards' share of a step", "{:.1%}".format),
    "host_memory": ("Peak host memory", gigabytes),
    "gpu_memory": ("Peak GPU memory", gigabytes),
}


def write_report(results: Record, output_dir: Path) -> Path:
    """Write report.md with its picture, and report.html. Return the path of the first."""
    blocks = [("list", conclusions(results)), *_warnings(results)]
    for section in (_gains, _evaluation, _differences, _costs, _arms):
        blocks += section(results)
    if any(arm["runs"] for arm in results["arms"].values()):
        figure, svg = _draw_curves(results["arms"]), io.StringIO()
        figure.savefig(output_dir / _CURVES_FILE, dpi=130)
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
        blocks += [
            ("heading", "Training"),
            ("text", "The curves are of the training batches. Lines are means over seeds, and bands span the seeds."),
            ("curves", svg.getvalue()[svg.getvalue().index("<svg") :]),
        ]
    settings = json.dumps({key: results[key] for key in ("signatures", "train", "eval")}, indent=2)
    blocks += [*_examples(results), ("heading", "Settings"), ("verbatim", settings)]
    write_page(output_dir / "report.html", "ablation/report.html", blocks=blocks)
    with replacing(path := output_dir / "report.md") as file:
        file.write("\n\n".join(["# Ablation", *(_markdown(*block) for block in blocks)]) + "\n")
    return path


def conclusions(results: Record) -> list[str]:
    """Say in one sentence for each arm whether its accuracy is better than the baseline's, or the untrained model's."""
    sentences = []
    for name in results["arms"]:
        # An arm's first comparison is with the baseline, if they share a seed.
        if (pair := next((pair for pair in results["differences"] if pair["arm"] == name), None)) is None:
            sentences.append(f"`{name}` has no finished runs to compare.")
            continue
        accuracy = pair["accuracy"]
        verdict = accuracy["verdict"].replace("not shown", "not shown to be better or worse")
        other = "the untrained model" if pair["against"] == UNTRAINED else f"`{pair['against']}`"
        intervals = " and ".join(
            f"{_interval(accuracy[key], 'accuracy')} over {unit}" if accuracy[key] else f"none over {unit}"
            for unit, key in _INTERVALS.items()
        )
        sentences.append(
            f"`{name}` is {verdict} than {other}: its accuracy differs by {_number(accuracy['mean'], 'accuracy', '+')} "
            f"points with {counted(len(pair['seeds']), 'seed')} (95% intervals: {intervals})."
        )
    return sentences


def _warnings(results: Record) -> Iterator[Block]:
    for failure in results["failed"]:
        yield "warning", f"A run failed, and is left out: see `{failure['log']}`."
    if len(results["signatures"]) > 1:
        yield "warning", "The runs were scored under different signatures, so their TRACE cannot be compared."


def _gains(results: Record) -> Iterator[Block]:
    gains = {}
    for pair in results["differences"]:
        points, relative = _number(pair["accuracy"]["mean"], "accuracy", "+"), pair["accuracy"]["relative"]
        gains[pair["arm"], pair["against"]] = [points, "n/a" if relative is None else f"{relative:+.1%}"]
    references = (UNTRAINED, results["baseline"])
    rows = [["Arm", *(f"Over `{other}`, {unit}" for other in references for unit in ("points", "relative"))]]
    for name in results["arms"]:
        rows.append([f"`{name}`", *(cell for other in references for cell in gains.get((name, other), ["", ""]))])
    yield from [("heading", "Gains in accuracy"), ("table", rows)]


def _evaluation(results: Record) -> Iterator[Block]:
    rows = [["Arm", "Seeds", *(_COLUMNS[metric][0] for metric in METRICS)]]
    note = "Each cell is the mean ± the standard deviation over seeds."
    if untrained := results[UNTRAINED]:
        rows.append([f"`{UNTRAINED}`", "", *(_number(untrained[metric], metric) for metric in METRICS)])
        low, high = untrained["accuracy_interval"]
        note += (
            f" There are {untrained['problems']} problems, on which the untrained model's accuracy has a 95% interval "
            f"of {low:.1%} to {high:.1%}."
        )
    for name, arm in results["arms"].items():
        rows.append([f"`{name}`", str(len(arm["runs"])), *(_mean_and_sd(arm, metric) for metric in METRICS)])
    yield from [("heading", "Evaluation"), ("text", note), ("table", rows)]


def _differences(results: Record) -> Iterator[Block]:
    note = (
        "These are Student's 95% intervals, not corrected for the number of comparisons. The one over seeds asks "
        "whether training again would agree, and the one over problems whether other problems would. A difference is "
        "shown only if both leave out 0. There is none (n/a) where the differences do not vary, as with one seed."
    )
    yield from [("heading", "Paired differences"), ("text", note)]
    for metric in COMPARED:
        rows = [["Arm", "Against", "Seeds", "Difference", "Over seeds", "Over problems"]]
        for pair in sorted(results["differences"], key=lambda pair: pair["against"] == UNTRAINED):
            intervals = [_interval(pair[metric][key], metric) for key in _INTERVALS.values()]
            mean = _number(pair[metric]["mean"], metric, "+")
            rows.append([f"`{pair['arm']}`", f"`{pair['against']}`", str(len(pair["seeds"])), mean, *intervals])
        yield from [("subheading", _COLUMNS[metric][0].replace("%", "percentage points")), ("table", rows)]


def _costs(results: Record) -> Iterator[Block]:
    rows = [["Arm", *(title for title, _ in _COSTS.values())]]
    for name, runs in _runs(results).items():
        values = {key: [run["cost"][key] for run in runs if run["cost"].get(key) is not None] for key in _COSTS}
        rows.append([f"`{name}`", *(_COSTS[key][1](median(own)) if own else "n/a" for key, own in values.items())])
    note = (
        "Each cell is the median over seeds, for one run. Training and evaluation are wall time, loading included. "
        "Tokens are those generated in training. Memory is that of the first training process."
    )
    yield from [("heading", "Cost"), ("text", note), ("table", rows)]


def _arms(results: Record) -> Iterator[Block]:
    rows = [["Arm", "Reward", *(f"`{key}`" for key in ADVANTAGE_SETTINGS)]]
    for name, arm in results["arms"].items():
        mix = zip(arm["reward_weights"], arm["reward_funcs"], strict=True)
        reward = " + ".join(f"{weight:g} `{part}`" for weight, part in mix if weight)
        reward += f", `{GUARD_SETTING}: {arm[GUARD_SETTING]}`" if GUARD_SETTING in arm else ""
        rows.append([f"`{name}`", reward, *(f"`{arm[key]}`" for key in ADVANTAGE_SETTINGS)])
    yield from [("heading", "Arms"), ("table", rows)]


def _examples(results: Record) -> Iterator[Block]:
    for number, (name, runs) in enumerate(_runs(results).items()):
        example = runs[0]["example"]
        if number == 0:
            yield from [("heading", "The first problem, by each arm's first seed"), ("verbatim", example["prompt"])]
        text = example["completion"] if isinstance(example["completion"], str) else json.dumps(example["completion"])
        yield "text", f"`{name}`: {'right' if example['accuracy'] else 'wrong'}, TRACE {example['trace']:.3f}"
        yield "verbatim", text[:_EXAMPLE_CHARACTERS] + " [...]" * (len(text) > _EXAMPLE_CHARACTERS)


def _runs(results: Record) -> dict[str, list[Record]]:
    """Return the runs of the untrained model and of each arm that has any."""
    untrained = {UNTRAINED: [results[UNTRAINED]]} if results[UNTRAINED] else {}
    return untrained | {name: arm["runs"] for name, arm in results["arms"].items() if arm["runs"]}


def _draw_curves(arms: Record) -> Figure:
    figure = Figure(figsize=(11, 7), layout="constrained")
    for axes, metric in zip(figure.subplots(2, 2).flat, CURVES, strict=True):
        title, scale, _ = _COLUMNS[metric]
        for name, arm in arms.items():
            if curves := [run["curves"] for run in arm["runs"]]:
                seeds = pd.concat([pd.Series(c[metric], c["step"], dtype=float) for c in curves], axis=1).sort_index()
                [line] = axes.plot(scale * seeds.mean(axis=1), label=name, marker="." if len(seeds) < 30 else None)
                band = scale * seeds.min(axis=1), scale * seeds.max(axis=1)
                axes.fill_between(seeds.index, *band, color=line.get_color(), alpha=0.15, linewidth=0)
        axes.set(title=title, xlabel="Step")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def _number(value: float | None, metric: str, sign: str = "") -> str:
    _, scale, places = _COLUMNS[metric]
    return "n/a" if value is None else f"{value * scale:{sign}.{places}f}"


def _interval(bounds: list[float] | None, metric: str) -> str:
    return " to ".join(_number(bound, metric, "+") for bound in bounds) if bounds else "n/a"


def _mean_and_sd(arm: Record, metric: str) -> str:
    mean, sd = _number(arm["mean"][metric], metric), arm["sd"][metric]
    return mean if sd is None else f"{mean} ± {_number(sd, metric)}"


def _markdown(kind: str, content: Any) -> str:
    match kind:
        case "list":
            return "\n".join(f"- {item}" for item in content)
        case "table":
            return "\n".join(f"| {' | '.join(row)} |" for row in [content[0], ["---"] * len(content[0]), *content[1:]])
        case "verbatim":  # Nothing inside an indented block can close it.
            return "\n".join(f"    {line}" for line in printable(content).splitlines())
        case "curves":
            return f"![Accuracy, TRACE, tokens and sentences at each step]({_CURVES_FILE})"
    return {"heading": "## {}", "subheading": "### {}", "warning": "**{}**", "text": "{}"}[kind].format(content)
