# What TRACE adds to the gated mix, on the policy and in the setting of learn.yaml. Try --dry_run first: it takes hours.
format_version: 1
seeds: [100, 101, 102, 103, 104, 105, 106, 107]
baseline: gated_0

train:
  model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
  dataset_name: word_problems
  system_prompt: Be brief.
  instruction: Write the calculation and the answer, in one or two short sentences.
  tagger: compact
  tagger_dtype: float32
  use_cpu: true
  bf16: false
  gradient_checkpointing: false
  lora_target_modules: down_proj
  per_device_train_batch_size: 16
  gradient_accumulation_steps: 1
  max_completion_length: 32
  max_steps: 32
  learning_rate: 1.0e-3
  lr_scheduler_type: linear
  warmup_steps: 0

eval:
  temperature: 0.8  # As in training. Greedy decoding would show only the likeliest style.
  num_samples: 2
  batch_size: 100
  dtype: float32

arms:
  gated_0:
    reward_mix: gated
    reward_weights: {gated_guarded_trace: 0}
  gated_1:
    reward_mix: gated
    reward_weights: {gated_guarded_trace: 1}
