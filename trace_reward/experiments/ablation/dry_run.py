"""An ablation's dry run: two steps with the rewards of all its arms, and one batch of that policy's evaluation."""

import math
import re
from dataclasses import replace
from pathlib import Path

from ...files.records import Record, digest, read_record
from ...runs.folder import EVAL_RECORD
from ...terminal import printable
from ..training.cost import duration
from ..training.dry_run import TRIAL_STEPS, review_step
from .jobs import Job, execute, wall_seconds
from .plan import ADVANTAGE_SETTINGS, GUARD_SETTINGS, REWARD_SETTINGS, Plan


def rehearse(plan: Plan, jobs: list[Job], scratch: Path) -> None:
    """Run both kinds of job, cut short, in the folder `scratch`. Print how long the unfinished `jobs` would take.

    Arms that differ only in their rewards share one trial.
    """
    arms = [arm.settings for arm in plan.arms.values()]
    weights = {name: w for arm in arms for name, w in zip(arm["reward_funcs"], arm["reward_weights"], strict=True)}
    rewards = {"reward_mix": None, "reward_funcs": list(weights), "reward_weights": list(weights.values())}
    shared = (*REWARD_SETTINGS, *ADVANTAGE_SETTINGS, *GUARD_SETTINGS, "seed")
    whole_runs: dict[str, float] = {}
    trainings = []
    for job in (job for job in jobs if job.trains):
        kind = digest({key: value for key, value in job.settings.items() if key not in shared})
        if kind not in whole_runs:
            seconds = _run(job, folder := scratch / f"train-{len(whole_runs)}", rewards | TRIAL_STEPS)
            whole_runs[kind] = review_step(folder, plan.problems(job.settings)[0], job.settings["max_steps"], seconds)
        trainings += [] if job.finished() else [whole_runs[kind]]

    batch = math.ceil(plan.evaluation.completions_per_batch / plan.evaluation.num_samples)
    problems = len(plan.problems(plan.eval, "test"))
    first_batch = {"model_name_or_path": str(scratch / "train-0"), "max_problems": min(batch, problems)}
    seconds = _run([job for job in jobs if not job.trains][1], scratch / "eval", first_batch)  # The first arm's.
    generating = (read_record(scratch / "eval" / EVAL_RECORD) or {})["seconds"]
    evaluation = seconds + generating * max(problems / batch - 1, 0)

    evaluations = sum(not job.trains and not job.finished() for job in jobs)
    print(f"Trainings left: {len(trainings)}. Together they should take {duration(sum(trainings))}.")
    print(f"Evaluations left: {evaluations}. Each should take {duration(evaluation)}.")
    total = sum(trainings) + evaluations * evaluation
    print(f"Expect the whole ablation to take {duration(total)}. This dry run has kept nothing.")


def _run(job: Job, folder: Path, settings: Record) -> float:
    """Run a job in another folder and with other settings, and return its seconds."""
    job = replace(job, folder=folder, settings=job.settings | settings)
    print(f"Dry run: {'training for two steps' if job.trains else 'evaluating one batch'}; the log is {job.log}")
    with job.attempt(allow_changes=False):
        succeeded = execute(job)
    log = job.log.read_text("utf-8", "replace")
    if not succeeded:
        raise ValueError(f"The dry run failed. Its log ends:\n{log[-4000:]}")
    for warning in re.findall(r"UserWarning: (.+)", log):
        print(f"Warning: {printable(warning)}")
    return wall_seconds(folder) or 0.0
