"""Among right answers, measure how often each score prefers sound working, and how often the guards penalize it.

    python -m benchmarks.studies.working WORKING --steps STEPS/processbench-* --half held-out

WORKING has the columns `model`, `question`, `completion` and `label`, which is sound, flawed or unsupported. A file of
--steps has `model`, `question`, `steps`, `correct` and `first_error_step`, which is -1 for sound working. Every
question is asked under the training recipe's prompt. A hash of the question puts a row of WORKING into the half on
which the guards' rules were chosen, or into the half that was held out.
"""

import argparse
import hashlib
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from trace_reward import GuardedTraceReward, Rollout, TraceScorer, split_sentences
from trace_reward.analysis.ranking import Ranking
from trace_reward.files.tables import read_rows

from ..data.real_traces import Trace, load_traces
from .gaming import prompt_for

HALVES = ("chosen-on", "held-out")
SCORES = ("plain TRACE", "guarded TRACE", "shortness")
PENALTY = 0.1  # A rollout counts as penalized if the guards take more than this share of its unguarded score.
LENGTH_STEP = 1.25  # Lengths count as equal within a factor of this.
RESAMPLES = 1000
# A doubt is found by its first words, so that the measure does not rest on the tagger that the reward uses.
DOUBT = re.compile(
    r"\W*(?:wait|hmm|but |maybe|alternatively|hold on|is that|just to|let me (?:just|double|check|verify|make|re))",
    re.IGNORECASE,
)


def half_of(question: str) -> str:
    return HALVES[hashlib.sha256(question.encode()).digest()[0] % 2]


def right_solutions(path: Path) -> list[Trace]:
    rows = [dict(row.values) for row in read_rows(path) if row.values["correct"]]
    for row in rows:
        row["completion"] = "\n".join(row["steps"])
        row["label"] = "sound" if row["first_error_step"] < 0 else "flawed"
        row["model"] = f"{path.name}/{row['model']}"
    return rows


def measure(reward: GuardedTraceReward, traces: Sequence[Trace]) -> pd.DataFrame:
    """Return the traces as a table, with their scores."""
    rollouts = [
        Rollout.from_completion(trace["completion"], prompt=prompt_for(trace["question"]), cut_off=False)
        for trace in traces
    ]
    reports = reward.explain(rollouts)
    return pd.DataFrame(traces).assign(
        **{
            "plain TRACE": [report.plain for report in reports],
            "guarded TRACE": [report.value for report in reports],
            "shortness": [-len(rollout.reasoning) for rollout in rollouts],
            "penalized": [report.value < (1 - PENALTY) * report.unguarded for report in reports],
        }
    )


def print_penalties(table: pd.DataFrame) -> None:
    for label, rows in table.groupby("label"):
        print(f"  {label}: {rows.penalized.sum()} of {len(rows)} penalized ({rows.penalized.mean():.1%})")


def print_ranking(title: str, table: pd.DataFrame, strata: pd.Series) -> None:
    """Print how often sound working outranks the rest of its stratum, with a 95% interval over problems."""
    sound = (table.label == "sound").to_numpy(float)
    problems, distinct = pd.factorize(table.question)
    draws = np.random.default_rng(0).multinomial(len(distinct), [1 / len(distinct)] * len(distinct), RESAMPLES)
    within_problems = (table.question.groupby(strata).nunique() == 1).all()  # Then a pair is drawn as a whole.
    for score in SCORES:
        ranking = Ranking(table[score], strata)
        resampled = [
            ranking.count(sound * times, (1 - sound) * (1 if within_problems else times)).auroc
            for times in draws[:, problems]
        ]
        low, high = np.nanpercentile(resampled, [2.5, 97.5])
        found = ranking.count(sound, 1 - sound)
        print(f"  {title}, {score}: {found.auroc:.2f} ({low:.2f} to {high:.2f}) of {found.pairs:.0f} pairs")


def print_filters(table: pd.DataFrame) -> None:
    """Compare a fixed threshold with keeping each problem's best rollout."""
    kept = (table["guarded TRACE"] >= 0.5).groupby(table.label).mean()
    print("  A threshold of 0.5 keeps", ", ".join(f"{share:.0%} of {label}" for label, share in kept.items()))
    several = table[table.duplicated("question", keep=False)]
    sound = several.label == "sound"
    best = several["guarded TRACE"] == several.groupby("question")["guarded TRACE"].transform("max")
    at_random, at_best = (sound[rows].groupby(several.question).mean().mean() for rows in (slice(None), best))
    problems = several.question.nunique()
    print(f"  Of {problems} problems, a random rollout is sound in {at_random:.1%}, and the best in {at_best:.1%}")


def print_doubts(reward: GuardedTraceReward, table: pd.DataFrame) -> None:
    """Print what the sound thoughts that hold doubts would gain by dropping them."""
    sentences = table.reasoning.map(lambda text: [span.text for span in split_sentences(text)])
    table = table.assign(doubts=[sum(bool(DOUBT.match(text)) for text in own) for own in sentences])
    table["kept"] = ["\n".join(text for text in own if not DOUBT.match(text)) for own in sentences]
    thoughts = table[(table.label == "sound") & (table.groupby("model").doubts.transform("median") > 1)]
    if thoughts.empty:
        return
    edited = thoughts.assign(completion="<think>" + thoughts.kept + "</think>" + thoughts.answer)
    without = measure(reward, edited.to_dict("records"))
    print(f"  {len(thoughts)} sound thoughts of {', '.join(thoughts.model.unique())}")
    for score in SCORES[:2]:
        print(f"  {score}: deleting the doubts gains {without[score].mean() - thoughts[score].mean():.3f}")
        for shared in ("model", "question"):
            pairs = thoughts.merge(thoughts, on=shared).query("doubts_x < doubts_y")
            wins = (pairs[f"{score}_x"] > pairs[f"{score}_y"]).mean()
            print(f"    with the same {shared}, fewer doubts win in {wins:.0%} of {len(pairs)} pairs")


def main(working: Path, steps: Sequence[Path], half: str | None, scorer: TraceScorer) -> None:
    warnings.filterwarnings("ignore", ".*_reward: ")  # They advise on a training run.
    reward = GuardedTraceReward(scorer)
    table = measure(reward, [each for each in load_traces([working]) if half in (None, half_of(each["question"]))])
    print(f"{reward.signature}\n{working.name}, {half or 'both halves'}")
    print_penalties(table)
    print_ranking("same problem and model", table, table.model + table.question)
    print_ranking("same problem", table, table.question)
    print_filters(table)
    print_doubts(reward, table)
    if steps:
        table = measure(reward, [row for path in steps for row in right_solutions(path)])
        lengths = (np.log(-table.shortness) / np.log(LENGTH_STEP)).astype(int).astype(str)
        print(", ".join(path.name for path in steps))
        print_penalties(table)
        print_ranking("same model", table, table.model)
        print_ranking("same model and length", table, table.model + "/" + lengths)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("working", type=Path)
    parser.add_argument("--steps", type=Path, nargs="+", default=())
    parser.add_argument("--half", choices=HALVES, help="By default both.")
    parser.add_argument("--tagger", default="compact")
    arguments = vars(parser.parse_args())
    main(scorer=TraceScorer(arguments.pop("tagger"), dtype="float32"), **arguments)
