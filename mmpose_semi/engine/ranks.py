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

from ..compat.private import BatchNorm

STOP_SIGNALS = signal.SIGTERM, signal.SIGINT


def running_statistics(model: nn.Module) -> list[Tensor]:
    """The BatchNorm buffers that a training step changes."""
    layers = (layer for layer in model.modules() if isinstance(layer, BatchNorm))
    return [b for layer in layers if layer.training for b in layer.buffers() if b.is_floating_point()]


def average_over_ranks(tensors: list[Tensor]) -> None:
    if tensors and get_world_size() > 1:
        flat = torch.cat(tensors)
        all_reduce(flat, "mean")
        torch._foreach_copy_(tensors, flat.split([len(tensor) for tensor in tensors]))


class StopRequest:
    """Notes SIGTERM and Ctrl-C, so that all ranks can stop after the same step. A second Ctrl-C stops at once."""

    def __init__(self) -> None:
        self._signal = 0
        # On the host: asking does not wait for the GPU, and a dead rank shows at once as a closed connection.
        self._group: Any = dist.new_group(backend="gloo") if get_world_size() > 1 else None

    @contextmanager
    def listening(self) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        previous = {number: signal.signal(number, self._note) for number in STOP_SIGNALS}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def _note(self, number: int, _: Any) -> None:
        if self._signal == number == signal.SIGINT and self._group is None:  # a launcher repeats the signal
            raise KeyboardInterrupt
        self._signal = number

    @property
    def is_noted(self) -> bool:
        """By this rank."""
        return bool(self._signal)

    def agreed(self) -> int:
        """The signal that any rank got, or 0. All ranks must ask."""
        if self._group is None:
            return self._signal
        number = torch.tensor(self._signal)
        dist.all_reduce(number, dist.ReduceOp.MAX, self._group)
        return int(number)
