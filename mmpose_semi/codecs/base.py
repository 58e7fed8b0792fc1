from abc import ABC, abstractmethod

from torch import Tensor

from ..structures import Pose, Warp

Outputs = tuple[Tensor, ...]
"""What a head gives, each ``(B, K, ...)``: heatmaps by stage, or SimCC's x and y."""


class Codec(ABC):
    """A batched twin of an mmpose codec and its head's loss. Poses here are in input pixels."""

    input_size: tuple[int, int]

    @abstractmethod
    def encode(self, pose: Pose) -> tuple[Outputs, Tensor]:
        """Targets, and the pose's weights with 0 for keypoints that lie too far outside."""

    @abstractmethod
    def decode(self, outputs: Outputs, refine: bool = True) -> Pose:
        """The peaks, weighted by a confidence that is about 1 for a perfect output. ``refine``: between cells."""

    @abstractmethod
    def move(self, outputs: Outputs, warp: Warp, flip_indices: Tensor) -> tuple[Outputs, Tensor]:
        """Another view's outputs as targets here, and their weights."""

    @abstractmethod
    def loss(self, outputs: Outputs, targets: Outputs, weight: Tensor) -> Tensor:
        """The head's loss, a mean over instances and keypoints."""

    def stages(self, outputs: Outputs) -> list[Outputs]:
        """The outputs of each stage that is trained; the last is the prediction."""
        return [outputs]

    def excuse_unseen(self, outputs: Outputs, targets: Outputs, warp: Warp) -> Outputs:
        """Targets moved by ``warp``, changed to cost nothing where their own view saw nothing."""
        return targets
