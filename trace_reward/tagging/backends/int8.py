"""The packed forward's linear layer in 8-bit integers, for x86 CPUs."""

import torch
from torch import Tensor

from .dense import Dense, has_onednn

# Without VNNI, two products of an input and a weight are added in 16 bits, which 8-bit weights would overflow.
# Every CPU gets 7 bits, so that all compute the same thing.
_LARGEST_WEIGHT = 63
_GELU_MINIMUM = -0.17
# A float32 this large has no fraction, so adding it rounds a number and leaves the integer in the lowest bits.
# That is several times as fast as `round` and a cast.
_ROUNDER = 1.5 * 2**23
_SMALLEST_RANGE = 1e-20


def can_run_int8(device: torch.device) -> bool:
    return has_onednn(device, "onednn", "qlinear_prepack", "qlinear_pointwise")


class Int8Dense(Dense):
    """A linear layer that multiplies in int8, and takes and returns float32.

    Each output channel's weights have a scale, and so does each token's input, so no token depends on its batch.

    Args:
        after_gelu: Whether the inputs come from GELU. They are then hardly ever negative, and get twice as fine a grid.
    """

    weight_scales: Tensor
    weight_zeros: Tensor
    rounder: Tensor

    def __init__(self, weight: Tensor, bias: Tensor, after_gelu: bool = False) -> None:
        scales = weight.abs().amax(1).clamp(min=_SMALLEST_RANGE) / _LARGEST_WEIGHT
        integers = (weight / scales[:, None]).round()
        if after_gelu:  # The inputs are shifted up to start at 0, and the bias takes the shift back.
            bias = bias + _GELU_MINIMUM * scales * integers.sum(1)
        super().__init__(torch.ops.onednn.qlinear_prepack(integers.to(torch.int8), [1024, weight.shape[1]]), bias)
        self._after_gelu = after_gelu
        self._input_zero = 0 if after_gelu else 128
        self.register_buffer("weight_scales", scales)
        self.register_buffer("weight_zeros", torch.zeros(len(weight), dtype=torch.int64))
        self.register_buffer("rounder", torch.full((weight.shape[1],), _ROUNDER + self._input_zero))

    def forward(self, inputs: Tensor) -> Tensor:
        integers, token_scales = self._quantize(inputs)
        outputs = self.multiply(integers)
        return torch.addcmul(self.bias, outputs, token_scales, out=outputs)

    def multiply(self, integers: Tensor) -> Tensor:
        """The bare product of uint8 inputs and the weights, in float32."""
        return torch.ops.onednn.qlinear_pointwise(
            integers, 1.0, self._input_zero, self.weight, self.weight_scales, self.weight_zeros,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip

    def _quantize(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The inputs as uint8, and each token's scale. Inputs from GELU are overwritten."""
        if self._after_gelu:
            inputs = inputs.sub_(_GELU_MINIMUM)
            scales = inputs.amax(1, keepdim=True) / 255
        else:
            scales = torch.maximum(inputs.amax(1, keepdim=True), -inputs.amin(1, keepdim=True)) / 127
        scales.clamp_(min=_SMALLEST_RANGE)
        rounded = torch.addcmul(self.rounder, inputs, scales.reciprocal(), out=inputs if self._after_gelu else None)
        return rounded.view(torch.int32).to(torch.uint8), scales
