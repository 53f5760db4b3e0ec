"""Say what an ablation's arms changed in the text, and how large a gain in accuracy its seeds could have shown.

    python -m benchmarks.studies.texts runs/ablation-learn --tagger compact

Each figure is taken over one evaluation's completions, or over all their sentences for a label. The table has the means
over seeds, and each arm's difference from the baseline with Student's 95% interval, paired by seed.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, stats

from trace_reward import Element, GuardedTraceReward, Rollout, TraceScorer
from trace_reward.analysis.intervals import mean_interval
from trace_reward.experiments.evaluation.outputs import read_outputs
from trace_reward.files.records import read_record

ACCURACY = "Accuracy, %"
POWER = 0.8


def measure(evaluation: Path, scorer: TraceScorer) -> dict[str, float]:
    """Return the figures of one evaluation's text."""
    rows = pd.DataFrame(read_outputs(evaluation))
    rollouts = [
        Rollout.from_completion(row["completion"], question=row["question"], cut_off=row["truncated"])
        for row in rows.to_dict("records")
    ]
    sentences = [each for result in scorer.score(r.reasoning for r in rollouts) for each in result.sentences]
    return {
        ACCURACY: 100 * rows.accuracy.mean(),
        "Cut off, %": 100 * rows.truncated.mean(),
        "Accuracy where not cut off, %": 100 * rows.accuracy[~rows.truncated].mean(),
        "TRACE": rows.trace.mean(),
        "Guarded TRACE": np.mean([report.value for report in GuardedTraceReward(scorer).explain(rollouts)]),
        "Tokens": rows.tokens.mean(),
        "Sentences": len(sentences) / len(rows),
        "Writes a calculation, %": 100 * np.mean([bool(rollout.parsed.equations) for rollout in rollouts]),
        "Writes a false one, %": 100 * rows.false_calculation.mean(),
        **{f"{label}, %": 100 * np.mean([label in each.labels for each in sentences]) for label in Element},
    }


def detectable_gain(deviation: float, seeds: int) -> float:
    """Return the true gain whose interval would leave out 0 with the chance `POWER`, given the pairs' deviation."""
    critical = stats.t.ppf(0.975, seeds - 1)
    shift = optimize.brentq(lambda shift: stats.nct.sf(critical, seeds - 1, shift) - POWER, 0, 2 * critical + 2)
    return shift * deviation / np.sqrt(seeds)


def written(value: float, figure: str, sign: str = "") -> str:
    return f"{value:{sign}z.{3 if 'TRACE' in figure else 2 if figure == 'Sentences' else 1}f}"


def difference(gaps: pd.Series) -> str:
    figure, bounds = str(gaps.name), mean_interval(gaps.mean(), gaps.var(ddof=0), len(gaps)).bounds
    interval = f" ({' to '.join(written(bound, figure, '+') for bound in bounds)})" if bounds else ""
    return written(gaps.mean(), figure, "+") + interval


def main(ablation: Path, scorer: TraceScorer) -> None:
    if not (results := read_record(ablation / "results.json")) or "baseline" not in results:
        raise SystemExit(f"{ablation} holds no results. Give the output_dir of a finished `trace-reward ablate`.")
    arms = {
        name: pd.DataFrame(
            [measure(ablation / name / f"seed-{run['seed']}" / "eval", scorer) for run in arm["runs"]],
            [run["seed"] for run in arm["runs"]],
        )
        for name, arm in results["arms"].items()
    }
    baseline = arms[results["baseline"]]
    gaps = {name: (runs - baseline).dropna(subset=ACCURACY) for name, runs in arms.items() if runs is not baseline}
    print(f"| | Untrained | {' | '.join([*arms, *(f'{name} less the baseline' for name in gaps)])} |")
    print("| --- " * (2 + len(arms) + len(gaps)) + "|")
    for figure, untrained in measure(ablation / "untrained" / "eval", scorer).items():
        means = [written(value, figure) for value in (untrained, *(runs[figure].mean() for runs in arms.values()))]
        print(f"| {' | '.join([figure, *means, *(difference(own[figure]) for own in gaps.values())])} |")
    for name, own in gaps.items():
        if len(own) > 1:
            gain = detectable_gain(own[ACCURACY].std(), len(own))
            print(
                f"\nWith {len(own)} seeds, {name} would show a true gain of {gain:.1f} points {POWER:.0%} of the time."
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ablation", type=Path, help="The output_dir of `trace-reward ablate`.")
    parser.add_argument("--tagger", help="The ablation's tagger.")
    args = parser.parse_args()
    main(args.ablation, TraceScorer(args.tagger, dtype="float32"))
