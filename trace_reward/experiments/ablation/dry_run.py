"""An ablation's dry run: one step with the rewards of all its arms, and one batch of that policy's evaluation."""

import math
from dataclasses import replace
from pathlib import Path

from ...files.records import Record, read_record
from ..evaluation.outputs import EVAL_RECORD
from ..training.cost import duration
from ..training.dry_run import ONE_STEP, review_step
from .jobs import Job, execute, wall_seconds
from .plan import Plan


def rehearse(plan: Plan, jobs: list[Job], scratch: Path) -> None:
    """Run both kinds of job, cut short, in the folder `scratch`. Print how long the unfinished `jobs` would take."""
    arms = [arm.settings for arm in plan.arms.values()]
    weights = {name: w for arm in arms for name, w in zip(arm["reward_funcs"], arm["reward_weights"], strict=True)}
    rewards = {"reward_mix": None, "reward_funcs": list(weights), "reward_weights": list(weights.values())}
    batch = math.ceil(plan.evaluation.completions_per_batch / plan.evaluation.num_samples)
    problems = len(plan.eval_problems)

    train, evaluate = scratch / "train", scratch / "eval"
    seconds = _run(next(job for job in jobs if job.trains), train, rewards | ONE_STEP)
    training = review_step(train, plan.train_problems[0], plan.train["max_steps"], seconds)
    first_batch = {"model_name_or_path": str(train), "max_problems": min(batch, problems)}
    seconds = _run(next(job for job in jobs if not job.trains), evaluate, first_batch)
    generating = (read_record(evaluate / EVAL_RECORD) or {})["seconds"]
    evaluation = seconds + generating * max(problems / batch - 1, 0)

    left = [job.trains for job in jobs if not job.finished()]
    print(f"Trainings left: {sum(left)}, of {duration(training)} each.")
    print(f"Evaluations left: {left.count(False)}, of {duration(evaluation)} each.")
    total = sum(training if trains else evaluation for trains in left)
    print(f"Expect the whole ablation to take {duration(total)}. This dry run has kept nothing.")


def _run(job: Job, folder: Path, settings: Record) -> float:
    """Run a job in another folder and with other settings, and return its seconds."""
    job = replace(job, folder=folder, settings=job.settings | settings)
    print(f"Dry run: {'training for one step' if job.trains else 'evaluating one batch'}; the log is {job.log}")
    with job.attempt(allow_changes=False):
        if not execute(job):
            raise ValueError(f"The dry run failed. Its log ends:\n{job.log.read_text('utf-8', 'replace')[-4000:]}")
    return wall_seconds(folder) or 0.0
