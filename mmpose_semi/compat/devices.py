"""mmengine picks one device for a whole process, and distributes only over GPUs. Here both become a choice."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache
from typing import Any
from unittest import mock

import mmengine.device.utils as device_module
import mmengine.runner.runner as runner_module
import torch
from mmengine.model import MMDistributedDataParallel, revert_sync_batchnorm

from ..errors import UserError


def resolve_device(name: str = "auto") -> torch.device:
    """``'auto'`` is ``$MMPOSE_SEMI_DEVICE``, or else the accelerator that mmengine finds: under torchrun, its own."""
    kind, _, number = (device_module.get_device() if name == "auto" else name).lower().partition(":")
    counts = dict(cpu=1, cuda=torch.cuda.device_count(), mps=int(torch.backends.mps.is_available()))
    if name != "auto" and not ((number or "0").isdecimal() and int(number or 0) < counts.get(kind, 0)):
        known = ["cpu", *(f"cuda:{index}" for index in range(counts["cuda"])), *["mps"] * counts["mps"]]
        raise UserError(f"there is no device '{name}' on this machine. Choose one of: auto, {', '.join(known)}.")
    if name == "auto" and kind == "cuda" and not number and "LOCAL_RANK" in os.environ:
        number = str(int(os.environ["LOCAL_RANK"]) % counts["cuda"])
    return torch.device(kind, int(number)) if number and kind == "cuda" else torch.device(kind)


@contextmanager
def training_on(device: torch.device) -> Iterator[None]:
    """The runners that are built and run inside use this device."""
    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(device_module, "DEVICE", device.type))
        if device.type == "cuda":
            stack.enter_context(torch.cuda.device(device))
        else:
            stack.enter_context(mock.patch.object(runner_module, "MMDistributedDataParallel", _CpuDataParallel))
        yield


def _init_gloo(launcher: str, **options: Any) -> None:
    with mock.patch("torch.cuda.set_device"):  # mmengine's launchers call it even without a GPU
        _stock_init_dist(launcher, **{**options, "backend": "gloo"})


class _CpuDataParallel(MMDistributedDataParallel):
    def __init__(self, module: torch.nn.Module, device_ids: list[int], **options: Any) -> None:
        super().__init__(revert_sync_batchnorm(module), **options)


@cache
def capture_stream(device: int) -> torch.cuda.Stream:
    """A CUDA graph cannot be captured on the default stream."""
    return torch.cuda.Stream(device)


@contextmanager
def on_capture_stream() -> Iterator[None]:
    torch.cuda.synchronize()
    with torch.cuda.stream(capture_stream(torch.cuda.current_device())):
        yield
    torch.cuda.synchronize()


class _CapturableDataParallel(MMDistributedDataParallel):
    """Gradients are added on the stream on which DDP was built, and a capture fails if that is the default one."""

    def __init__(self, module: torch.nn.Module, **options: Any) -> None:
        with on_capture_stream() if hasattr(module, "backward_step") else nullcontext():
            super().__init__(module, **options)


_stock_init_dist = runner_module.init_dist
device_module.DEVICE = resolve_device(os.environ.get("MMPOSE_SEMI_DEVICE") or "auto").type
if device_module.DEVICE == "cpu":
    runner_module.init_dist = _init_gloo
    runner_module.MMDistributedDataParallel = _CpuDataParallel
elif device_module.DEVICE == "cuda":
    runner_module.MMDistributedDataParallel = _CapturableDataParallel
