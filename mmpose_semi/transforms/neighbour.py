from dataclasses import replace

import torch
import torch.nn.functional as F
from mmpose.registry import TRANSFORMS
from torch import Tensor

from ..codecs.heatmap import gaussian
from ..structures import Pose, View, Warp

_MASK_STRIDE, _POINTS_A_LIMB = 4, 4
_LIMB_WIDTH = 0.04
"""The deviation of a mask's blobs, in longer sides of the view."""


@TRANSFORMS.register_module()
class Neighbour:
    """Pastes another subject of the batch beside each one, and under it. Few labelled frames show animals that touch.

    Args:
        distance: Between their middles, in longer sides of the view.
        rotate: The most degrees by which the neighbour is turned.
    """

    def __init__(self, prob: float = 0.6, distance: tuple[float, float] = (0.25, 0.7), rotate: float = 180) -> None:
        self.prob, self.distance, self.rotate = prob, distance, rotate

    def __call__(self, view: View, pose: Pose | None = None) -> View:
        if pose is None:
            raise ValueError("Neighbour needs keypoints: put it into the labelled pipeline")
        (width, height), own = view.size, view.locate(pose)
        chosen, turn, heading, reach = torch.rand(4, len(view), device=view.images.device)
        length = max(view.size) * (self.distance[0] + reach * (self.distance[1] - self.distance[0]))
        shift = length[:, None] * torch.stack([(2 * torch.pi * heading).cos(), (2 * torch.pi * heading).sin()], -1)
        warp = Warp.about((width / 2, height / 2), torch.ones_like(turn), (2 * turn - 1) * self.rotate, turn < 0, shift)
        guest = Pose(warp(own.xy.roll(1, 0)), own.weight.roll(1, 0))
        cover = _mask(guest, view) * (1 - _mask(own, view)) * (chosen < self.prob)[:, None, None, None]
        cover = F.interpolate(cover, (height, width), mode="bilinear")
        return replace(view, images=view.images.lerp(warp.resample(view.images.roll(1, 0), view.size), cover))


def _mask(pose: Pose, view: View) -> Tensor:
    """``(B, 1, H / 4, W / 4)``: near the lines from the subject's middle to its keypoints."""
    known, device = (pose.weight > 0).float(), pose.xy.device
    middle = (pose.xy * known[..., None]).sum(1, keepdim=True) / known.sum(1).clamp(min=1)[:, None, None]
    points = torch.cat([middle.lerp(pose.xy, (step + 1) / _POINTS_A_LIMB) for step in range(_POINTS_A_LIMB)], 1)
    across, down = (
        gaussian(
            torch.arange(_MASK_STRIDE / 2, side, _MASK_STRIDE, device=device) - along[..., None],
            _LIMB_WIDTH * max(view.size),
        )
        for side, along in zip(view.size, points.unbind(-1), strict=True)
    )
    return (2 * (down * known.repeat(1, _POINTS_A_LIMB)[..., None]).mT @ across).clamp(max=1)[:, None]
