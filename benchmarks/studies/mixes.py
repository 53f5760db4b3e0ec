"""Measure how often each reward ranks a right rollout above a wrong one of the same group.

    python -m benchmarks.studies.mixes GROUPS... --output rewards.jsonl

Each file has the columns `group`, `question`, `completion` and `correct`. The figure is the within-group AUROC, where
0.5 is chance. Rewards that need the tagger are measured on a seeded sample of each file's groups.
"""

import argparse
import json
import random
import warnings
from collections import defaultdict
from itertools import accumulate
from pathlib import Path

import numpy as np

from trace_reward import ConsensusReward, TraceScorer, check_steps, reward_mix
from trace_reward.analysis.ranking import Ranking
from trace_reward.grading import AnswerComparison, final_answer
from trace_reward.grading.agreement import majority_answer
from trace_reward.rewards.mixes import RewardMix
from trace_reward.rewards.rollout import Rollout, with_groups

from ..data.real_traces import Trace, load_traces

COLUMNS = ("group", "question", "correct")
NO_LIMIT = 10**6  # The samples are finished, and their tokenizers unknown: length is in words, and never too long.
RESAMPLES = 1000

Group = list[Trace]
Measures = dict[str, list[float]]


def read_groups(path: Path) -> list[Group]:
    groups = defaultdict(list)
    for trace in load_traces([path]):
        if missing := [column for column in COLUMNS if trace.get(column) is None]:
            raise SystemExit(f"{path} has a row with no {', '.join(missing)}. Each needs: {', '.join(COLUMNS)}.")
        groups[trace["group"]].append(trace)
    return [group for group in groups.values() if len({bool(trace["correct"]) for trace in group}) == 2]


def rollouts_of(group: Group) -> list[Rollout]:
    rollouts = [
        Rollout.from_completion(
            trace["completion"], question=trace["question"], tokens=len(str(trace["completion"]).split()), cut_off=False
        )
        for trace in group
    ]
    return with_groups(rollouts, [0] * len(group))


def measure_without_tagger(rollouts: list[Rollout]) -> Measures:
    answers = [final_answer(rollout.reply) for rollout in rollouts]
    majority, same_answer = majority_answer(answers), AnswerComparison().equal
    consensus = ConsensusReward().evaluate(rollouts)
    return {
        "shortness": [-(rollout.tokens or 0) for rollout in rollouts],
        "majority vote": [bool(answer and majority and same_answer(majority, answer)) for answer in answers],
        "no false calculation": [all(step.corrected for step in check_steps(each.reasoning)) for each in rollouts],
        "same answer": [result.terms["same_answer"] for result in consensus],
        "same results": [result.terms["same_results"] for result in consensus],
        "consensus": [result.value or 0.0 for result in consensus],
        "worked_consensus": [result.value or 0.0 for result in ConsensusReward(require_work=True).evaluate(rollouts)],
    }


def measure_with_tagger(rollouts: list[Rollout], no_gold: RewardMix) -> Measures:
    results = no_gold.evaluate(rollouts)
    return {
        "trace": [result.terms["guarded_trace_reward/plain"] for result in results],
        "guarded_trace": [result.terms["guarded_trace_reward"] for result in results],
        "length": [result.terms["length_reward"] for result in results],
        "no_gold": [result.value or 0.0 for result in results],
    }


def right_share_of_best(group: Group, values: list[float]) -> float:
    """Return the share of right rollouts among those that tie for the highest value."""
    best = [trace["correct"] for trace, value in zip(group, values, strict=True) if value == max(values)]
    return sum(best) / len(best)


def print_aurocs(title: str, groups: list[Group], measures: list[Measures], seed: int) -> None:
    """Print each measure's AUROC with a 95% interval over the groups, and how often its best rollout is right."""
    strata = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    right = np.array([float(trace["correct"]) for group in groups for trace in group])
    resamples = np.random.default_rng(seed).multinomial(len(groups), [1 / len(groups)] * len(groups), RESAMPLES)
    print(f"{title}: {len(groups)} groups, {len(right)} rollouts")
    for name in measures[0]:
        ranking = Ranking([value for measure in measures for value in measure[name]], strata)
        aurocs = [ranking.count(right * times[strata], 1 - right).auroc for times in resamples]
        low, high = np.percentile(aurocs, [2.5, 97.5])
        auroc = ranking.count(right, 1 - right).auroc
        picked = np.mean(list(map(right_share_of_best, groups, [measure[name] for measure in measures])))
        print(f"  {name:22}{auroc:.3f}  ({low:.2f} to {high:.2f})  picks a right one in {picked:.1%}", flush=True)


def main(paths: list[Path], scorer: TraceScorer, tagged_characters: int, seed: int, output: Path | None) -> None:
    warnings.filterwarnings("ignore", ".*_reward: ")  # They advise on a training run.
    no_gold, rows = reward_mix("no_gold", NO_LIMIT, scorer=scorer), []
    for path in paths:
        if not (groups := read_groups(path)):
            raise SystemExit(f"No group of {path} has both a right and a wrong rollout, so there is nothing to rank.")
        random.Random(seed).shuffle(groups)
        measures = [measure_without_tagger(rollouts_of(group)) for group in groups]
        print_aurocs(f"{path.name}, all", groups, measures, seed)

        sizes = accumulate(sum(len(trace["reasoning"]) for trace in group) for group in groups)
        sample = groups[: max(1, sum(size <= tagged_characters for size in sizes))]
        for group, measure in zip(sample, measures, strict=False):
            measure |= measure_with_tagger(rollouts_of(group), no_gold)
            rewards = {
                f"{name}_reward": measure[name] for name in ("trace", "guarded_trace", "worked_consensus", "length")
            }
            for index, trace in enumerate(group):
                row = {column: trace[column] for column in (*COLUMNS, "completion")}
                rows.append(row | {name: values[index] for name, values in rewards.items()})
        print_aurocs(f"{path.name}, tagged sample", sample, measures[: len(sample)], seed)
    if output:
        output.write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--tagger", default="compact")
    parser.add_argument("--tagged-characters", type=int, default=1_400_000, help="Of reasoning, for each file.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, help="Write the sample with its rewards, for `trace-reward audit`.")
    arguments = vars(parser.parse_args())
    main(scorer=TraceScorer(arguments.pop("tagger"), dtype="float32"), **arguments)
