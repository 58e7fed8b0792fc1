"""Fits the hooks of a config that grew from a stock one to ``SemiTrainLoop``."""

from typing import Any

from mmengine.hooks import CheckpointHook
from mmengine.runner import Runner

from ..datasets.pipelines import type_name
from .checkpoint import SafeCheckpointHook
from .teacher_hook import DualTeacherHook


def fit_hooks(runner: Runner, epoch_steps: int) -> SafeCheckpointHook | None:
    """Returns the checkpoint hook, if the config has one."""
    for hook in list(runner.hooks):
        if type(hook).__name__ == "EMAHook":
            runner.logger.warning("EMAHook is left out: the methods keep their own EMA teachers")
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


def pipeline_switch(runner: Runner) -> Any:
    """mmdet's ``PipelineSwitchHook``, if the config has one. The labelled stream takes over its work."""
    hook = next((hook for hook in runner.hooks if type(hook).__name__ == "PipelineSwitchHook"), None)
    if hook:
        runner.hooks.remove(hook)
    return hook
