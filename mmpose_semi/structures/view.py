from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from .pose import Pose
from .warp import Size, Warp

REFERENCE_SIDE = 256
"""Every setting in pixels is meant for an input whose longer side is this, and scales with the real one."""


@dataclass(frozen=True)
class View:
    """Images that know where they came from.

    Attributes:
        images: ``(B, 3, H, W)``, RGB from 0 to 255.
        warp: From the canvas to these images.
        flip_indices: ``(K,)``: each keypoint's mirror twin.
        present: ``(B,)``: 0 for an image that could not be read, which no loss counts.
        fill: ``(1, 3, 1, 1)``: the colour that the network normalises to 0.
    """

    images: Tensor
    warp: Warp
    flip_indices: Tensor
    present: Tensor
    fill: Tensor

    @classmethod
    def cat(cls, views: Sequence["View"]) -> "View":
        return replace(
            views[0],
            images=torch.cat([view.images for view in views]),
            warp=Warp(torch.cat([view.warp.matrix.expand(len(view), 2, 3) for view in views])),
            present=torch.cat([view.present for view in views]),
        )

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: slice) -> "View":
        warp = Warp(self.warp.matrix.expand(len(self), 2, 3)[rows])
        return replace(self, images=self.images[rows], warp=warp, present=self.present[rows])

    @property
    def size(self) -> Size:
        return self.images.shape[3], self.images.shape[2]

    @property
    def unit(self) -> float:
        """The length here of one pixel of a setting."""
        return max(self.size) / REFERENCE_SIDE

    def cropped(self, warp: Warp, size: Size) -> "View":
        """A new view cut from this one, black beyond its edges as in mmpose's own crops."""
        return replace(self, images=warp.resample(self.images.float(), size), warp=self.warp.then(warp))

    def warped(self, warp: Warp) -> "View":
        """This view moved within its own frame, with the fill colour beyond its edges."""
        images = warp.resample(self.images - self.fill, self.size) + self.fill
        return replace(self, images=images, warp=self.warp.then(warp))

    def locate(self, pose: Pose) -> Pose:
        """A canvas pose in this view's pixels and keypoint order."""
        return pose.warped(self.warp, self.flip_indices)
