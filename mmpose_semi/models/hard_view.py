from collections.abc import Iterator, Sequence

from mmpose.registry import TRANSFORMS

from ..datasets.pipelines import Spec
from ..structures import Pose, View, Warp
from ..transforms import build_transforms

Occlusion = Spec | Sequence[Spec] | None

PAPER_WARP = dict(type="RandomWarp", rotate=dict(std=30, limit=60, prob=0.8), scale=dict(std=0.25, limit=0.25))


class HardViews:
    """Makes hard views of an easy one: occluded first, then warped. Each path has its own occlusion."""

    def __init__(self, paths: Sequence[Occlusion], warp: Spec | None = None) -> None:
        self.paths = [build_transforms(path) for path in paths]
        self.random_warp = TRANSFORMS.build({**PAPER_WARP, **(warp or {})})

    def draw_warp(self, easy: View) -> Warp:
        """One warp an image, for all networks and paths to share."""
        return self.random_warp(len(easy), easy.size, easy.images.device)

    def __call__(self, easy: View, pose: Pose, warp: Warp) -> Iterator[View]:
        for occluders in self.paths:
            view = easy
            for occlude in occluders:
                view = occlude(view, pose)
            yield view.warped(warp)
