# The paper's GSM8K table on one GPU: the untrained model, Accuracy + Length, and TRACE + Accuracy + Length.
#   trace-reward ablate --config paper --output_dir runs/paper
# It needs the `vllm` and `report` extras. The paper's policy and hyperparameters are unknown to us: these are ours.
format_version: 1
seeds: [0, 1, 2]
baseline: accuracy_length

train:  # Laid over default.yaml.
  use_vllm: true
  vllm_mode: colocate
  vllm_gpu_memory_utilization: 0.3

eval:
  use_vllm: true
  temperature: 0.6  # R1's distillations tend to loop when greedy.
  top_p: 0.95
  num_samples: 4

arms:
  accuracy_length:
    reward_funcs: [accuracy, length]
    reward_weights: [1.0, 0.25]
  trace_accuracy_length:
    reward_funcs: [trace, accuracy, length]
    reward_weights: [0.5, 1.0, 0.25]
