from dataclasses import dataclass

import torch

from .view import REFERENCE_SIDE
from .warp import Size, Warp

CONTEXT = 1.5
"""The canvas side in lengths of the crop's longer side: room to turn and zoom out."""


@dataclass(frozen=True)
class Framing:
    """How the canvas, one unaugmented and oversized square crop an instance, relates to the network's input."""

    input_size: Size

    @property
    def density(self) -> float:
        """Canvas pixels to an input pixel. Small inputs get more, as a second resampling blurs them most."""
        return min(max(192 / max(self.input_size), 1.0), 1.5)

    @property
    def side(self) -> int:
        return 2 * round(max(self.input_size) * self.density * CONTEXT / 2)

    @property
    def unit(self) -> float:
        """The length on the canvas of one pixel of a setting."""
        return max(self.input_size) * self.density / REFERENCE_SIDE

    def plain(self, device: torch.device) -> Warp:
        """From the canvas to the crop that mmpose makes at test time."""
        zoom, (width, height) = 1 / self.density, self.input_size
        return Warp.scaling(zoom, zoom, device, ((width - self.side * zoom) / 2, (height - self.side * zoom) / 2))
