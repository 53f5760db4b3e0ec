# A small ablation for some hours of CPU, on problems that a 135M policy sometimes solves. It does not test the paper's
# result. dataset_name is a folder with train.jsonl and test.jsonl: docs/experiments.md makes one from SVAMP.
format_version: 1
seeds: [0, 1, 2]
baseline: accuracy_length

train:
  model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
  dataset_name: data/svamp
  instruction: Explain in two or three short sentences.
  tagger: compact
  use_cpu: true
  bf16: false
  gradient_checkpointing: false
  per_device_train_batch_size: 8
  gradient_accumulation_steps: 1
  max_completion_length: 80
  max_steps: 30
  learning_rate: 1.0e-4
  warmup_steps: 0
  save_steps: 2

eval:
  dataset_split: test

arms:
  accuracy_length:
    reward_funcs: [accuracy, length]
    reward_weights: [1.0, 0.25]
  trace_accuracy_length:
    reward_funcs: [trace, accuracy, length]
    reward_weights: [0.5, 1.0, 0.25]
  guarded:
    reward_funcs: [guarded_trace, accuracy, length]
    reward_weights: [0.5, 1.0, 0.25]
  trace_alone:  # Once, to see whether it collapses.
    reward_funcs: [trace]
    reward_weights: [1.0]
    seeds: [0]
