# The CPU ablation of docs/results.md. It takes about 95 minutes of one core, and does not test the paper's result.
# First write its problems and train its starting policy:
#   python -m benchmarks.data.story_problems data/story-problems
#   python -m benchmarks.data.warm_start runs/tiny-policy
# The setting was chosen on runs of accuracy_length alone, with other seeds and on the validation split.
format_version: 1
seeds: [10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29]
baseline: accuracy_length

train:
  model_name_or_path: runs/tiny-policy
  dataset_name: data/story-problems
  tagger: compact
  tagger_dtype: float32  # Here and below, so that every CPU computes alike.
  use_cpu: true
  bf16: false
  use_peft: false
  gradient_checkpointing: false
  per_device_train_batch_size: 32  # 16 problems of 8 completions a step.
  gradient_accumulation_steps: 4
  max_completion_length: 80
  max_steps: 30
  learning_rate: 4.0e-4
  lr_scheduler_type: linear
  warmup_steps: 3
  save_steps: 15

eval:
  dataset_split: test
  temperature: 0.8  # As in training. Greedy decoding would show only the likeliest style.
  batch_size: 250
  dtype: float32

arms:
  accuracy_length:
    reward_funcs: [accuracy, length]
    reward_weights: [1.0, 0.25]
  paper:
    reward_mix: paper
  gated:
    reward_mix: gated
  # A few seeds each, to see whether they collapse.
  no_gold:
    reward_mix: no_gold
    seeds: [10, 11]
  trace_alone:
    reward_funcs: [trace]
    seeds: [10, 11]
  consensus_alone:
    reward_funcs: [consensus]
    seeds: [10, 11]
