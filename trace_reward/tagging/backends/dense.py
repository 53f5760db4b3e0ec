"""The packed forward's linear layers in floating point: plain ones, and oneDNN's on prepacked weights."""

import platform

import torch
from torch import Tensor, nn
from torch.nn import functional


def has_onednn(device: torch.device, library: str, *operators: str) -> bool:
    """Whether the device is an x86 CPU, and this torch has the given oneDNN operators, which are private."""
    return (
        device.type == "cpu"
        and platform.machine() in ("x86_64", "AMD64")
        and torch.backends.mkldnn.is_available()
        and all(hasattr(getattr(torch.ops, library), operator) for operator in operators)
    )


def should_prepack(device: torch.device, dtype: torch.dtype) -> bool:
    """Whether `PrepackedDense` can run, and is the faster kernel. `Dense` gives the same values."""
    if not has_onednn(device, "mkldnn", "_reorder_linear_weight", "_linear_pointwise", "_is_mkldnn_bf16_supported"):
        return False
    if dtype == torch.float32:  # With AVX2 alone, torch's plain product is faster, and so is a separate GELU.
        return torch.backends.cpu.get_cpu_capability() == "AVX512"
    return torch.ops.mkldnn._is_mkldnn_bf16_supported()


class Dense(nn.Module):
    """A linear layer for inference. Subclasses keep the weight in another form, for a faster product."""

    weight: Tensor
    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.register_buffer("weight", weight)
        self.register_buffer("bias", bias)

    def forward(self, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self.weight, self.bias)

    def gelu(self, inputs: Tensor) -> Tensor:
        """The layer's output after GELU."""
        return torch.ops.aten.gelu_(self.forward(inputs))


class PrepackedDense(Dense):
    """A linear layer whose weight is laid out for oneDNN's kernels once, at load time. GELU is fused into it."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__(torch.ops.mkldnn._reorder_linear_weight(weight, 1024), bias)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")

    def gelu(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "gelu", [], "none")
