"""A linear layer with what follows it, as one oneDNN kernel on prepacked weights where the CPU allows."""

import platform

import torch
from torch import Tensor, nn
from torch.nn import functional


def can_prepack(device: torch.device, dtype: torch.dtype) -> bool:
    if (
        device.type != "cpu"
        or platform.machine() not in ("x86_64", "AMD64")
        or not torch.backends.mkldnn.is_available()
    ):
        return False
    return dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported()


class Dense(nn.Module):
    """Several layers with one input are fused into one product."""

    weight: Tensor
    bias: Tensor

    def __init__(self, *layers: nn.Linear, dtype: torch.dtype, prepack: bool) -> None:
        super().__init__()
        weight = torch.cat([layer.weight for layer in layers]).to(dtype)
        self.prepacked = prepack
        self.register_buffer("weight", torch.ops.mkldnn._reorder_linear_weight(weight, 1024) if prepack else weight)
        self.register_buffer("bias", torch.cat([layer.bias for layer in layers]).to(dtype))

    def forward(self, inputs: Tensor) -> Tensor:
        if self.prepacked:
            return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")
        return functional.linear(inputs, self.weight, self.bias)

    def gelu(self, inputs: Tensor) -> Tensor:
        if self.prepacked:
            return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "gelu", [], "none")
        return functional.gelu(self.forward(inputs))
