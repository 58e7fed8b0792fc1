"""Fits a runner to ``SemiTrainLoop``, so that a config grown from a stock one is safe without further settings."""

from typing import Any

import torch
from mmengine.hooks import CheckpointHook
from mmengine.runner import Runner
from mmengine.utils import digit_version

from ..datasets.pipelines import type_name
from ..errors import UserError
from ..models import Method
from ..models.estimator import resolve_precision
from .checkpoint import SafeCheckpointHook
from .teacher_hook import DualTeacherHook

_UNUSABLE_HOOKS = {
    "EMAHook": "the methods keep their own EMA teachers",
    "PipelineSwitchHook": "the augmentation stays the same throughout",
}


def fit_hooks(runner: Runner, epoch_steps: int) -> SafeCheckpointHook | None:
    """Returns the checkpoint hook, if the config has one."""
    for hook in list(runner.hooks):
        if reason := _UNUSABLE_HOOKS.get(type(hook).__name__):
            runner.logger.warning(f"{type(hook).__name__} is left out: {reason}")
            runner.hooks.remove(hook)
        elif type(hook) is CheckpointHook:
            configs = [*(runner.cfg.get("default_hooks") or {}).values(), *(runner.cfg.get("custom_hooks") or ())]
            given = next((c for c in configs if isinstance(c, dict) and type_name(c) == "CheckpointHook"), {})
            options = {key: value for key, value in given.items() if key not in ("type", "priority", "_scope_")}
            options["interval"] = hook.interval * (epoch_steps if hook.by_epoch else 1)
            runner.hooks.remove(hook)
            runner.register_hook(SafeCheckpointHook(**options))
    if not any(isinstance(hook, DualTeacherHook) for hook in runner.hooks):
        runner.register_hook(DualTeacherHook())
    for hook in runner.hooks:
        if hasattr(hook, "log_metric_by_epoch"):
            hook.log_metric_by_epoch = False
    runner.log_processor.by_epoch = False
    return next((hook for hook in runner.hooks if isinstance(hook, SafeCheckpointHook)), None)


def fit_optimizer(runner: Runner, method: Method, device: torch.device) -> None:
    """Called before the runner builds it."""
    schedulers = runner.param_schedulers or []
    for scheduler in [schedulers] if isinstance(schedulers, dict) else schedulers:
        if isinstance(scheduler, dict) and scheduler.get("by_epoch", True):
            if type_name(scheduler) != "RunLengthLR":
                raise UserError(
                    f"param_scheduler {type_name(scheduler)} counts epochs, and this run counts steps: "
                    "give it by_epoch=False, or use dict(type='RunLengthLR')"
                )
            scheduler["by_epoch"] = False
    config: Any = runner.optim_wrapper
    if not isinstance(config, dict):
        return
    if any(hasattr(part, "rate_shares") for part in method.modules()):
        config.setdefault("constructor", "RateSharesConstructor")
    can_fuse = device.type == "cuda" or (device.type == "cpu" and digit_version(torch.__version__) >= (2, 4))
    if type_name(config["optimizer"]) in ("Adam", "AdamW") and can_fuse:
        config["optimizer"].setdefault("fused", not config["optimizer"].get("foreach"))
    if "type" in config and type_name(config) == "AmpOptimWrapper":  # what --amp sets
        if device.type == "cuda" and resolve_precision("auto", device) == torch.float32:
            method.precision = "float16"  # which needs the wrapper's loss scaling
        else:
            method.precision, config["type"] = "bfloat16" if device.type == "cuda" else "auto", "OptimWrapper"
            for key in ("loss_scale", "dtype"):
                config.pop(key, None)
