"""Evaluate a model or an adapter on GSM8K's test split, or on other questions with answers.

    python recipes/gsm8k_eval.py --model_name_or_path runs/mine --output_dir runs/mine-eval

Run it again with the same --output_dir to resume. docs/experiments.md describes the settings and the figures.
"""

from trace_reward.experiments.evaluation.evaluate import run_from_command_line

if __name__ == "__main__":
    run_from_command_line()
