"""Evaluate a model or an adapter on questions with answers, into a folder that can be resumed."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm
from trl import TrlParser

from ...files.records import (
    Record,
    digest,
    previous_record,
    sole_writer,
    versions,
    weights_digest,
    write_record,
)
from ...rewards.accuracy import AccuracyReward
from ...rewards.trace import TraceReward
from ...runs.resume import check_resume
from ...scorer import TraceScorer
from ...tagging.devices import resolve_device, resolve_dtype
from ..problems import Problem, load_problems, problems_digest
from ..settings import exit_on_mistake, with_config_path
from ..training.rewards import signatures
from .arguments import FREE_TO_CHANGE, EvalArguments
from .outputs import EVAL_RECORD, append_outputs, drop_unfinished_line, read_measured_outputs, read_outputs, summarize
from .policy import Generation, Policy
from .working import with_working


def main(args: EvalArguments) -> Record:
    """Generate and judge what the folder still lacks, and return its summary."""
    problems = load_problems(args)
    device = resolve_device("cpu" if args.use_cpu else None)
    dtype = resolve_dtype(args.dtype, device)
    scorer = TraceScorer(args.tagger, args.segmenter, str(device), args.tagger_dtype)
    judge = Judge(scorer)
    record: Record = {
        "signature": scorer.signature,
        "rewards": signatures(judge.rewards.values()),
        "problems": {"count": len(problems), "digest": problems_digest(problems)},
        "weights": weights_digest(args.model_name_or_path),
        "config": {**asdict(args), "dtype": str(dtype).removeprefix("torch.")},
        "versions": versions(),
        "finished": False,
    }
    folder = Path(args.output_dir)
    with sole_writer(folder):
        record = _reconcile(folder, record, args.allow_changes)
        done = {(output["problem"], output["sample"]) for output in read_outputs(folder)}
        wanted = list(product(range(len(problems)), range(args.num_samples)))
        if not done.issuperset(wanted):
            policy = Policy(args, problems, device, dtype)
            write_record(folder / EVAL_RECORD, {**record, "finished": False})
            drop_unfinished_line(folder)
            started = time.monotonic()
            _complete(args, policy, judge, problems, wanted, done)
            record["seconds"] = time.monotonic() - started  # Generating and judging, since the last resume.
        summary = summarize(read_measured_outputs(folder))
        write_record(folder / EVAL_RECORD, {**record, "finished": True, "summary": summary})
    print(_describe(summary, scorer.signature))
    return summary


class Judge:
    """Measures generations with the rewards of training."""

    def __init__(self, scorer: TraceScorer) -> None:
        self.rewards: dict[str, AccuracyReward | TraceReward] = {
            "accuracy": AccuracyReward(),
            "strict_accuracy": AccuracyReward(strict=True, name="strict_accuracy"),
            "trace": TraceReward(scorer),
        }

    def __call__(self, generations: list[Generation], solutions: list[str]) -> list[Record]:
        batch: dict[str, Any] = {
            "completions": [generation.completion for generation in generations],
            "prompts": [generation.prompt for generation in generations],
            "truncated": [generation.truncated for generation in generations],
            "solution": solutions,
        }
        scores = {name: reward(**batch) for name, reward in self.rewards.items()}
        return [
            {**asdict(generation), "solution": solutions[row], **{name: scores[name][row] for name in scores}}
            for row, generation in enumerate(generations)
        ]


def _reconcile(folder: Path, record: Record, allow_changes: bool) -> Record:
    """Return the record to go on with, given what the folder already holds."""
    previous = previous_record(folder / EVAL_RECORD)
    if previous is None or not read_outputs(folder):
        return record

    # A folder is known by its weights, however its path is spelled.
    free = (*FREE_TO_CHANGE, "model_name_or_path") if record["weights"] else FREE_TO_CHANGE
    if not check_resume(
        folder, previous, record, free=free, finished=previous["finished"], allow_changes=allow_changes
    ):
        return previous
    return {**record, "earlier": [*previous.pop("earlier", []), {**previous, "until": len(read_outputs(folder))}]}


def _complete(
    args: EvalArguments,
    policy: Policy,
    judge: Judge,
    problems: list[Problem],
    wanted: list[tuple[int, int]],
    done: set[tuple[int, int]],
) -> None:
    size = args.completions_per_batch
    with tqdm(total=len(wanted), initial=len(done), unit="completion") as progress:
        # Batches and their seeds do not depend on what is done, so a resumed run samples what a whole one would.
        for start in range(0, len(wanted), size):
            if done.issuperset(batch := wanted[start : start + size]):
                continue
            indices = [problem for problem, _ in batch]
            seeds = [int(digest([args.seed, *item]), 16) % 2**32 for item in batch]
            judged = judge(policy.generate(indices, seeds), [problems[index]["solution"] for index in indices])
            outputs = [
                with_working({"problem": problem, "sample": sample, "question": problems[problem]["question"]} | output)
                for (problem, sample), output in zip(batch, judged, strict=True)
                if (problem, sample) not in done
            ]
            append_outputs(Path(args.output_dir), outputs)
            progress.update(len(outputs))


def _describe(summary: Record, signature: str) -> str:
    low, high = summary["accuracy_interval"]
    derived = "n/a" if summary["derived"] is None else f"{summary['derived']:.1%}"
    return (
        f"problems         {summary['problems']} ({summary['completions']} completions)\n"
        f"accuracy         {summary['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%})\n"
        f"strict accuracy  {summary['strict_accuracy']:.1%}\n"
        f"TRACE            {summary['trace']:.3f} ({signature})\n"
        f"tokens           {summary['tokens']:.1f}\n"
        f"truncated        {summary['truncated']:.1%}\n"
        f"answer derived   {derived}\n"
        f"false sums       {summary['false_calculation']:.1%}"
    )


def run_from_command_line(argv: Sequence[str] | None = None) -> None:
    with exit_on_mistake():
        main(*TrlParser(EvalArguments).parse_args_and_config(with_config_path(argv)[0]))
