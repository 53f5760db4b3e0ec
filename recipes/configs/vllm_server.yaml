# The default run, generating on another GPU. Needs the `vllm` extra.
#   CUDA_VISIBLE_DEVICES=1 trl vllm-serve --model deepseek-ai/DeepSeek-R1-Distill-Qwen-1.5B --host 127.0.0.1
#   CUDA_VISIBLE_DEVICES=0 accelerate launch recipes/gsm8k_grpo.py --config recipes/configs/vllm_server.yaml
use_vllm: true
vllm_mode: server
vllm_server_host: 127.0.0.1
vllm_server_port: 8000
