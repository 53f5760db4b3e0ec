# The default run, generating on another GPU. Needs the `vllm` extra.
#   CUDA_VISIBLE_DEVICES=1 VLLM_SERVER_DEV_MODE=1 VLLM_ALLOW_RUNTIME_LORA_UPDATING=1 \
#       vllm serve deepseek-ai/DeepSeek-R1-Distill-Qwen-1.5B --host 127.0.0.1 \
#       --enable-lora --max-lora-rank 16 --max-loras 2 --logprobs-mode processed_logprobs
#   CUDA_VISIBLE_DEVICES=0 trace-reward train --config vllm_server
# The server loads each step's adapter from output_dir, so it must be able to read that folder.
use_vllm: true
vllm_mode: server
vllm_server_host: 127.0.0.1
vllm_server_port: 8000
