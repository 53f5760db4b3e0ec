"""Train and evaluate every arm of an ablation, for every seed, and write results.json and a report.

    python recipes/ablate.py --config recipes/configs/paper.yaml --output_dir runs/paper

Run it again to resume, or after adding arms or seeds. docs/experiments.md describes the config and the report.
"""

from trace_reward.experiments.ablation.ablate import run_from_command_line

if __name__ == "__main__":
    run_from_command_line()
