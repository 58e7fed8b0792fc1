"""Makes the OpenMMLab stack run on current torch and numpy. Nothing else in the package patches it."""

import importlib.util
import os
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any
from unittest import mock

import mmengine.runner.runner as runner_module
import numpy as np
import pycocotools._mask
import torch
from mmcv.utils import ext_loader
from mmengine.device import get_device
from mmengine.logging import HistoryBuffer
from mmengine.model import MMDistributedDataParallel, revert_sync_batchnorm
from mmengine.runner import CheckpointLoader
from mmengine.utils import digit_version

from .formats.files import atomic_path


def _missing_ops(_module: str, names: list[str]) -> SimpleNamespace:
    def missing(name: str) -> Callable[..., Any]:
        def call(*_args: Any, **_kwargs: Any) -> Any:
            raise NotImplementedError(f"mmcv-lite has no compiled operator '{name}': install the full mmcv to use it")

        return call

    return SimpleNamespace(**{**{name: missing(name) for name in names}, **_TORCHVISION_OPS})


def _nms(boxes: torch.Tensor, scores: torch.Tensor, iou_threshold: float, offset: int) -> torch.Tensor:
    from torchvision.ops import nms

    return nms(torch.cat([boxes[:, :2], boxes[:, 2:] + offset], 1), scores, iou_threshold)


def _roi_align(features: torch.Tensor, boxes: torch.Tensor, output: torch.Tensor, *_: Any, **options: Any) -> None:
    from torchvision.ops import roi_align

    if options["pool_mode"] != 1:
        raise NotImplementedError("mmcv-lite has RoIAlign only with pool_mode='avg'")
    settings = (options[name] for name in ("spatial_scale", "sampling_ratio", "aligned"))
    output.copy_(roi_align(features, boxes, output.shape[2:], *settings))


# What mmdet's common detectors need to predict.
_TORCHVISION_OPS = {"nms": _nms, "roi_align_forward": _roi_align}


def _history_statistic(owner: type, name: str) -> Callable[..., Any]:
    """Stands in for the ``getattr`` in mmengine's checkpoints, which unrestricted could reach any code."""
    if owner is not HistoryBuffer or name not in ("min", "max", "mean", "current"):
        raise ValueError(f"the checkpoint asks for {owner!r}.{name}, which is not safe to load")
    return getattr(HistoryBuffer, name)


def _allow_mmengine_checkpoints() -> None:
    reconstruct, scalar = np.empty(0).__reduce__()[0], np.float64(0).__reduce__()[0]
    allowed: list[Any] = [HistoryBuffer, (_history_statistic, "builtins.getattr"), np.ndarray, np.dtype]
    allowed += {type(np.dtype(code)) for code in "?bBhHiIlLqQefdU"}
    for module in ("numpy.core.multiarray", "numpy._core.multiarray"):  # files from numpy 1 and from numpy 2
        allowed += [(reconstruct, f"{module}._reconstruct"), (scalar, f"{module}.scalar")]
    torch.serialization.add_safe_globals(allowed)


def _save_checkpoint(checkpoint: dict[str, Any], filename: str, **backend: Any) -> None:
    """mmengine's own saver truncates the file first, and holds two more copies of it in memory."""
    if "://" in filename or any(backend.values()):
        _stock_save_checkpoint(checkpoint, filename, **backend)
        return
    with atomic_path(filename) as partial, partial.open("wb") as file:
        torch.save(checkpoint, file)
        file.flush()
        os.fsync(file.fileno())


def _init_gloo(launcher: str, **options: Any) -> None:
    with mock.patch("torch.cuda.set_device"):  # mmengine's launchers call it even without a GPU
        _stock_init_dist(launcher, **{**options, "backend": "gloo"})


class _CpuDataParallel(MMDistributedDataParallel):
    def __init__(self, module: torch.nn.Module, device_ids: list[int], **options: Any) -> None:
        super().__init__(revert_sync_batchnorm(module), **options)


@CheckpointLoader.register_scheme(prefixes="hf://", force=True)
def _load_from_hugging_face(filename: str, map_location: Any = None) -> dict[str, torch.Tensor]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from safetensors.torch import load_file

    place = filename.removeprefix("hf://"), "model.safetensors"
    cached = try_to_load_from_cache(*place)  # compute nodes often have no network
    weights = load_file(cached if isinstance(cached, str) else hf_hub_download(*place))
    return {name: value for name, value in weights.items() if not name.startswith("fc.")}


_stock_save_checkpoint, _stock_init_dist = runner_module.save_checkpoint, runner_module.init_dist
runner_module.save_checkpoint = _save_checkpoint
if digit_version(torch.__version__) >= (2, 6):  # from which loading is safe by default
    _allow_mmengine_checkpoints()
# xtcocotools' own copy is compiled against numpy 1.
sys.modules.setdefault("xtcocotools._mask", pycocotools._mask)
if importlib.util.find_spec("mmcv._ext") is None:
    ext_loader.load_ext = _missing_ops
if get_device() == "cpu":
    runner_module.init_dist = _init_gloo
    runner_module.MMDistributedDataParallel = _CpuDataParallel
