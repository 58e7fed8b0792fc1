"""What makes a run on a CPU faster without changing its result."""

import ctypes
import platform

import torch


def step_in_memory_order(optimizer: torch.optim.Optimizer) -> None:
    """On a CPU, fused Adam copies every channels-last tensor out and back. Show it views that need no copy."""
    parameters = (parameter for group in optimizer.param_groups if group.get("fused") for parameter in group["params"])
    weights = [parameter for parameter in parameters if parameter.ndim == 4 and not parameter.is_contiguous()]

    def permute(*axes: int) -> None:
        for weight in weights:
            for tensor in (weight, weight.grad, *optimizer.state.get(weight, {}).values()):
                if tensor is not None and tensor.ndim == 4:
                    tensor.data = tensor.data.permute(axes)

    optimizer.register_step_pre_hook(lambda *_: permute(0, 2, 3, 1))
    optimizer.register_step_post_hook(lambda *_: permute(0, 3, 1, 2))


def keep_freed_memory() -> None:
    """By default glibc returns every large tensor to the kernel, and faulting it in again costs a CPU run dearly."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 2**28)
        libc.mallopt(trim_threshold, 2**30)
