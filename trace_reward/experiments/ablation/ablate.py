"""Train and evaluate every arm of an ablation, for every seed, and write results.json and report.md.

    python recipes/ablate.py --config recipes/configs/ablation.yaml --output_dir runs/ablation

Run it again to resume, or after adding arms or seeds. docs/experiments.md describes the config and the report.
"""

import argparse
import signal
import sys
import warnings
from dataclasses import fields
from pathlib import Path

from ...files.records import Record, digest, previous_record, sole_writer, weights_digest, write_record
from ...scorer import TraceScorer
from ..evaluation.arguments import EvalArguments
from ..problems import DataArguments, load_problems
from .jobs import Job, execute
from .plan import UNTRAINED, Plan, read_plan, run_folder
from .report import write_report
from .results import collect_results

RESULTS = "results.json"


def main(config: Path, output_dir: Path) -> Record:
    plan = read_plan(config)
    runs = _runs(plan, output_dir)
    with sole_writer(output_dir):
        if previous_record(output_dir / RESULTS) is None:
            write_record(output_dir / RESULTS, {"arms": {}})
        for job in (job for jobs in runs.values() for job in jobs):
            if changes := job.changes():
                raise ValueError(
                    f"{job.folder} holds work under other settings: {'; '.join(changes)}. Restore them, give the arm "
                    "a new name, or choose another output_dir."
                )
        complete, failed = set(), []
        for number, (run, jobs) in enumerate(runs.items(), 1):
            if failure := next((job for job in jobs if not _finish(job, f"[{number}/{len(runs)}]")), None):
                failed.append({"arm": run[0], "seed": run[1], "log": failure.log.relative_to(output_dir).as_posix()})
            else:
                complete.add(run)
        results = {**collect_results(plan, output_dir, complete), "failed": failed}
        write_record(output_dir / RESULTS, results)
        print(f"Wrote {write_report(results, output_dir)}.")
    return results


def _runs(plan: Plan, output_dir: Path) -> dict[tuple[str, int | None], list[Job]]:
    """Seed by seed, so that an ablation stopped early has whole comparisons. The data and the tagger are checked."""
    model = plan.train["model_name_or_path"]
    evaluation = EvalArguments(**plan.eval, model_name_or_path=model, output_dir="")
    training = DataArguments(**{f.name: plan.train[f.name] for f in fields(DataArguments) if f.name in plan.train})
    train_problems, eval_problems = load_problems(training), load_problems(evaluation)
    seen = {digest(problem["prompt"]) for problem in train_problems}
    if shared := sum(digest(problem["prompt"]) in seen for problem in eval_problems):
        warnings.warn(f"{shared} of the {len(eval_problems)} evaluation problems are also trained on.", stacklevel=2)
    signatures: dict[tuple[str | None, str | None], str] = {}

    def inputs(settings: Record, problems: list[Record]) -> Record:
        if (source := (settings.get("tagger"), settings.get("segmenter"))) not in signatures:
            signatures[source] = TraceScorer(*source, device="cpu", dtype="float32").signature
        return {
            "problems": digest(problems),
            "signature": [signatures[source], settings.get("tagger_dtype", "auto")],
            "base_model": weights_digest(model) or model,
        }

    train_inputs, eval_inputs = inputs(plan.train, train_problems), inputs(plan.eval, eval_problems)

    def evaluate(policy: str, folder: Path) -> Job:
        return Job(folder / "eval", {**plan.eval, "model_name_or_path": policy}, eval_inputs)

    runs: dict[tuple[str, int | None], list[Job]] = {(UNTRAINED, None): [evaluate(model, output_dir / UNTRAINED)]}
    for seed in dict.fromkeys(seed for arm in plan.arms.values() for seed in arm.seeds):
        for name, arm in plan.arms.items():
            if seed in arm.seeds:
                folder = run_folder(output_dir, name, seed)
                train = Job(folder / "train", {**plan.train, **arm.settings, "seed": seed}, train_inputs, plan.launch)
                runs[name, seed] = [train, evaluate(str(train.folder), folder)]
    return runs


def _finish(job: Job, position: str) -> bool:
    if job.finished():
        print(f"{position} {job.folder}: already finished", flush=True)
        return True
    print(f"{position} {job.folder}: running; its log is {job.log}", flush=True)
    job.prepare()
    if execute(job) and job.finished():
        return True
    print(f"{position} {job.folder}: FAILED; the cause is in {job.log}", flush=True)
    return False


def run_from_command_line() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--config", type=Path, required=True, help="The ablation's YAML.")
    parser.add_argument("--output_dir", type=Path, required=True, help="Its folder. Give it again to resume.")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        failures = main(arguments.config, arguments.output_dir)["failed"]
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command to resume.")
    if failures:
        sys.exit(f"error: {len(failures)} of the runs failed. Read their logs; the same command tries them again.")


if __name__ == "__main__":
    run_from_command_line()
