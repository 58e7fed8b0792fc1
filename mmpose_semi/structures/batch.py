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
        pose: The labels. In the unlabelled stream, the pseudo-labels that came with the data, or else weights of 0.
    """

    ids: Tensor
    canvas: View
    pose: Pose


@dataclass(frozen=True)
class Batch:
    labeled: Stream
    unlabeled: Stream
