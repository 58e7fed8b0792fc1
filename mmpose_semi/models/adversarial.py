from collections.abc import Sequence
from typing import Any

import torch
from mmpose.registry import MODELS
from torch import Tensor, nn


@MODELS.register_module()
class ParameterAdversarialLoss(nn.Module):
    """The cosine between two networks' parameters, each taken as one vector.

    Args:
        conv_only: Leave out biases and normalisation, whose equal starting values dominate the cosine.
    """

    def __init__(self, conv_only: bool = False) -> None:
        super().__init__()
        self.conv_only = conv_only

    def forward(self, first: nn.Module, second: nn.Module) -> Tensor:
        chosen = ([p for p in net.parameters() if p.ndim == 4 or not self.conv_only] for net in (first, second))
        return _Cosine.apply(*(tensor for tensors in chosen for tensor in tensors))


class _Cosine(torch.autograd.Function):
    """Works on lists of tensors, with the gradient in closed form: a few kernels, however many layers there are."""

    @staticmethod
    def forward(ctx: Any, *tensors: Tensor) -> Tensor:
        first, second = tensors[: len(tensors) // 2], tensors[len(tensors) // 2 :]
        first_square, second_square, gap = map(_squared_length, (first, second, torch._foreach_sub(first, second)))
        product = (first_square + second_square - gap) / 2  # torch has no dot product of lists
        ctx.save_for_backward(product, first_square, second_square, *tensors)
        return product / (first_square * second_square).sqrt()

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor, ...]:
        product, first_square, second_square, *tensors = ctx.saved_tensors
        first, second = tensors[: len(tensors) // 2], tensors[len(tensors) // 2 :]
        gradients: list[Tensor] = []
        for own, other, square in ((first, second, first_square), (second, first, second_square)):
            across = torch._foreach_mul(own, -product / square)
            torch._foreach_add_(across, other)
            gradients += across
        torch._foreach_mul_(gradients, upstream[0] / (first_square * second_square).sqrt())
        return tuple(gradients)


def _squared_length(tensors: Sequence[Tensor]) -> Tensor:
    return torch.stack(torch._foreach_norm(list(tensors))).square().sum()
