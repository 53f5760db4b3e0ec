# The default run on 2, 4, 8 or 16 GPUs, each with its own vLLM engine and tagger. Needs the `vllm` extra.
#   accelerate launch --config_file recipes/configs/accelerate/multi_gpu.yaml \
#       recipes/gsm8k_grpo.py --config recipes/configs/multi_gpu.yaml
# A step is GPUs x per_device_train_batch_size x gradient_accumulation_steps completions. To keep the default 64, set
# gradient_accumulation_steps to 16 / GPUs.
gradient_accumulation_steps: 2  # For 8 GPUs.
ddp_find_unused_parameters: false
use_vllm: true
vllm_mode: colocate
vllm_gpu_memory_utilization: 0.3
