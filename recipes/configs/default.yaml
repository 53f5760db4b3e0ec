# TRACE + Accuracy + Length on one GPU. Every other config, and every flag, is laid over this file.
# The paper's policy and hyperparameters are unknown to us: these are our choices, explained in docs/training.md.
model_name_or_path: deepseek-ai/DeepSeek-R1-Distill-Qwen-1.5B
dtype: null  # bfloat16, or float32 where bf16 is off, as on a CPU.
use_peft: true
lora_r: 16
lora_alpha: 32
lora_dropout: 0.0
lora_target_modules: all-linear

dataset_name: openai/gsm8k
reward_funcs: [trace, accuracy, length]
reward_weights: [0.5, 1.0, 0.25]

# TRL's defaults for these move between releases, and they decide what a weight means.
scale_rewards: group
multi_objective_aggregation: sum_then_normalize
loss_type: dapo
beta: 0.0
mask_truncated_completions: false
vllm_importance_sampling_mode: token_truncate  # TRL's sequence_mask gives a long rollout less weight.

# 8 problems of 8 completions a step.
num_generations: 8
per_device_train_batch_size: 4
gradient_accumulation_steps: 16
max_completion_length: 2048
temperature: 0.8

max_steps: 500
learning_rate: 1.0e-5
lr_scheduler_type: constant_with_warmup
warmup_steps: 10
seed: 0

output_dir: runs/gsm8k-{time}
save_steps: 10
save_total_limit: 2
logging_steps: 1
log_completions: true
num_completions_to_print: 0
report_to: none
