# GSM8K on a CPU, to try the pipeline. This policy is too small to solve GSM8K: set dataset_name to easier problems.
model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
tagger: compact

use_cpu: true
bf16: false
gradient_checkpointing: false

per_device_train_batch_size: 4
gradient_accumulation_steps: 2
max_completion_length: 192
max_steps: 50
learning_rate: 1.0e-4
warmup_steps: 0
save_steps: 5
output_dir: runs/cpu-{time}
