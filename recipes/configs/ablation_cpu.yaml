# An ablation of a pretrained 135M policy on a CPU. It takes hours, and its seeds differ too much to compare mixes: for
# that, see ablation_tiny.yaml. First write its problems: python -m benchmarks.data.word_problems data/word-problems
format_version: 1
seeds: [0, 1, 2]
baseline: accuracy_length

train:
  model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
  dataset_name: data/word-problems
  instruction: Explain in two or three short sentences.
  tagger: compact
  tagger_dtype: float32  # Here and below, so that every CPU computes alike.
  use_cpu: true
  bf16: false
  gradient_checkpointing: false
  lora_target_modules: '.*layers\.2\d\..*_proj'  # The last 10 of 30 layers, where the backward pass can stop.
  per_device_train_batch_size: 16
  gradient_accumulation_steps: 1
  max_completion_length: 64
  max_steps: 24
  learning_rate: 1.0e-3  # High, since there are so few steps.
  warmup_steps: 0
  save_steps: 2

eval:
  dataset_split: test
  batch_size: 50
  dtype: float32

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
    guard_min_contribution: 2  # The fewest that the instruction asks for.
  trace_alone:  # Once, to see whether it collapses.
    reward_funcs: [trace]
    reward_weights: [1.0]
    seeds: [0]
