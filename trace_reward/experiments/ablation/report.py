"""An ablation's results as report.md, with its curves as a picture."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...files.records import Record
from ...terminal import printable
from ..evaluation.outputs import METRICS
from .plan import ADVANTAGE_SETTINGS, GUARD_SETTING, UNTRAINED
from .results import COMPARED, CURVES

_CURVES_FILE = "curves.png"
_EXAMPLE_CHARACTERS = 1500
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


def write_report(results: Record, output_dir: Path) -> Path:
    """Write report.md and its picture, and return the report's path."""
    sections = ["# Ablation", *_warnings(results), *_evaluation(results), *_differences(results), *_arms(results)]
    if any(arm["runs"] for arm in results["arms"].values()):
        _draw_curves(results["arms"]).savefig(output_dir / _CURVES_FILE, dpi=130)
        sections += [
            "## Training",
            "On the training batches. Lines are means over seeds, and bands span the lowest to the highest seed.",
            f"![Accuracy, TRACE, tokens and sentences at each step]({_CURVES_FILE})",
        ]
    settings = {key: results[key] for key in ("signatures", "train", "eval")}
    sections += [*_examples(results), "## Settings", _verbatim(json.dumps(settings, indent=2))]
    (path := output_dir / "report.md").write_text("\n\n".join(sections) + "\n", encoding="utf-8")
    return path


def _warnings(results: Record) -> list[str]:
    notes = [f"**A run failed, and is left out:** see `{failure['log']}`." for failure in results["failed"]]
    if len(results["signatures"]) > 1:
        notes.append("**The runs were scored under different signatures, so their TRACE cannot be compared.**")
    return notes


def _evaluation(results: Record) -> list[str]:
    rows, notes = [], ["Each cell is the mean ± the standard deviation over seeds."]
    if untrained := results[UNTRAINED]:
        rows.append([f"`{UNTRAINED}`", "", *(_number(untrained[metric], metric) for metric in METRICS)])
        low, high = untrained["accuracy_interval"]
        notes.append(
            f"There are {untrained['problems']} problems, on which the untrained model's accuracy has a 95% interval "
            f"of {low:.1%} to {high:.1%}."
        )
    for name, arm in results["arms"].items():
        cells = [_mean_and_sd(arm, metric) for metric in METRICS]
        rows.append([f"`{name}`", str(len(arm["runs"])), *cells])
    return ["## Evaluation", " ".join(notes), _table(["Arm", "Seeds", *(_COLUMNS[m][0] for m in METRICS)], rows)]


def _mean_and_sd(arm: Record, metric: str) -> str:
    mean, sd = _number(arm["mean"][metric], metric), arm["sd"][metric]
    return mean if sd is None else f"{mean} ± {_number(sd, metric)}"


def _differences(results: Record) -> list[str]:
    sections = [
        "## Paired differences",
        "Student's 95% intervals, not corrected for the number of comparisons. The one over seeds asks whether "
        "training again would agree, and the one over problems whether other problems would. Trust a difference only "
        "where both leave out 0. There is none (n/a) where the differences do not vary, as with one seed.",
    ]
    for metric in COMPARED:
        rows = []
        for pair in sorted(results["differences"], key=lambda pair: pair["against"] == UNTRAINED):
            intervals = [
                " to ".join(_number(bound, metric, "+") for bound in pair[metric][key] or ()) or "n/a"
                for key in ("interval_over_seeds", "interval_over_problems")
            ]
            mean = _number(pair[metric]["mean"], metric, "+")
            rows.append([f"`{pair['arm']}`", f"`{pair['against']}`", str(len(pair["seeds"])), mean, *intervals])
        sections += [
            f"### {_COLUMNS[metric][0].replace('%', 'percentage points')}",
            _table(["Arm", "Against", "Seeds", "Difference", "Over seeds", "Over problems"], rows),
        ]
    return sections


def _arms(results: Record) -> list[str]:
    rows = []
    for name, arm in results["arms"].items():
        mix = zip(arm["reward_weights"], arm["reward_funcs"], strict=True)
        paid = " + ".join(f"{weight:g} `{reward}`" for weight, reward in mix if weight)
        paid += f", `{GUARD_SETTING}: {arm[GUARD_SETTING]}`" if GUARD_SETTING in arm else ""
        rows.append([f"`{name}`", paid, *(f"`{arm[key]}`" for key in ADVANTAGE_SETTINGS)])
    return ["## Arms", _table(["Arm", "Reward", *(f"`{key}`" for key in ADVANTAGE_SETTINGS)], rows)]


def _examples(results: Record) -> list[str]:
    examples = {UNTRAINED: results[UNTRAINED]["example"]} if results[UNTRAINED] else {}
    examples |= {name: arm["runs"][0]["example"] for name, arm in results["arms"].items() if arm["runs"]}
    if not examples:
        return []
    first = next(iter(examples.values()))
    sections = ["## The first problem, by each arm's first seed", _verbatim(first["prompt"])]
    for name, example in examples.items():
        text = example["completion"] if isinstance(example["completion"], str) else json.dumps(example["completion"])
        sections += [
            f"`{name}`: {'right' if example['accuracy'] else 'wrong'}, TRACE {example['trace']:.3f}",
            _verbatim(text[:_EXAMPLE_CHARACTERS] + " [...]" * (len(text) > _EXAMPLE_CHARACTERS)),
        ]
    return sections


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


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _verbatim(text: str) -> str:
    """Show text as an indented block, which nothing inside it can close, with its control characters spelled out."""
    return "\n".join(f"    {line}" for line in printable(text).splitlines())
