from collections.abc import Callable, Iterable
from typing import Any

from mmpose.registry import TRANSFORMS

from ..structures import Framing, Pose, View
from .warp import RandomWarp

ViewTransform = Callable[[View, Pose | None], View]


def build_transforms(configs: dict[str, Any] | Iterable[dict[str, Any]] | None) -> list[Any]:
    return [TRANSFORMS.build(config) for config in ([configs] if isinstance(configs, dict) else configs or ())]


class Augmenter:
    """Makes a random view of a canvas: all warps in one resampling, then colour and occlusion in order."""

    def __init__(self, configs: Iterable[dict[str, Any]], framing: Framing, may_mirror: bool = True) -> None:
        transforms = build_transforms(configs)
        self.framing = framing
        self.warps = [transform for transform in transforms if isinstance(transform, RandomWarp)]
        self.painters: list[ViewTransform] = [transform for transform in transforms if transform not in self.warps]
        for warp in self.warps:
            warp.mirror *= may_mirror

    @property
    def mirrors(self) -> bool:
        return any(warp.mirror for warp in self.warps)

    def __call__(self, canvas: View, pose: Pose | None = None) -> View:
        size, device = self.framing.input_size, canvas.images.device
        warp = self.framing.plain(device)
        for draw in self.warps:
            warp = warp.then(draw(len(canvas), size, device))
        view = canvas.cropped(warp, size)
        for paint in self.painters:
            view = paint(view, pose)
        return view
