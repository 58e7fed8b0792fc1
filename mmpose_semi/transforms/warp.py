import torch
from mmpose.registry import TRANSFORMS

from ..structures import Warp
from ..structures.warp import Size
from .spread import Spread, SpreadConfig


@TRANSFORMS.register_module()
class RandomWarp:
    """Draws one similarity an image, about the centre. It turns in pixels, so it never shears.

    Args:
        rotate: Degrees.
        scale: Change of the crop's side; a positive one shrinks the subject.
        shift: In sides of the crop.
        mirror: The probability of mirroring.
    """

    def __init__(
        self, rotate: SpreadConfig = 0, scale: SpreadConfig = 0, shift: SpreadConfig = 0, mirror: float = 0
    ) -> None:
        self.rotate, self.scale, self.shift = Spread.of(rotate), Spread.of(scale), Spread.of(shift)
        self.mirror = mirror

    def __call__(self, count: int, size: Size, device: torch.device) -> Warp:
        zoom = 1 / (1 + self.scale.draw(count, device))
        shift = torch.stack([self.shift.draw(count, device) * side * zoom for side in size], -1)
        mirror = torch.rand(count, device=device) < self.mirror
        return Warp.about((size[0] / 2, size[1] / 2), zoom, self.rotate.draw(count, device), mirror, shift)
