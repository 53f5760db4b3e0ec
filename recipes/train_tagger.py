"""Fine-tune an encoder into a tagger that `TraceScorer(tagger=FOLDER)` loads.

    python recipes/train_tagger.py --train_files train.jsonl --eval_file dev.jsonl --output_dir runs/tagger

Each line holds `text` and `labels`. With `--teacher`, `text` is enough. Every `TrainingArguments` flag works too.
"""

from trace_reward.experiments.tagger_training import run_from_command_line

if __name__ == "__main__":
    run_from_command_line()
