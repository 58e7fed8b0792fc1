"""What torch and the OpenMMLab stack tell only through private names."""

from collections.abc import Callable
from typing import Any

import torch
from mmengine.runner import Runner
from torch import nn
from torch.utils.hooks import RemovableHandle

BatchNorm = nn.modules.batchnorm._BatchNorm


def cpu_has_bfloat16() -> bool:
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()  # from torch 2.5


def normalises(preprocessor: nn.Module) -> bool:
    return getattr(preprocessor, "_enable_normalize", False)


def takes_rgb(preprocessor: nn.Module) -> bool:
    """Whether it turns mmpose's BGR images into RGB ones."""
    return getattr(preprocessor, "_channel_conversion", False)


def is_resuming(runner: Runner) -> bool:
    return runner._resume


def built_train_loop(runner: Runner) -> Any:
    """Or its config, or ``None``. The public property would build it."""
    return runner._train_loop


def steps_per_update(runner: Runner) -> int:
    return runner.optim_wrapper._accumulative_counts


def before_loading(module: nn.Module, hook: Callable[..., Any]) -> RemovableHandle:
    """Calls ``hook(module, weights, prefix, ...)``, also from mmengine's own loader. It is public from torch 2.5."""
    return module._register_load_state_dict_pre_hook(hook, with_module=True)
