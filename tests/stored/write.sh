#!/usr/bin/env bash
# Writes, with a released checkout, the files that users may have stored, and packs them for test_stored.py.
# Usage: write.sh RELEASED_CHECKOUT ARCHIVE. release-0.4.tar.gz came from commit eeb51ab. Earlier forms of this script
# wrote old-names.tar.gz with 106fe15, and format-1.tar.gz with bb120d1, which had no mixes or own rewards.
set -euo pipefail
release=$(realpath "$1") archive=$(realpath "$2")
export PYTHONPATH="$release:$release/tests" OMP_NUM_THREADS=1
cd "$(mktemp -d)"

cat > tiny.py <<'PYTHON'
from pathlib import Path
from transformers import BertConfig, BertModel, BertTokenizer
import tiny_models

tiny_models.SMALL.update(hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16)
tiny_models.save_policy(Path("policy"))
words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *tiny_models.WORDS]
BertTokenizer({word: index for index, word in enumerate(words)}).save_pretrained("backbone")
BertModel(BertConfig(vocab_size=len(words), **tiny_models.SMALL)).save_pretrained("backbone")
PYTHON
python tiny.py
for _ in 1 2 3 4; do
    echo '{"text": "so the total is 24.", "labels": ["Claim"]}'
    echo '{"text": "each bag holds 6 apples.", "labels": ["Data/Evidence"]}'
done > sentences.jsonl
python "$release/recipes/train_tagger.py" --train_files sentences.jsonl --model_name_or_path backbone \
    --output_dir tagger --max_steps 60 --learning_rate 2e-2 --use_cpu

for n in 1 2 3 4 5 6; do
    right=$([ $((n % 2)) = 0 ] && echo true || echo false)
    echo "{\"question\": \"each bag holds $n apples ?\", \"answer\": \"$n\"}" >> problems.jsonl
    echo "{\"id\": $n, \"think\": \"each bag holds $n apples. so the total is 24.\", \"correct\": $right}" >> traces.jsonl
done
for output in scores.json scores.jsonl; do
    python -m trace_reward.cli score --input traces.jsonl --output $output --tagger tagger --dtype float32
done
echo '{"question": "Why is the sky blue?", "completion": "<think>so the sky.</think>It is 24."}' > short.jsonl
python -m trace_reward.cli score --input short.jsonl --output guards.jsonl --tagger tagger --reward guarded_trace
echo 'def brevity(completions, **_): return [1 / (1 + len(str(each))) for each in completions]' > own.py

cat > ablation.yaml <<'YAML'
format_version: 1
seeds: [0]
train: {model_name_or_path: policy, dataset_name: problems.jsonl, tagger: tagger, tagger_dtype: float32, use_cpu: true,
  bf16: false, gradient_checkpointing: false, lora_r: 1, num_generations: 4, per_device_train_batch_size: 4,
  gradient_accumulation_steps: 1, max_completion_length: 12, max_steps: 2, save_steps: 1, warmup_steps: 0}
eval: {dtype: float32, batch_size: 2}
arms:
  guarded: {reward_funcs: [guarded_trace, accuracy, "own:brevity"], guard_min_contribution: 2}
YAML
python "$release/recipes/ablate.py" --config ablation.yaml --output_dir ablation --hub_token hf_made_up

# A run that leaves its mix's weights to the release, its evaluation, and a comparison.
python "$release/recipes/gsm8k_grpo.py" --config ablation/guarded/seed-0/train.yaml --reward_mix gated --output_dir run
python "$release/recipes/gsm8k_eval.py" --model_name_or_path run --dataset_name problems.jsonl --output_dir sampled \
    --use_cpu --dtype float32 --tagger_dtype float32 --temperature 1 --num_samples 2
python -m trace_reward.cli compare ablation/untrained/eval sampled --output_dir comparison

# Logs name the writer's own folders.
tar czf "$archive" --owner=0 --group=0 --exclude='*.log' --exclude='*.png' \
    policy tagger problems.jsonl traces.jsonl scores.json scores.jsonl guards.jsonl own.py ablation.yaml ablation \
    run sampled comparison
