"""What a policy needs on a GPU, in training and in evaluation."""

import torch


def avoid_cudnn_attention() -> None:
    """Turn off the attention kernel that torch prefers on an H100 or a B200, as vLLM does.

    It builds a plan for each new shape, and users report NaN gradients and corrupted text with Qwen2.5.
    """
    torch.backends.cuda.enable_cudnn_sdp(False)
