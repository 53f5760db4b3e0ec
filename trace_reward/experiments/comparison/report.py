"""The parts of a report that `compare` and `ablate` share."""

from collections.abc import Iterator

from ...analysis.numbers import counted
from ...files.records import Record
from ..evaluation.outputs import METRICS
from .documents import Block, code
from .results import COMPARED, UNITS, UNTRAINED

COLUMNS = {  # Title, scale, decimal places.
    "accuracy": ("Accuracy, %", 100, 1),
    "strict_accuracy": ("Strict accuracy, %", 100, 1),
    "trace": ("TRACE", 1, 3),
    "tokens": ("Tokens", 1, 1),
    "sentences": ("Sentences", 1, 1),
    "truncated": ("Truncated, %", 100, 1),
    "derived": ("Answer derived, %", 100, 1),
    "false_calculation": ("False calculation, %", 100, 1),
}
_COVERAGE = {
    UNITS: "A difference is shown only if its interval over both seeds and problems leaves out 0. That interval asks "
    "whether training again and testing on other problems would agree, so it needs two seeds or more.",
    ("problems",): "With one run a side, the intervals cover the choice of problems, and not training seeds. A verdict "
    "is about these models: training either again may change it.",
}
_QUESTION_CHARACTERS = 200


def opening(results: Record) -> Iterator[Block]:
    """Say in what the arms differ, whether each is better, and what that verdict covers."""
    if settings := results["differing_settings"]:
        yield "text", f"The arms differ in {', '.join(map(code, settings))}."
        names = next(iter(settings.values()))
        rows = [[code(name), *(code(values[name]) for values in settings.values())] for name in names]
        yield "table", [["Arm", *map(code, settings)], *rows]
    elif len(results["arms"]) > 1:
        yield "text", "The arms differ in no recorded setting."
    yield "list", [sentence for name in results["arms"] for sentence in _conclusion(results, name)]
    yield "text", _COVERAGE[tuple(results["verdicts_cover"])]
    if seen := results["trained_on"]:
        yield "warning", f"{counted(len(seen), 'evaluation problem')} also served for training, and may flatter an arm."
    if unknown := results.get("training_unknown"):
        yield "text", f"It is not known whether these problems were trained on in {', '.join(map(code, unknown))}."


def _conclusion(results: Record, name: str) -> Iterator[str]:
    # An arm's first comparison is with the baseline, if they share a seed.
    if (pair := next((pair for pair in results["differences"] if pair["arm"] == name), None)) is None:
        if name != results["baseline"] or not results["arms"][name]["runs"]:
            yield f"{code(name)} has no finished runs to compare."
        return
    accuracy = pair["accuracy"]
    verdict = accuracy["verdict"].replace("not shown", "not shown to be better or worse")
    other = "the untrained model" if results.get(UNTRAINED) and pair["against"] == UNTRAINED else code(pair["against"])
    units = results["verdicts_cover"]
    seeds = f" with {counted(len(pair['seeds']), 'seed')}" if "seeds" in units else ""
    yield (
        f"{code(name)} is {verdict} than {other}: its accuracy differs by {number(accuracy['mean'], 'accuracy', '+')} "
        f"points{seeds} (95% interval: {_interval(accuracy['interval'], 'accuracy')} over {' and '.join(units)})."
    )


def figures(results: Record) -> Iterator[Block]:
    """Show each arm's means, the paired differences, and the problems that were trained on."""
    rows = [["Arm", "Seeds", *(COLUMNS[metric][0] for metric in METRICS)]]
    note = "Each cell is the mean ± the standard deviation over seeds."
    if run := next((run for arm in results["arms"].values() for run in arm["runs"]), None):
        note += f" There are {counted(run['problems'], 'different problem')}."
    if untrained := results.get(UNTRAINED):
        rows.append([code(UNTRAINED), "", *(number(untrained[metric], metric) for metric in METRICS)])
        low, high = untrained["accuracy_interval"]
        note += f" The untrained model's accuracy has a 95% interval of {low:.1%} to {high:.1%}."
    for name, arm in results["arms"].items():
        rows.append([code(name), str(len(arm["runs"])), *(_mean_and_sd(arm, metric) for metric in METRICS)])
    yield from [("heading", "Evaluation"), ("text", note), ("table", rows)]

    note = (
        "These are 95% intervals, not corrected for the number of comparisons. One seed gives none over seeds (n/a). "
        "Where a difference in accuracy is shown, its relative size is in brackets."
    )
    yield from [("heading", "Paired differences"), ("text", note)]
    for metric in COMPARED:
        rows = [["Arm", "Against", "Seeds", "Difference", "Over seeds", "Over problems"]]
        for pair in sorted(results["differences"], key=lambda pair: pair["against"] == UNTRAINED):
            intervals = [_interval(pair[metric][f"interval_over_{unit}"], metric) for unit in UNITS]
            mean, relative = number(pair[metric]["mean"], metric, "+"), pair[metric].get("relative")
            mean += "" if relative is None else f" ({relative:+.1%})"
            rows.append([code(pair["arm"]), code(pair["against"]), str(len(pair["seeds"])), mean, *intervals])
        yield from [("subheading", COLUMNS[metric][0].replace("%", "percentage points")), ("table", rows)]


def provenance(results: Record) -> Iterator[Block]:
    """Name the problems that were trained on, and the packages' versions."""
    if seen := results["trained_on"]:
        named = [f"{code(row['question'][:_QUESTION_CHARACTERS])}: {', '.join(map(code, row['arms']))}" for row in seen]
        yield from [("heading", "Evaluation problems that were trained on"), ("list", named)]
    versions = ", ".join(f"{name} {' and '.join(found)}" for name, found in results["versions"].items())
    yield from [("heading", "Versions"), ("text", code(versions))]


def table(results: Record) -> list[Record]:
    """Return a row for each arm: its unrounded means, its first comparison, and the settings in which it differs."""
    untrained = results.get(UNTRAINED)
    rows = [{"arm": UNTRAINED, "seeds": None} | {metric: untrained[metric] for metric in METRICS}] if untrained else []
    for name, arm in results["arms"].items():
        row = {"arm": name, "seeds": len(arm["runs"]), **arm["mean"], **{f"{m}_sd": arm["sd"][m] for m in METRICS}}
        if pair := next((pair for pair in results["differences"] if pair["arm"] == name), None):
            accuracy = pair["accuracy"]
            row |= {"against": pair["against"], "verdict": accuracy["verdict"], "accuracy_difference": accuracy["mean"]}
            row |= dict(zip(("low", "high"), accuracy["interval"] or (None, None), strict=True))
            for unit in UNITS:
                low, high = accuracy[f"interval_over_{unit}"] or (None, None)
                row |= {f"low_over_{unit}": low, f"high_over_{unit}": high}
        rows.append(row | {key: values.get(name) for key, values in results["differing_settings"].items()})
    return rows


def number(value: float | None, metric: str, sign: str = "") -> str:
    """Write a metric's value in the unit of its column."""
    _, scale, places = COLUMNS[metric]
    return "n/a" if value is None else f"{value * scale:{sign}.{places}f}"


def _interval(bounds: list[float] | None, metric: str) -> str:
    return " to ".join(number(bound, metric, "+") for bound in bounds) if bounds else "n/a"


def _mean_and_sd(arm: Record, metric: str) -> str:
    mean, sd = number(arm["mean"][metric], metric), arm["sd"][metric]
    return mean if sd is None else f"{mean} ± {number(sd, metric)}"
