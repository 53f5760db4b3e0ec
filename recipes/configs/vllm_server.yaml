# The default run, generating on another GPU. Needs the `vllm` extra.
#   CUDA_VISIBLE_DEVICES=1 VLLM_SERVER_DEV_MODE=1 vllm serve deepseek-ai/DeepSeek-R1-Distill-Qwen-1.5B \
#       --host 127.0.0.1 --weight-transfer-config '{"backend": "nccl"}' --logprobs-mode processed_logprobs
#   CUDA_VISIBLE_DEVICES=0 trace-reward train --config vllm_server
use_vllm: true
vllm_mode: server
vllm_server_host: 127.0.0.1
vllm_server_port: 8000
