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
    """Works tensor by tensor with the gradient in closed form, so the two long vectors are never built."""

    @staticmethod
    def forward(ctx: Any, *tensors: Tensor) -> Tensor:
        sums = []
        for pair in zip(tensors[: len(tensors) // 2], tensors[len(tensors) // 2 :], strict=True):
            a, b = (x.movedim(1, -1).flatten() if x.ndim == 4 else x.flatten() for x in pair)  # a view in channels-last
            sums += [a.dot(b), a.dot(a), b.dot(b)]
        product, first_square, second_square = torch.stack(sums).view(-1, 3).sum(0)
        ctx.save_for_backward(product, first_square, second_square, *tensors)
        return product / (first_square * second_square).sqrt()

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor, ...]:
        product, first_square, second_square, *tensors = ctx.saved_tensors
        first, second = tensors[: len(tensors) // 2], tensors[len(tensors) // 2 :]
        scale = upstream[0] / (first_square * second_square).sqrt()
        gradients: list[Tensor] = []
        for own, other, square in ((first, second, first_square), (second, first, second_square)):
            shrink = -scale * product / square
            gradients += [(b * scale).addcmul_(a, shrink) for a, b in zip(own, other, strict=True)]
        return tuple(gradients)
