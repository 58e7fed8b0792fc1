"""What keeps the ranks of a distributed run in step, besides DDP's gradients."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import torch.distributed as dist
from mmengine.dist import all_reduce, get_world_size
from torch import Tensor, nn


def running_statistics(model: nn.Module) -> list[Tensor]:
    """The BatchNorm buffers that a training step changes."""
    layers = (layer for layer in model.modules() if isinstance(layer, nn.modules.batchnorm._BatchNorm))
    return [b for layer in layers if layer.training for b in layer.buffers() if b.is_floating_point()]


def average_over_ranks(tensors: list[Tensor]) -> None:
    if tensors and get_world_size() > 1:
        flat = torch.cat(tensors)
        all_reduce(flat, "mean")
        torch._foreach_copy_(tensors, flat.split([len(tensor) for tensor in tensors]))


class StopRequest:
    """Notes SIGTERM, so that all ranks can stop after the same step."""

    def __init__(self) -> None:
        self._signalled = False
        # On the host: asking does not wait for the GPU, and a dead rank shows at once as a closed connection.
        self._group: Any = dist.new_group(backend="gloo") if get_world_size() > 1 else None

    @contextmanager
    def listening(self) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        previous = signal.signal(signal.SIGTERM, self._note)
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, previous)

    def _note(self, *_: Any) -> None:
        self._signalled = True

    def agreed(self) -> bool:
        """Whether any rank was signalled. All ranks must ask."""
        if self._group is None:
            return self._signalled
        flag = torch.tensor(int(self._signalled))
        dist.all_reduce(flag, group=self._group)
        return bool(flag)
