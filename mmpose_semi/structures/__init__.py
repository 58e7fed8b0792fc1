"""Coordinate frames and mirroring."""

from .batch import Batch, Stream
from .framing import Framing
from .pose import Pose
from .view import View
from .warp import Warp

__all__ = ["Batch", "Framing", "Pose", "Stream", "View", "Warp"]
