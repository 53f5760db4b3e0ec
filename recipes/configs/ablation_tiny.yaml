# The CPU ablation of docs/results.md. It takes about four hours of one core, and does not test the paper's result.
# First write its problems and train its starting policy:
#   python -m benchmarks.data.story_problems data/story-problems
#   python -m benchmarks.data.warm_start runs/tiny-policy
# The setting was chosen on runs of accuracy_length alone, with other seeds and on the validation split.
format_version: 1
seeds: [100, 101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113, 114, 115, 116, 117, 118, 119]
baseline: gated_0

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
  # These five differ only in what lies behind the gate. The first is the control.
  gated_0:
    reward_mix: gated
    reward_weights: {gated_guarded_trace: 0}
  gated_quarter:
    reward_mix: gated
    reward_weights: {gated_guarded_trace: 0.25}
  gated_1:
    reward_mix: gated
    reward_weights: {gated_guarded_trace: 1}
  gated_3:
    reward_mix: gated
    reward_weights: {gated_guarded_trace: 3}
  plain_1:
    reward_mix: gated
    reward_weights: {gated_guarded_trace: 0, gated_trace: 1}

  # The paper's comparison.
  accuracy_length:
    reward_funcs: [accuracy, length]
    reward_weights: [1.0, 0.25]
  paper:
    reward_mix: paper

  # A few seeds each, to see whether they collapse.
  no_gold:
    reward_mix: no_gold
    seeds: [100, 101]
  trace_alone:
    reward_funcs: [trace]
    seeds: [100, 101]
  consensus_alone:
    reward_funcs: [consensus]
    seeds: [100, 101]
