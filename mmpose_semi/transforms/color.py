import math
from dataclasses import replace

import torch
from mmpose.registry import TRANSFORMS

from ..structures import Pose, View
from .spread import Spread, SpreadConfig


@TRANSFORMS.register_module()
class RandomColor:
    """Changes each image's colours by one affine map.

    Args:
        brightness: Added, as a share of the full range.
        contrast: Change of the factor about the image's mean.
        saturation: Change of the factor about grey.
        hue: Degrees about the grey axis.
        prob: The share of images changed.
    """

    def __init__(
        self,
        brightness: SpreadConfig = 0,
        contrast: SpreadConfig = 0,
        saturation: SpreadConfig = 0,
        hue: SpreadConfig = 0,
        prob: float = 1.0,
    ) -> None:
        self.spreads = [Spread.of(config) for config in (brightness, contrast, saturation, hue)]
        self.prob = prob

    def __call__(self, view: View, pose: Pose | None = None) -> View:
        count, device = len(view), view.images.device
        changed = torch.rand(count, device=device) < self.prob
        brightness, contrast, saturation, hue = (
            (spread.draw(count, device) * changed)[:, None, None] for spread in self.spreads
        )
        identity, radians = torch.eye(3, device=device), torch.deg2rad(hue)
        quarter_turn = (identity.roll(1, 0) - identity.roll(-1, 0)) / math.sqrt(3)
        chroma = radians.cos() * (identity - 1 / 3) + radians.sin() * quarter_turn
        matrix = (1 + contrast) * (1 / 3 + (1 + saturation) * chroma)
        pixels = view.images.flatten(2)
        offset = 255 * brightness - contrast * pixels.mean((1, 2), keepdim=True)
        return replace(view, images=torch.baddbmm(offset, matrix, pixels).clamp_(0, 255).view_as(view.images))
