# The whole ablation pipeline in a few minutes on a CPU, with no outside data. It evaluates on its training problems,
# after two steps: its figures mean nothing.
format_version: 1
seeds: [0]
baseline: accuracy_length

train:
  model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
  dataset_name: easy_problems
  instruction: Explain in two or three short sentences.
  tagger: compact
  use_cpu: true
  bf16: false
  gradient_checkpointing: false
  num_generations: 4
  per_device_train_batch_size: 4
  gradient_accumulation_steps: 1
  max_completion_length: 48
  max_steps: 2
  learning_rate: 1.0e-4
  warmup_steps: 0

eval:
  max_problems: 8

arms:
  accuracy_length:
    reward_funcs: [accuracy, length]
    reward_weights: [1.0, 0.25]
  trace_accuracy_length:
    reward_funcs: [trace, accuracy, length]
    reward_weights: [0.5, 1.0, 0.25]
