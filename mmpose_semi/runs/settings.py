"""What ``train`` derives from the data."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ..data import Frame, Instance, Labels
from ..data.body import Body

NEIGHBOUR_PIXELS, SUBJECT_PIXELS = 13, 40
"""The input is sized so that, typically, neighbouring keypoints lie this far apart and a subject spans this much."""
MIN_AREA, MAX_AREA = 128 * 128, 256 * 192
MIN_UPRIGHT_AREA, UPRIGHT_AREA_A_KEYPOINT = 96 * 96, 2048
"""An upright crop wastes no pixels, and a video has many of them to predict."""
UPRIGHT_ROTATION = 25.0
"""What is left of a subject's turn after the locator has undone it."""
MAX_STEPS = 5000
"""At the smallest input."""
GOING_ON_SAVING = 3
"""A run that goes on from an earlier model takes this many times fewer steps."""
BOX_PADDING = 1.25


CropSize = Callable[[Frame, Instance], Sequence[float]]


def derive_input_size(labels: Labels, whole_frames: bool, body: Body | None = None) -> tuple[int, int]:
    """Multiples of 32 in the shape of the typical crop."""

    def crop_size(image: Frame, subject: Instance) -> Sequence[float]:
        box = body.boxed(body.place_of(subject)).bounds if body else subject.usable_box(image.size)
        return image.size if whole_frames else (box.width * BOX_PADDING, box.height * BOX_PADDING)

    area, aspect = wanted_input(labels, crop_size)
    if body and body.turns:
        area = min(max(MIN_UPRIGHT_AREA, min(area, UPRIGHT_AREA_A_KEYPOINT * len(body.shape))), MAX_AREA)
    else:
        area = min(max(MIN_AREA, area), MAX_AREA)
    return 32 * round(math.sqrt(area * aspect) / 32), 32 * round(math.sqrt(area / aspect) / 32)


def wanted_input(labels: Labels, crop_size: CropSize) -> tuple[float, float]:
    """Its area, and its width over its height."""
    shapes, areas = [], []
    for image in labels.images[:: max(1, len(labels.images) // 500)]:
        for instance in image.instances:
            shapes.append(crop_size(image, instance))
            gaps = np.linalg.norm(instance.labeled_xy[:, None] - instance.labeled_xy, axis=-1)
            if gaps.any():
                nearest = np.median(np.where(gaps > 0, gaps, np.inf).min(1))
                areas.append(math.prod(shapes[-1]) * max(NEIGHBOUR_PIXELS / nearest, SUBJECT_PIXELS / gaps.max()) ** 2)
    aspect = np.clip(np.median([width / height for width, height in shapes]), 1 / 3, 3)
    return float(np.median(areas or MAX_AREA)), float(aspect)


def derive_rotation(labels: Labels) -> float:
    """180 degrees if the subjects point every way, as under an overhead camera, else 30."""
    points = np.array([instance.keypoints for instance in labels.instances])[:: max(1, len(labels.instances) // 500)]
    points = points[:, :: math.ceil(points.shape[1] / 40)]
    between = points[:, :, None, :2] - points[:, None, :, :2]
    both = (points[:, :, None, 2] > 0) & (points[:, None, :, 2] > 0)
    lengths = np.linalg.norm(between, axis=-1) * both
    # The body's axis is the pair of keypoints that is far apart most reliably.
    shares = lengths / lengths.max((1, 2), keepdims=True).clip(1e-9)
    first, second = np.unravel_index(np.sqrt(shares).sum(0).argmax(), shares.shape[1:])
    x, y = between[lengths[:, first, second] > 0, first, second].T
    # Folded, so that animals seen from the side count as upright whichever way they face.
    degrees = np.degrees(np.arctan2(np.abs(x), y))
    return 180.0 if len(degrees) > 2 and np.mean(np.abs(degrees - np.median(degrees)) > 30) > 0.1 else 30.0


def wanted_steps(instances: int) -> int:
    return 1900 + instances


def derive_steps(input_size: tuple[int, int], instances: int) -> int:
    """More for more data, within about the same time for any input size."""
    return 100 * max(1, round(min(wanted_steps(instances), MAX_STEPS * MIN_AREA / math.prod(input_size)) / 100))
