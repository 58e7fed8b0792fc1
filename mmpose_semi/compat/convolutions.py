"""Steers clear of two faults in oneDNN, which runs torch's convolutions on a CPU."""

from functools import partial

import torch.nn.functional as F
from torch import Tensor, nn

_SAFE_CHANNELS = 8


def unstride_narrow_convolutions(network: nn.Module) -> None:
    """With only AVX2, the backward pass of a narrow, strided, channels-last 1x1 convolution corrupts the heap.

    Such a convolution skips pixels, so skipping them beforehand gives the same result from the same weights.
    """
    for conv in network.modules():
        if not isinstance(conv, nn.Conv2d) or conv.kernel_size != (1, 1) or conv.stride == (1, 1):
            continue
        if conv.in_channels // conv.groups < _SAFE_CHANNELS:
            padding = (0, 0) if isinstance(conv.padding, str) else conv.padding
            conv.register_forward_pre_hook(partial(_skip_pixels, conv.stride, padding))
            conv.stride, conv.padding = (1, 1), (0, 0)


def _skip_pixels(stride: tuple[int, ...], padding: tuple[int, ...], _: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    down, across = padding
    return F.pad(inputs[0], (across, across, down, down))[..., :: stride[0], :: stride[1]]


def is_safe_in_bfloat16(network: nn.Module, input_size: tuple[int, int]) -> bool:
    """bfloat16 weight gradients are garbage where a map is narrower than its convolution's padding."""
    convolutions = (layer for layer in network.modules() if isinstance(layer, nn.Conv2d) and layer.stride[0] == 1)
    return all(conv.kernel_size[0] // 2 <= min(input_size) // 32 for conv in convolutions)
