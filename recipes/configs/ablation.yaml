# The paper's comparison and eight further arms, on one GPU. Needs the `vllm` and `report` extras.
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
  # The paper's two trained arms. Its third is the untrained model, which every ablation evaluates.
  accuracy_length:
    reward_funcs: [accuracy, length]
    reward_weights: [1.0, 0.25]
  trace_accuracy_length:
    reward_funcs: [trace, accuracy, length]
    reward_weights: [0.5, 1.0, 0.25]

  accuracy:
    reward_funcs: [accuracy]
    reward_weights: [1.0]
  guarded:
    reward_funcs: [guarded_trace, accuracy, length]
    reward_weights: [0.5, 1.0, 0.25]
  gated_trace:  # The paper's weights, with TRACE only where the answer is right. For the mix, see gated_mix.
    former_name: gated
    reward_funcs: [gated_trace, accuracy, length]
    reward_weights: [0.5, 1.0, 0.25]
  shuffled:  # If this does as well as TRACE, the gain came from noise in the reward.
    reward_funcs: [shuffled_trace, accuracy, length]
    reward_weights: [0.5, 1.0, 0.25]

  gated_mix:  # TRACE at weight 1.
    reward_mix: gated
  gated_mix_trace_0:  # These two differ from gated_mix only in TRACE's weight, so they show what TRACE adds to it.
    reward_mix: gated
    reward_weights: {gated_guarded_trace: 0}
  gated_mix_trace_quarter:
    reward_mix: gated
    reward_weights: {gated_guarded_trace: 0.25}
  no_gold_mix:  # Its training never reads the answers; they are only logged.
    reward_mix: no_gold
