"""The figures of a comparison: each arm over its seeds, and paired differences between arms."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ...analysis.intervals import paired_intervals
from ...files.records import Record, read_record, without_nan
from ...runs.folder import EVAL_RECORD
from ..evaluation.outputs import METRICS, WORKING_METRICS, breakdown, by_problem, pass_at_k, read_outputs, summarize

UNTRAINED = "untrained"
COMPARED = ("accuracy", "trace", "tokens", *WORKING_METRICS)
UNITS = ("seeds", "problems")  # The two sources of noise.


@dataclass(frozen=True)
class Evaluation:
    """A finished evaluation. `problems` holds the figures of each problem."""

    folder: Path
    record: Record
    summary: Record
    problems: pd.DataFrame

    @classmethod
    def read(cls, folder: Path, group_by: Sequence[str] = ()) -> "Evaluation":
        if (record := read_record(folder / EVAL_RECORD)) is None:
            raise FileNotFoundError(f"{folder} holds no {EVAL_RECORD}. Give the output_dir of `trace-reward evaluate`.")
        if not record.get("finished"):
            raise ValueError(f"{folder} holds no finished evaluation. Run its `trace-reward evaluate` again to resume.")
        outputs = read_outputs(folder)
        if len(outputs) != record["summary"]["completions"]:
            raise ValueError(f"{folder} has lost outputs since it finished. Delete it to evaluate again.")
        problems = by_problem(outputs)
        summary = summarize(problems) | {"groups": breakdown(folder, problems, group_by), "example": outputs[0]}
        return cls(folder, record, summary, problems)


def compare_arms(
    arms: Mapping[str, Mapping[int, Evaluation]],
    baseline: str,
    over: Sequence[str] = UNITS,
    untrained: Evaluation | None = None,
) -> Record:
    """Summarize each arm's evaluations, given by seed, and compare each arm with the baseline.

    Raises if they are of different problems. `other_judges` lists what else makes their figures differ in meaning.
    """
    everyone = [run for runs in arms.values() for run in runs.values()] + ([untrained] if untrained else [])
    mismatches = []
    for run in everyone[1:]:
        mismatches += _lacking(everyone[0], run) + _lacking(run, everyone[0])
    if mismatches:
        raise ValueError(f"These evaluations cannot be paired: {'; '.join(mismatches)}. Evaluate the same problems.")
    scores = {name: {seed: run.problems for seed, run in runs.items()} for name, runs in arms.items()}
    seen = {name: [run.record["trained_on"] for run in runs.values()] for name, runs in arms.items()}
    return {
        "baseline": baseline,
        "verdicts_cover": list(over),
        "arms": {name: _arm_figures(runs) for name, runs in arms.items()},
        UNTRAINED: untrained and untrained.summary,
        "differences": [
            {"arm": name, "against": baseline, **paired_differences(runs, scores[baseline], over)}
            for name, runs in scores.items()
            if name != baseline and runs.keys() & scores[baseline].keys()
        ],
        "other_judges": _other_judges(everyone),
        "trained_on": _trained_on(seen),
        "training_unknown": [name for name, own in seen.items() if None in own],
        "signatures": sorted({run.record["signature"] for run in everyone}),
        "versions": package_versions([run.record for run in everyone]),
    }


def paired_differences(
    runs: Mapping[int, pd.DataFrame], reference: Mapping[int, pd.DataFrame], over: Sequence[str] = UNITS
) -> Record:
    """Compare two arms, paired by seed and by problem. The verdict rests on `interval`, which covers all of `over`."""
    seeds = [seed for seed in runs if seed in reference]
    result: Record = {"seeds": seeds}
    tables = [side[seed] for side in (runs, reference) for seed in seeds]
    shared = [name for name in pass_at_k(tables[0]) if all(name in table for table in tables)]
    for metric in (*COMPARED, *shared[-1:]):
        gaps = np.array([np.asarray(runs[seed][metric]) - np.asarray(reference[seed][metric]) for seed in seeds])
        gaps = gaps[:, ~np.isnan(gaps).any(axis=0)]  # Without the problems to which the metric does not apply.
        over_seeds, over_problems, over_both = paired_intervals(gaps, of_shares=metric not in ("trace", "tokens"))
        result[metric] = {
            "mean": float(gaps.mean()) if gaps.size else None,
            "interval": (over_both if "seeds" in over else over_problems).bounds,
            "interval_over_seeds": over_seeds.bounds,
            "interval_over_problems": over_problems.bounds,
        }
    accuracy = result["accuracy"]
    base = pd.concat(reference[seed].accuracy for seed in seeds).mean()
    low, high = accuracy["interval"] or (0, 0)
    accuracy["verdict"] = "better" if low > 0 else "worse" if high < 0 else "not shown"
    accuracy["relative"] = float(accuracy["mean"] / base) if base > 0 and accuracy["verdict"] != "not shown" else None
    return result


def differing(settings: Mapping[str, Record]) -> Record:
    """Return the settings on which the named sides do not all agree, each with every side's value."""
    keys = dict.fromkeys(key for side in settings.values() for key in side)
    values = {key: {name: side.get(key) for name, side in settings.items()} for key in keys}
    return {key: own for key, own in values.items() if any(v != next(iter(own.values())) for v in own.values())}


def _lacking(one: Evaluation, other: Evaluation) -> list[str]:
    """Say which of one's problems the other lacks. A question and a gold make a problem, however it is asked."""
    own, others = (Counter(zip(run.problems.question, run.problems.solution, strict=True)) for run in (one, other))
    extra = own - others
    examples = ", ".join(f"{question[:80]!r} (gold {gold!r})" for question, gold in list(extra)[:3])
    lack = f"{other.folder} lacks {extra.total()} of the problems of {one.folder}, such as {examples}"
    return [lack] if extra else []


def _other_judges(runs: Iterable[Evaluation]) -> list[str]:
    judges = {}
    for run in runs:
        for stage in (run.record, *run.record["earlier"]):
            name = f"the first {stage['until']} outputs of {run.folder}" if "until" in stage else str(run.folder)
            judges[name] = {"the scorer": stage["signature"], **stage["rewards"], "the data": stage["columns"]}
    found = []
    for judge, signatures in differing(judges).items():
        first_users: dict[str, str] = {}
        for name, signature in signatures.items():
            first_users.setdefault(signature, name)
        uses = [f"{signature!r} in {name}" for signature, name in first_users.items()]
        found.append(f"{judge} is {' and '.join(uses)}")
    return found


def _trained_on(questions: Mapping[str, list[list[str] | None]]) -> list[Record]:
    """List the evaluation questions that were trained on, given for each arm's runs, each with its arms."""
    arms: dict[str, list[str]] = {}
    for name, runs in questions.items():
        for question in dict.fromkeys(question for own in runs for question in own or ()):
            arms.setdefault(question, []).append(name)
    return [{"question": question, "arms": names} for question, names in arms.items()]


def package_versions(records: Sequence[Record]) -> dict[str, list[str]]:
    """Return every version of each package that these trainings and evaluations ran under."""
    stages = [stage["versions"] for record in records for stage in (record, *record["earlier"])]
    return {name: sorted({other[name] for other in stages if name in other}) for stage in stages for name in stage}


def _arm_figures(runs: Mapping[int, Evaluation]) -> Record:
    summaries = pd.DataFrame([run.summary for run in runs.values()])
    seeds = summaries.reindex(columns=[*METRICS, *pass_at_k(summaries)]).astype(float)
    spread = without_nan({"mean": seeds.mean().to_dict(), "sd": seeds.std().to_dict()})
    return spread | {"runs": [{"seed": seed, **run.summary} for seed, run in runs.items()]}
