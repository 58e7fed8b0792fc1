"""Boxes around subjects, and where a box's crop lies."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

_KEYPOINT_MARGIN = 0.1  # of the longer side, around a box made from keypoints
_LONE_POINT_BOX = 0.25  # of the image's shorter side, as a single point says nothing about size
_MIN_ASPECT = 0.25


class Box(NamedTuple):
    """In pixels, from the top left corner."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, points: np.ndarray, image_size: tuple[int, int], lone_side: float = 0) -> "Box":
        """With a margin around ``points (N, 2)``, inside the image. A single point gets at least ``lone_side``."""
        size = np.array(image_size, float)
        points = points.clip(0, size - 1)
        low, high = points.min(0), points.max(0)
        longest = (high - low).max()
        if longest < 1:
            extent = np.full(2, max(_LONE_POINT_BOX * size.min(), lone_side))
        else:
            extent = np.maximum(high - low, _MIN_ASPECT * longest) + 2 * _KEYPOINT_MARGIN * longest
        centre = (low + high) / 2
        corner, opposite = (centre - extent / 2).clip(0, size), (centre + extent / 2).clip(0, size)
        return cls(*corner.tolist(), *(opposite - corner).tolist())

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def corners(self) -> list[list[float]]:
        """Top left and bottom right."""
        return [[self.x, self.y], [self.x + self.width, self.y + self.height]]

    @property
    def area(self) -> float:
        return self.width * self.height

    def shared_with(self, other: "Box") -> "Box | None":
        left, top = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Box(left, top, right - left, bottom - top) if right > left and bottom > top else None

    def inside(self, image_size: tuple[int, int]) -> "Box | None":
        """Cut to the image as mmpose cuts labelled boxes, if anything is left."""
        return self.shared_with(Box(0, 0, image_size[0] - 1, image_size[1] - 1))

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        shared = self.shared_with(other)
        return shared.area / (self.area + other.area - shared.area) if shared else 0.0

    def cut_from(self, pixels: np.ndarray) -> np.ndarray:
        """Black beyond the picture's edges."""
        shift = np.array([[1.0, 0, -self.x], [0, 1, -self.y]])
        return cv2.warpAffine(pixels, shift, (round(self.width), round(self.height)), flags=cv2.INTER_NEAREST)

    def covers(self, image_size: tuple[int, int]) -> bool:
        return self.width >= image_size[0] - 1 and self.height >= image_size[1] - 1


class Region(NamedTuple):
    """The part of a video's frames that was cut out for labelling. ``video`` is its name without the suffix."""

    video: str
    box: Box
    source_size: tuple[int, int] | None = None

    @classmethod
    def restored(cls, stored: Sequence[Any]) -> "Region":
        video, box, size = stored
        return cls(video, Box(*box), size and (size[0], size[1]))


def crop_matrices(
    regions: np.ndarray, input_size: Sequence[float], padding: float, centre: Sequence[float], density: float = 1
) -> np.ndarray:
    """``(N, 2, 3)``: from each image to its crop. As in mmpose, a box is padded and widened to the input's shape.

    Args:
        regions: ``(N, 5)``: centre, width, height, and the degrees clockwise that the crop undoes.
        centre: Where the box's centre lands.
        density: Pixels of the crop to a pixel of the network's input.
    """
    zoom = density * (np.array(input_size) / (regions[:, 2:4] * padding)).min(1)
    radians = np.deg2rad(regions[:, 4])
    cos, sin = zoom * np.cos(radians), zoom * np.sin(radians)
    linear = np.stack([cos, sin, -sin, cos], 1).reshape(-1, 2, 2)
    return np.concatenate([linear, np.array(centre)[:, None] - linear @ regions[:, :2, None]], 2)
