"""The processes that torchrun starts for one ``train``. All train and label; only the first prepares and writes."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from mmengine.dist import get_dist_info

from ..console import muted

Result = TypeVar("Result")

_PATIENCE = timedelta(days=1)
"""The others wait while the first samples hours of video. If it dies they see so at once."""
_waiting_room: Any = None


@contextmanager
def joined(device: torch.device) -> Iterator[None]:
    global _waiting_room
    if int(os.environ.get("WORLD_SIZE", 1)) < 2:
        yield
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    _waiting_room = dist.new_group(backend="gloo", timeout=_PATIENCE)
    try:
        with muted(not is_first()):
            yield
    finally:
        _waiting_room = None
        dist.destroy_process_group()


def has_others() -> bool:
    return _waiting_room is not None


def place() -> tuple[int, int]:
    """This process's rank, and the number of all."""
    return get_dist_info() if has_others() else (0, 1)


def is_first() -> bool:
    return place()[0] == 0


def gathered(own: Result) -> list[Result]:
    """Every process's, by rank."""
    results = [own] * place()[1]
    if has_others():
        dist.all_gather_object(results, own, _waiting_room)
    return results


def by_first(work: Callable[[], Result]) -> Result:
    """It begins when all have come here, so that none sees the folder change while it looks. All get the result."""
    gathered(None)
    result: Any = work() if is_first() else None
    return gathered(result)[0]
