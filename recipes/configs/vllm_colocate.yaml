# The default run, generating with vLLM on the GPU that trains. Needs the `vllm` extra.
use_vllm: true
vllm_mode: colocate
vllm_gpu_memory_utilization: 0.3  # The rest is for the policy, its activations and the tagger.
vllm_max_model_length: 2560  # max_completion_length, and 512 tokens for the prompt.
