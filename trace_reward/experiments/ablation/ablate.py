"""Train and evaluate every arm of an ablation, for every seed, and write results.json and a report."""

import argparse
import signal
import sys
import warnings
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from ...files.records import Record, model_digests, previous_record, sole_writer, write_record
from ...rewards.registry import REWARD_NAMES, RewardBuilder
from ...scorer import TraceScorer
from ..comparison.report import opening
from ..comparison.results import UNTRAINED
from ..problems import columns_digest, problems_digest
from ..settings import exit_on_mistake
from ..training.rewards import has_own_reward, reward_names, signatures
from .dry_run import rehearse
from .jobs import Job, execute
from .plan import RESULTS, Plan, read_plan
from .report import write_report
from .results import collect_results


def run_plan(plan: Plan, output_dir: Path, allow_changes: bool = False) -> Record:
    """Run what the folder still lacks of a plan, and return the results."""
    runs = _runs(plan, output_dir)
    with sole_writer(output_dir):
        if previous_record(output_dir / RESULTS) is None:
            write_record(output_dir / RESULTS, {"arms": {}, "mixes": plan.mixes})
        _check_stored_work([job for jobs in runs.values() for job in jobs], allow_changes)
        complete, failed = set(), []
        for number, (run, jobs) in enumerate(runs.items(), 1):
            position = f"[{number}/{len(runs)}]"
            if failure := next((job for job in jobs if not _finish(job, position, allow_changes)), None):
                failed.append({"arm": run[0], "seed": run[1], "log": failure.log.relative_to(output_dir).as_posix()})
            else:
                complete.add(run)
        results = {**collect_results(plan, output_dir, complete), "failed": failed, "mixes": plan.mixes}
        write_record(output_dir / RESULTS, results)
        write_report(results, output_dir)
    for kind, content in opening(results):
        if kind != "table":
            print(*(content if kind == "list" else [content]), sep="\n")
    print(f"Wrote report.md, report.html, {RESULTS} and results.csv in {output_dir}.")
    return results


def dry_run(plan: Plan, output_dir: Path | None, allow_changes: bool = False) -> None:
    """Check a plan against its folder, rehearse it elsewhere, and print how long the rest of it would take."""
    with TemporaryDirectory(prefix="dry-run-") as scratch:
        output_dir = output_dir or Path(scratch)
        previous_record(output_dir / RESULTS)
        jobs = [job for jobs in _runs(plan, output_dir).values() for job in jobs]
        _check_stored_work(jobs, allow_changes)
        rehearse(plan, jobs, Path(scratch))


def _check_stored_work(jobs: list[Job], allow_changes: bool) -> None:
    """Stop before anything runs if a folder holds work that its job would not continue as it began."""
    all_finished = all(job.finished() for job in jobs)  # Runs that are left must be comparable with those done.
    for job in jobs:
        job.check(all_finished, allow_changes)


def _runs(plan: Plan, output_dir: Path) -> dict[tuple[str, int | None], list[Job]]:
    """List the jobs seed by seed, so that an ablation stopped early has whole comparisons. Checks data and tagger."""
    if shared := {question for name in plan.arms for question in plan.trained_on(name)}:
        warnings.warn(f"The training data holds {len(shared)} of the evaluation problems.", stacklevel=2)
    for settings in (plan.train | arm.settings for arm in plan.arms.values()):
        if settings["use_peft"]:
            plan.evaluation.check_adapter(settings.get("use_dora", False), settings.get("lora_modules_to_save"))
    builder_for = cache(lambda tagger, spacy: RewardBuilder(partial(TraceScorer, tagger, spacy, "cpu", "float32")))

    def inputs(settings: Record, split: str, rewards: list[str], model: str) -> Record:
        builder = builder_for(settings.get("tagger"), settings.get("segmenter"))
        assert builder.scorer is not None
        problems = plan.problems(settings, split)
        digests = model_digests(model)
        rewards = reward_names([*rewards, settings["verifier"]] if settings.get("verifier") else rewards)
        return {
            "problems": problems_digest(problems),
            "columns": columns_digest(problems) if has_own_reward(rewards, None) else None,
            "signature": builder.scorer.signature.followed_by(f"tagger_dtype:{settings.get('tagger_dtype', 'auto')}"),
            # Under their default settings: the signatures only have to show a reward whose code has changed.
            "rewards": signatures(builder.build(name) for name in rewards if name in REWARD_NAMES or ":" in name),
            **digests,
            "weights": digests["weights"] or model,  # A hub model is known by its name.
        }

    def evaluate(settings: Record, model: str, policy: str, folder: Path) -> Job:
        identity = inputs(settings, "test", ["accuracy", "trace"], model)
        return Job(folder / "eval", {**settings, "model_name_or_path": policy}, identity)

    model = plan.train["model_name_or_path"]
    runs: dict[tuple[str, int | None], list[Job]] = {}
    runs[UNTRAINED, None] = [evaluate(plan.eval, model, model, output_dir / UNTRAINED)]
    for seed in dict.fromkeys(seed for arm in plan.arms.values() for seed in arm.seeds):
        for name, arm in plan.arms.items():
            if seed in arm.seeds:
                folder, settings = plan.folder(output_dir, name, seed), {**plan.train, **arm.settings, "seed": seed}
                model = settings["model_name_or_path"]
                identity = inputs(settings, "train", settings["reward_funcs"], model)
                train = Job(folder / "train", settings, identity, plan.launch)
                runs[name, seed] = [train, evaluate(plan.eval | arm.eval, model, str(train.folder), folder)]
    return runs


def _finish(job: Job, position: str, allow_changes: bool) -> bool:
    if job.finished():
        print(f"{position} {job.folder}: already finished", flush=True)
        return True
    print(f"{position} {job.folder}: running; its log is {job.log}", flush=True)
    with job.attempt(allow_changes):
        if execute(job) and job.finished():
            job.check(finished=True, allow_changes=False)
            return True
    print(f"{position} {job.folder}: FAILED; the cause is in {job.log}", flush=True)
    return False


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="Any flag of `trace-reward train`, such as --max_steps 100, overrides the config's `train` section. A "
        "flag of `trace-reward evaluate` is written as --eval.max_problems 200.",
    )
    parser.add_argument("--config", type=Path, required=True, help="The ablation's YAML, or a shipped one's name.")
    parser.add_argument("--output_dir", type=Path, help="Its folder. Give it again to resume.")
    parser.add_argument("--allow_changes", action="store_true", help="Resume even if a release has changed a reward.")
    parser.add_argument("--arms", nargs="+", help="Run and report only these arms.")
    parser.add_argument("--seeds", nargs="+", type=int, help="Seeds for every arm, in place of the config's.")
    parser.add_argument("--dry_run", action="store_true", help="Take two steps, and print the cost to expect.")
    return parser


def run_from_command_line(argv: Sequence[str] | None = None) -> None:
    parser = argument_parser()
    args, overrides = parser.parse_known_args(argv)
    if args.output_dir is None and not args.dry_run:
        parser.error("the following arguments are required: --output_dir")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with exit_on_mistake():
            plan = read_plan(args.config, args.arms, args.seeds, overrides, args.output_dir)
            if args.dry_run:
                return dry_run(plan, args.output_dir, args.allow_changes)
            failures = run_plan(plan, args.output_dir, args.allow_changes)["failed"]
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command to resume.")
    if failures:
        sys.exit(f"error: {len(failures)} of the runs failed. Read their logs; the same command tries them again.")
