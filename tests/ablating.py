"""Run an ablation's config in this process."""

from trace_reward.experiments.ablation.ablate import run_plan
from trace_reward.experiments.ablation.plan import read_plan


def run_ablation(config, output_dir, allow_changes=False):
    return run_plan(read_plan(config, output_dir=output_dir), output_dir, allow_changes)
