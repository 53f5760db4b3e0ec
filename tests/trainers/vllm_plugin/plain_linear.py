"""vLLM's CPU back end repacks each linear layer's weight and drops the original, which a weight sync must write to.

This plug-in keeps the plain weight, as the CUDA back end does.
"""


def register():
    import torch
    from vllm.model_executor.layers import utils

    def keep_weight(layer, remove_weight):
        layer.cpu_linear = torch.nn.functional.linear

    utils.dispatch_cpu_unquantized_gemm = keep_weight
