"""Running and resizing a stock mmpose estimator, which is never modified."""

import copy
from contextlib import nullcontext
from typing import Any

import torch
from mmpose.models import TopdownPoseEstimator
from mmpose.models.heads import RTMCCHead, SimCCHead
from mmpose.models.utils.tta import flip_heatmaps, flip_vectors
from torch import Tensor, nn

from ..codecs.base import Outputs
from ..compat.private import cpu_has_bfloat16, normalises, takes_rgb
from ..errors import UserError


def resolve_precision(precision: str, device: torch.device) -> torch.dtype:
    """``'auto'`` is bfloat16 where the hardware computes in it, else float32: emulating it is slower."""
    if precision in ("float32", "bfloat16", "float16"):
        return getattr(torch, precision)
    if precision != "auto":
        raise UserError(f"model.precision must be 'auto', 'bfloat16' or 'float32', not {precision!r}")
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = device.type == "cpu" and cpu_has_bfloat16()
    return torch.bfloat16 if native else torch.float32


def mean_colour(estimator: TopdownPoseEstimator) -> Tensor:
    """``(1, 3, 1, 1)``: the RGB colour that the estimator normalises to 0."""
    preprocessor = estimator.data_preprocessor
    if not normalises(preprocessor):
        return torch.full((1, 3, 1, 1), 127.5, device=next(estimator.parameters()).device)
    mean = preprocessor.mean.expand(3, 1, 1)[None]
    return mean if takes_rgb(preprocessor) else mean.flip(1)


def run_estimator(estimator: TopdownPoseEstimator, images: Tensor, dtype: torch.dtype) -> Outputs:
    """The head's outputs in float32, for RGB ``images (B, 3, H, W)`` from 0 to 255."""
    preprocessor = estimator.data_preprocessor
    if not takes_rgb(preprocessor):  # mmpose loads BGR
        images = images.flip(1)
    if normalises(preprocessor):
        images = (images - preprocessor.mean).div_(preprocessor.std)
    images = images.to(dtype, memory_format=torch.channels_last)
    # A cached cast of the weights would be stale in a CUDA graph, and each is used only once anyway.
    with nullcontext() if dtype == torch.float32 else torch.autocast(images.device.type, dtype, cache_enabled=False):
        outputs = estimator.head(estimator.extract_feat(images))
    listed = [outputs] if isinstance(outputs, Tensor) else outputs
    return tuple(output.to(torch.float32, memory_format=torch.contiguous_format).contiguous() for output in listed)


def is_simcc(estimator: TopdownPoseEstimator) -> bool:
    return isinstance(estimator.head, RTMCCHead | SimCCHead)


def run_for_decoder(
    estimator: TopdownPoseEstimator, images: Tensor, dtype: torch.dtype, flip_indices: list[int]
) -> Outputs:
    """The last stage's outputs, after the flip test if the estimator has one. mmpose's own cannot run in bfloat16."""
    kept = slice(None) if is_simcc(estimator) else slice(-1, None)
    outputs = run_estimator(estimator, images, dtype)[kept]
    if not estimator.test_cfg.get("flip_test"):
        return outputs
    mirrored = run_estimator(estimator, images.flip(-1), dtype)[kept]
    if is_simcc(estimator):
        mirrored = flip_vectors(*mirrored, flip_indices)
    else:
        shift = estimator.test_cfg.get("shift_heatmap", False)
        mirrored = (flip_heatmaps(mirrored[0], flip_indices, shift_heatmap=shift),)
    return tuple((a + b) / 2 for a, b in zip(outputs, mirrored, strict=True))


def decode_with_mmpose(estimator: TopdownPoseEstimator, outputs: Outputs) -> list[Any]:
    return estimator.head.decode(outputs if is_simcc(estimator) else outputs[0])


@torch.no_grad()
def blend_into(target: nn.Module, source: nn.Module, share: float) -> None:
    """Move ``target``'s parameters and BatchNorm statistics this share of the way to ``source``'s."""
    pairs = list(zip([*target.parameters(), *target.buffers()], [*source.parameters(), *source.buffers()], strict=True))
    for floating in (True, False):
        chosen = [pair for pair in pairs if pair[0].is_floating_point() == floating]
        mine, theirs = [pair[0] for pair in chosen], [pair[1] for pair in chosen]
        if chosen and floating and share < 1:
            torch._foreach_lerp_(mine, theirs, share)
        elif chosen:
            torch._foreach_copy_(mine, theirs)


def resized(estimator: dict[str, Any], input_size: tuple[int, int] | None) -> dict[str, Any]:
    """A copy of an estimator's config for another input size; the sizes of its maps follow."""
    estimator = copy.deepcopy(estimator)
    if input_size is not None:
        head = estimator["head"]
        before = tuple(head["decoder"]["input_size"])
        for owner in (estimator["backbone"], head, head["decoder"]):
            for key in {"input_size", "heatmap_size", "in_featuremap_size"} & owner.keys():
                sides = zip(owner[key], input_size, before, strict=True)
                owner[key] = tuple(round(side * new / old) for side, new, old in sides)
    return estimator
