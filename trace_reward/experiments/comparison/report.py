"""The parts of a report that `compare` and `ablate` share."""

from collections.abc import Iterator, Mapping

import pandas as pd

from ...analysis.numbers import counted
from ...files.records import Record
from ..evaluation.outputs import METRICS, pass_at_k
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
    "self_check": ("Checks itself, %", 100, 1),
}
_COVERAGE = {
    UNITS: "An arm counts as better or worse only if its interval leaves out 0. The interval allows both for training "
    "with other seeds and for testing on other problems, so it needs two seeds or more.",
    ("problems",): "With one run on each side, the interval allows for testing on other problems, but not for training "
    "with other seeds. So this compares the models and not their rewards: a new training may turn out differently.",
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
        yield "warning", f"The training data held {counted(len(seen), 'evaluation problem')}, which may raise accuracy."
    if unknown := results["training_unknown"]:
        yield "text", f"It is unknown whether the training data of {', '.join(map(code, unknown))} held these problems."


def _conclusion(results: Record, name: str) -> Iterator[str]:
    # An arm's first comparison is with the baseline, if they share a seed.
    if (pair := next((pair for pair in results["differences"] if pair["arm"] == name), None)) is None:
        if name != results["baseline"] or not results["arms"][name]["runs"]:
            yield f"{code(name)} has no finished runs to compare."
        return
    accuracy = pair["accuracy"]
    verdict = accuracy["verdict"].replace("not shown", "not shown to be better or worse")
    other = "the untrained model" if results[UNTRAINED] and pair["against"] == UNTRAINED else code(pair["against"])
    units = results["verdicts_cover"]
    seeds = f" with {counted(len(pair['seeds']), 'seed')}" if "seeds" in units else ""
    yield (
        f"{code(name)} is {verdict} than {other}: its accuracy differs by {number(accuracy['mean'], 'accuracy', '+')} "
        f"points{seeds} (95% interval: {_interval(accuracy['interval'], 'accuracy')} over {' and '.join(units)})."
    )


def figures(results: Record) -> Iterator[Block]:
    """Show each arm's means, the paired differences, and the problems that were trained on."""
    note = "Each cell is a mean. With several seeds, ± is the standard deviation over them."
    arms = runs_by_arm(results)
    if first := next((runs[0] for runs in arms.values()), None):
        note += f" There are {counted(first['problems'], 'different problem')}."
        note += f" Guessing among the options would get {first['chance']:.1%}." if first["chance"] else ""
        note += " No question asks for a computed answer, so none can be derived." if first["derived"] is None else ""
    if untrained := results[UNTRAINED]:
        interval = _interval(untrained["accuracy_interval"], "accuracy", sign="")
        note += f" The untrained model's accuracy has a 95% interval of {interval}%."
    yield from [("heading", "Evaluation"), ("text", note)]
    passes = tuple(dict.fromkeys(name for runs in arms.values() for name in pass_at_k(runs[0])))
    for metrics in filter(None, (METRICS, passes)):
        rows = [["Arm", "Seeds", *(_column(metric)[0] for metric in metrics)]]
        for name, runs in arms.items():
            seeds = "" if runs[0] is untrained else str(len(runs))
            rows.append([code(name), seeds, *(_mean_and_sd(runs, metric) for metric in metrics)])
        yield "table", rows
    yield from _breakdowns(arms)

    note = (
        "The last two columns are 95% intervals, not corrected for the number of comparisons. The one over seeds is "
        "n/a with only one seed. Where an arm is better or worse, the relative change in accuracy is in brackets."
    )
    yield from [("heading", "Paired differences"), ("text", note)]
    pairs = sorted(results["differences"], key=lambda pair: pair["against"] == UNTRAINED)
    for metric in dict.fromkeys([*COMPARED, *(name for pair in pairs for name in pass_at_k(pair))]):
        rows = [["Arm", "Against", "Seeds", "Difference", "Over seeds", "Over problems"]]
        for pair in (pair for pair in pairs if metric in pair):
            intervals = [_interval(pair[metric][f"interval_over_{unit}"], metric) for unit in UNITS]
            mean, relative = number(pair[metric]["mean"], metric, "+"), pair[metric].get("relative")
            mean += "" if relative is None else f" ({relative:+.1%})"
            rows.append([code(pair["arm"]), code(pair["against"]), str(len(pair["seeds"])), mean, *intervals])
        yield from [("subheading", _column(metric)[0].replace("%", "percentage points")), ("table", rows)]


def _breakdowns(arms: Mapping[str, list[Record]]) -> Iterator[Block]:
    """Show each arm's accuracy on the problems that share a value, for each column that was asked for."""
    for column, groups in next((runs[0]["groups"] for runs in arms.values()), {}).items():
        rows = [[code(column), "Problems", *map(code, arms)]]
        for key, group in groups.items():
            parts = ([run["groups"][column].get(key, {}) for run in runs] for runs in arms.values())
            rows.append([code(key), str(group["problems"]), *(_mean_and_sd(own, "accuracy") for own in parts)])
        yield from [("subheading", f"Accuracy by {code(column)}, %"), ("table", rows)]


def runs_by_arm(results: Record) -> dict[str, list[Record]]:
    """Return the summaries of the untrained model and of each arm that has any runs."""
    untrained = {UNTRAINED: [results[UNTRAINED]]} if results[UNTRAINED] else {}
    return untrained | {name: arm["runs"] for name, arm in results["arms"].items() if arm["runs"]}


def provenance(results: Record) -> Iterator[Block]:
    """Name the problems that were trained on, and the packages' versions."""
    if seen := results["trained_on"]:
        named = [f"{code(row['question'][:_QUESTION_CHARACTERS])}: {', '.join(map(code, row['arms']))}" for row in seen]
        yield from [("heading", "Evaluation problems that were trained on"), ("list", named)]
    versions = ", ".join(f"{name} {' and '.join(found)}" for name, found in results["versions"].items())
    yield from [("heading", "Versions"), ("text", code(versions))]


def table(results: Record) -> list[Record]:
    """Return a row for each arm: its unrounded means, its first comparison, and the settings in which it differs."""
    rows = []
    if untrained := results[UNTRAINED]:
        means = {metric: untrained[metric] for metric in (*METRICS, *pass_at_k(untrained))}
        rows.append({"arm": UNTRAINED, "seeds": None, **means})
    for name, arm in results["arms"].items():
        row = {"arm": name, "seeds": len(arm["runs"]), **arm["mean"], **{f"{m}_sd": sd for m, sd in arm["sd"].items()}}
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
    _, scale, places = _column(metric)
    return "n/a" if value is None else f"{value * scale:{sign}.{places}f}"


def _column(metric: str) -> tuple[str, int, int]:
    return COLUMNS.get(metric, (f"{metric}, %", 100, 1))


def _interval(bounds: list[float] | None, metric: str, sign: str = "+") -> str:
    return " to ".join(number(bound, metric, sign) for bound in bounds) if bounds else "n/a"


def _mean_and_sd(summaries: list[Record], metric: str) -> str:
    values = pd.Series([summary.get(metric) for summary in summaries], dtype=float).dropna()
    mean = number(values.mean() if len(values) else None, metric)
    return f"{mean} ± {number(values.std(), metric)}" if len(values) > 1 else mean
