from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from .warp import Size, Warp


@dataclass(frozen=True)
class Pose:
    """Keypoints, in canvas coordinates unless said otherwise.

    Attributes:
        xy: ``(B, K, 2)``.
        weight: ``(B, K)``: a label's loss weight or a prediction's confidence. 0 means unknown, and under 0 that
            the keypoint is known to be out of sight.
    """

    xy: Tensor
    weight: Tensor

    @classmethod
    def cat(cls, poses: Sequence["Pose"]) -> "Pose":
        return cls(torch.cat([pose.xy for pose in poses]), torch.cat([pose.weight for pose in poses]))

    def __getitem__(self, rows: Tensor | slice) -> "Pose":
        return Pose(self.xy[rows], self.weight[rows])

    def warped(self, warp: Warp, flip_indices: Tensor) -> "Pose":
        return Pose(warp.swap(warp(self.xy), flip_indices), warp.swap(self.weight, flip_indices))

    def distance(self, other: "Pose") -> Tensor:
        return (self.xy - other.xy).norm(dim=-1)

    def inside(self, size: Size) -> Tensor:
        x, y = self.xy.unbind(-1)
        return (x > -0.5) & (x < size[0] - 0.5) & (y > -0.5) & (y < size[1] - 0.5)
