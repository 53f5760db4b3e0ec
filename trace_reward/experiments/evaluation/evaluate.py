"""Evaluate a model or an adapter on questions with answers, into a folder that can be resumed."""

import time
import warnings
from argparse import Namespace
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path

from tqdm.auto import tqdm
from trl import TrlParser

from ...files.output import drop_unfinished_line
from ...files.records import Record, as_json, digest, previous_record, sole_writer, versions, write_record
from ...files.row import Row
from ...runs.folder import EVAL_RECORD, OUTPUTS
from ...runs.resume import check_resume
from ...scorer import TraceScorer
from ...tagging.devices import resolve_device, resolve_dtype
from ...terminal import printable
from ..problems import Problem, columns_digest, load_problems, problems_digest, wording
from ..settings import exit_on_mistake, with_config_path
from ..training.rewards import signatures
from . import outputs
from .arguments import EvalArguments
from .from_run import FROM_RUN, take_settings, training_run
from .judge import Judge
from .policy import Policy
from .weights import model_identity

_SHARES = {
    "chance": "chance",
    "strict_accuracy": "strict accuracy",
    "truncated": "truncated",
    "derived": "answer derived",
    "false_calculation": "false calculation",
    "self_check": "checks itself",
}


def main(args: EvalArguments, unset: Collection[str] = ()) -> Record:
    """Generate and judge what the folder still lacks, and return its summary.

    Args:
        unset: The settings that the user did not give. A model that `train` made is evaluated with its run's.
    """
    run = training_run(args.model_name_or_path)
    taken = take_settings(run, args, unset) if run else {}
    args = replace(args, **taken)
    problems = load_problems(args, needs_gold=not args.verifier)
    for column in args.group_by:
        Row(args.dataset_name, problems[0]["columns"]).column(column, hint="Check group_by.")
    questions = dict.fromkeys(problem["question"] for problem in problems)
    trained_on = run.trained_on(questions) if run else None
    device = resolve_device("cpu" if args.use_cpu else None)
    dtype = resolve_dtype(args.dtype, device)
    scorer = TraceScorer(args.tagger, args.segmenter, str(device), args.tagger_dtype)
    judge = Judge(args, scorer)
    record: Record = {
        "signature": scorer.signature,
        "rewards": signatures(judge.rewards.values()),
        "problems": {"count": len(problems), "digest": problems_digest(problems)},
        "columns": columns_digest(problems) if args.verifier else None,
        **model_identity(args),
        "config": {**asdict(args), "dtype": str(dtype).removeprefix("torch.")},
        "wording": wording(args, problems),  # Chats bring their own.
        "from_run": list(taken),
        "training": run.settings if run else None,
        "trained_on": trained_on,  # None where the training is not known.
        "versions": versions(),
        "finished": False,
        "earlier": [],
        "unchecked": [],
    }
    folder = Path(args.output_dir)
    with sole_writer(folder):
        record = _reconcile(folder, record, args.allow_changes)
        done = {(output["problem"], output["sample"]) for output in outputs.read_outputs(folder)}
        wanted = list(product(range(len(problems)), range(args.num_samples)))
        if not done.issuperset(wanted):
            policy = Policy(args, problems, device, dtype)
            write_record(folder / EVAL_RECORD, {**record, "finished": False})
            drop_unfinished_line(folder / OUTPUTS)
            started = time.monotonic()
            _complete(args, policy, judge, problems, wanted, done)
            record["seconds"] = time.monotonic() - started  # Generating and judging, since the last resume.
        write_record(folder / outputs.ROWS, as_json({"rows": [problem["columns"] for problem in problems]}))
        figures = outputs.by_problem(outputs.read_outputs(folder))
        summary = outputs.summarize(figures) | {"groups": outputs.breakdown(folder, figures, args.group_by)}
        write_record(folder / EVAL_RECORD, {**record, "finished": True, "summary": summary})
    for name, value in _describe(summary, record["signature"]).items():
        print(printable(f"{name:18} {value}", one_line=True))
    if trained_on:
        print(f"The training data held {len(trained_on)} of these problems. {folder / EVAL_RECORD} lists them.")
    return summary


def _reconcile(folder: Path, record: Record, allow_changes: bool) -> Record:
    """Return the record to go on with, given what the folder already holds."""
    previous = previous_record(folder / EVAL_RECORD)
    if previous is None or not outputs.read_outputs(folder):
        return record
    free: tuple[str, ...] = outputs.FREE_TO_CHANGE
    if record["weights"]:  # A folder is known by its files, however its path is spelled.
        free += ("model_name_or_path",)
    if "commits" in previous["unchecked"]:
        warnings.warn(f"{folder} is from an older release, so only changed safetensors are detected.", stacklevel=1)
    else:
        free += ("model_revision",)  # The commit stands for it.
    finished = previous["finished"]
    if not check_resume(folder, previous, record, free=free, finished=finished, allow_changes=allow_changes):
        return previous
    stages = previous.pop("earlier")
    last_stage = previous | {"until": len(outputs.read_outputs(folder))}
    return record | {"earlier": [*stages, last_stage]}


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
            batch = wanted[start : start + size]
            if done.issuperset(batch):
                continue
            indices = [problem for problem, _ in batch]
            seeds = [int(digest([args.seed, *item]), 16) % 2**32 for item in batch]
            judged = judge(policy.generate(indices, seeds), [problems[index] for index in indices], policy.chat_format)
            missing = [
                {"problem": problem, "sample": sample} | output
                for (problem, sample), output in zip(batch, judged, strict=True)
                if (problem, sample) not in done
            ]
            outputs.append_outputs(Path(args.output_dir), missing)
            progress.update(len(missing))


def _describe(summary: Record, signature: str) -> dict[str, str]:
    """Word the figures that apply."""
    shares = {name: name for name in outputs.pass_at_k(summary)} | _SHARES
    lines = {
        "problems": f"{summary['problems']} ({summary['completions']} completions)",
        "accuracy": _accuracy(summary),
        **{title: f"{summary[name]:.1%}" for name, title in shares.items() if summary[name] is not None},
        "TRACE": f"{summary['trace']:.3f} (scored by {signature})",
        "tokens": f"{summary['tokens']:.1f}",
    }
    for column, groups in summary["groups"].items():
        lines |= {f"{column}={key}": f"{_accuracy(own)}, problems: {own['problems']}" for key, own in groups.items()}
    return lines


def _accuracy(summary: Record) -> str:
    if summary["accuracy"] is None:
        return "n/a (the verifier skipped every completion)"
    return "{:.1%} (95% interval {:.1%} to {:.1%})".format(summary["accuracy"], *summary["accuracy_interval"])


def run_from_command_line(argv: Sequence[str] | None = None) -> None:
    with exit_on_mistake():
        flags, config = with_config_path(argv)
        parser = TrlParser(EvalArguments)
        [args] = parser.parse_args_and_config(flags)
        # The parser puts no default over a value that is there, so this marker stays where no flag was given.
        not_given = object()
        given, _ = parser.parse_known_args(flags, Namespace(**dict.fromkeys(FROM_RUN, not_given)))
        main(args, [key for key in FROM_RUN if getattr(given, key) is not_given and key not in config])
