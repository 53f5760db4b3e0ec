# A few real steps in a few minutes, on the CPU of any machine. It shows the rewards at work, not a better model.
model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
dataset_name: easy_problems
instruction: Explain in two or three short sentences.
tagger: compact

use_cpu: true
bf16: false
gradient_checkpointing: false

per_device_train_batch_size: 8
gradient_accumulation_steps: 1
max_completion_length: 80
max_steps: 4
learning_rate: 1.0e-4
warmup_steps: 0
output_dir: runs/demo-{time}
