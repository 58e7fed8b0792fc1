"""The one form that labels take, whichever format they came in."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from .skeleton import Skeleton

Xywh = tuple[float, float, float, float]
LabelFormat = Literal["coco", "deeplabcut", "yolo", "label_studio", "sleap"]

_KEYPOINT_MARGIN = 0.1  # of the longer side, around a box made from keypoints
_LONE_POINT_BOX = 0.25  # of the image's shorter side, as a single point says nothing about size
_MIN_ASPECT = 0.25


@dataclass(frozen=True)
class Problem:
    """Something wrong in a file that did not stop the reading. `row` is as the format counts: "row 7", "task 3"."""

    file: Path
    row: str
    message: str

    def __str__(self) -> str:
        return f"{self.file}{', ' if self.row else ''}{self.row}: {self.message}"


@dataclass(eq=False)
class Instance:
    """One subject. `keypoints` is (K, 3): x and y in pixels, then 0 (no label; x = y = 0), 1 (hidden) or 2."""

    keypoints: np.ndarray
    box: Xywh | None = None
    individual: str | None = None
    area: float | None = None

    @property
    def labeled_xy(self) -> np.ndarray:
        return self.keypoints[self.keypoints[:, 2] > 0, :2]

    def usable_box(self, width: int, height: int) -> Xywh:
        """The file's box or else one around the keypoints, with some extent inside an image of this size."""
        size = np.array([width, height], float)
        if self.box is not None:
            x, y, w, h = self.box
            if min(x + w, width - 1) > max(x, 0) and min(y + h, height - 1) > max(y, 0):
                return self.box
        points = self.labeled_xy.clip(0, size - 1)
        if not len(points):
            return 0, 0, width, height
        low, high = points.min(0), points.max(0)
        longest = (high - low).max()
        if longest < 1:
            extent = np.full(2, max((_LONE_POINT_BOX * size.min(), *(self.box or ())[2:])))
        else:
            extent = np.maximum(high - low, _MIN_ASPECT * longest) + 2 * _KEYPOINT_MARGIN * longest
        centre = (low + high) / 2
        (left, top), (right, bottom) = (centre - extent / 2).clip(0, size), (centre + extent / 2).clip(0, size)
        return float(left), float(top), float(right - left), float(bottom - top)


@dataclass(eq=False)
class LabeledImage:
    """`id` is the file's own, where it has one. `other_subjects` counts those marked but without keypoints."""

    path: Path
    width: int
    height: int
    instances: list[Instance]
    id: int | str | None = None
    other_subjects: int = 0


@dataclass(eq=False)
class Labels:
    """As read, every image exists and has an instance, and every instance has a labelled keypoint."""

    skeleton: Skeleton
    images: list[LabeledImage]
    format: LabelFormat
    problems: list[Problem] = field(default_factory=list)
    scorer: str | None = None  # DeepLabCut's name for whoever labelled

    @property
    def instances(self) -> list[Instance]:
        return [instance for image in self.images for instance in image.instances]

    @property
    def has_boxes(self) -> bool:
        """Whether the file gave boxes around its subjects. A box that is the whole frame does not count."""
        return any(
            instance.box is not None and (instance.box[2] < image.width - 1 or instance.box[3] < image.height - 1)
            for image in self.images
            for instance in image.instances
        )

    @property
    def several_subjects(self) -> bool:
        return any(len(image.instances) + image.other_subjects > 1 for image in self.images)

    @property
    def individuals(self) -> list[str]:
        """The names that the file gives its subjects, if any."""
        return list(dict.fromkeys(instance.individual for instance in self.instances if instance.individual))
