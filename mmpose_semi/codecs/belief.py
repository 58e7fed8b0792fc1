from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..structures import Pose, View
from .base import Codec, Outputs


@dataclass(frozen=True)
class Belief:
    """A network's float32 output, tied to the view it saw.

    Every ``(B, K)`` argument and result is in the canvas's keypoint order, whatever the view's mirroring.
    """

    outputs: Outputs
    view: View
    codec: Codec

    def __getitem__(self, rows: slice) -> "Belief":
        return Belief(tuple(output[rows] for output in self.outputs), self.view[rows], self.codec)

    def pose(self, refine: bool = True) -> Pose:
        """The peaks on the canvas, weighted by confidence."""
        pose = self.codec.decode(self.outputs, refine).warped(self.view.warp.inverse(), self.view.flip_indices)
        return Pose(pose.xy, pose.weight * self.view.present[:, None])

    def blend(self, other: "Belief") -> "Belief":
        """The mean of two beliefs about the same view."""
        return replace(self, outputs=tuple((a + b) / 2 for a, b in zip(self.outputs, other.outputs, strict=True)))

    def where(self, keep: Tensor, other: "Belief") -> "Belief":
        """This belief for the keypoints to ``keep``, and for the rest another about the same view."""
        keep = self.view.warp.swap(keep, self.view.flip_indices)
        keep = keep.view(*keep.shape, *[1] * (self.outputs[0].ndim - 2))
        pairs = zip(self.outputs, other.outputs, strict=True)
        return replace(self, outputs=tuple(torch.where(keep, a, b) for a, b in pairs))

    def pose_loss(self, pose: Pose, per_target: bool = False) -> Tensor:
        """The loss against drawn keypoints, summed over stages as in mmpose.

        Args:
            per_target: Average over stages, and over the keypoints that have a target instead of over all.
        """
        targets, weight = self.codec.encode(self.view.locate(pose))
        weight = weight * self.view.present[:, None]
        losses = torch.stack([self.codec.loss(stage, targets, weight) for stage in self.codec.stages(self.outputs)])
        if per_target:
            return losses.mean() * weight.numel() / (weight > 0).sum().clamp(min=1)
        return losses.sum()

    def loss(self, target: "Belief", weight: Tensor | None = None, seen_only: bool = False) -> Tensor:
        """The last stage's loss against another belief, moved to this view.

        Args:
            seen_only: Ignore what lay outside the target's view, instead of expecting nothing there.
        """
        view = self.view
        warp = target.view.warp.inverse().then(view.warp)
        targets, weights = self.codec.move(target.outputs, warp, view.flip_indices)
        if seen_only:
            targets = self.codec.excuse_unseen(self.outputs, targets, warp)
        if weight is not None:
            weights = weights * view.warp.swap(weight, view.flip_indices)
        return self.codec.loss(self.outputs, targets, weights * view.present[:, None])
