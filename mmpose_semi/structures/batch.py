from dataclasses import dataclass

from torch import Tensor

from .pose import Pose
from .view import View


@dataclass(frozen=True)
class Stream:
    """One step's instances from the labelled or the unlabelled set.

    Attributes:
        ids: ``(B,)``: positions in that set.
        canvas: The unaugmented crops.
        pose: The labels. All weights are 0 in the unlabelled stream.
    """

    ids: Tensor
    canvas: View
    pose: Pose


@dataclass(frozen=True)
class Batch:
    labeled: Stream
    unlabeled: Stream
