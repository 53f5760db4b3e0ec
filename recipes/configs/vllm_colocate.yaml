# The default run, generating with vLLM on the GPU that trains. Needs the `vllm` extra.
use_vllm: true
vllm_mode: colocate
vllm_gpu_memory_utilization: 0.3  # The rest is for the policy, its activations and the tagger.
