# A small pretrained policy learns one-step word problems, on a CPU. docs/results.md says how well.
model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
dataset_name: word_problems
system_prompt: Be brief.  # The template's own is longer, and every prompt token costs time.
instruction: Write the calculation and the answer, in one or two short sentences.
reward_mix: gated
tagger: compact
tagger_dtype: float32  # So that every CPU computes alike.

use_cpu: true
bf16: false
gradient_checkpointing: false
lora_target_modules: down_proj  # An adapter on every layer makes generation much slower.

per_device_train_batch_size: 16  # 2 problems of 8 completions a step.
gradient_accumulation_steps: 1
max_completion_length: 32
max_steps: 32
learning_rate: 1.0e-3
lr_scheduler_type: linear
warmup_steps: 0
output_dir: runs/learn-{time}
