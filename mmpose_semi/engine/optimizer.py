"""Fits a config's optimiser and schedule to a method, whose networks lie a level deeper than a stock model's."""

import copy
import math
from typing import Any

import torch
from mmengine.optim import OptimWrapper, build_optim_wrapper
from mmengine.runner import CheckpointLoader, Runner, find_latest_checkpoint
from mmengine.utils import digit_version

from ..compat.private import is_resuming
from ..datasets.pipelines import Spec, type_name
from ..errors import UserError
from ..models import Method
from ..models.estimator import resolve_precision
from .notices import warn


def fit_schedulers(runner: Runner, max_iters: int, epoch_steps: int | None) -> None:
    """``epoch_steps`` is given if the run's own length is in epochs."""
    schedulers = runner.param_schedulers or []
    for scheduler in [schedulers] if isinstance(schedulers, dict) else schedulers:
        if not (isinstance(scheduler, dict) and scheduler.get("by_epoch", True)):
            continue
        if type_name(scheduler) == "RunLengthLR":
            scheduler["by_epoch"] = False
        elif epoch_steps:
            scheduler.update(convert_to_iter_based=True, epoch_length=epoch_steps)
            scheduler.setdefault("end", math.ceil(max_iters / epoch_steps))
        else:
            raise UserError(
                f"param_scheduler {type_name(scheduler)} counts epochs, and this run counts steps: "
                "give train_cfg max_epochs, or the scheduler by_epoch=False, or use dict(type='RunLengthLR')"
            )


def fit_optimizer(runner: Runner, method: Method, device: torch.device) -> None:
    """Called before the runner builds it."""
    config: Any = runner.optim_wrapper
    if not isinstance(config, dict):
        return
    has_rules = bool(config.get("paramwise_cfg") or config.get("constructor"))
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
    if has_rules:
        optimizer = _by_network(config, method)
        if _resumed_groups(runner) in (None, len(optimizer.optimizer.param_groups)):
            runner.optim_wrapper = optimizer
        else:
            warn("the checkpoint's optimiser groups its weights by their names in the whole method, and goes on so")


def _by_network(config: Spec, method: Method) -> OptimWrapper:
    """Rules such as layer decay go by a stock model's names, so each student is shown to the constructor alone."""
    first, *others = (build_optim_wrapper(method.nets[name], copy.deepcopy(config)) for name in method.students)
    for other in others:
        for group in other.optimizer.param_groups:
            first.optimizer.add_param_group(group)
    return first


def _resumed_groups(runner: Runner) -> int | None:
    path = is_resuming(runner) and (runner.cfg.get("load_from") or find_latest_checkpoint(runner.work_dir))
    saved = CheckpointLoader.load_checkpoint(path, "cpu").get("optimizer") if path else None
    return len(saved["param_groups"]) if saved else None
