"""Stands in for compiled code that the stack lacks, or has only for numpy 1."""

import importlib.util
import pkgutil
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import pycocotools._mask
import torch
from mmcv.utils import ext_loader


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

# mmengine and mmcv look for the compiled operators with this, which Python 3.14 has dropped.
vars(pkgutil).setdefault("find_loader", importlib.util.find_spec)
# xtcocotools' own copy is compiled for numpy 1 and Python 3.11.
sys.modules.setdefault("xtcocotools._mask", pycocotools._mask)
if importlib.util.find_spec("mmcv._ext") is None:
    ext_loader.load_ext = _missing_ops
