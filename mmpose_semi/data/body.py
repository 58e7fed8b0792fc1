"""The typical subject of some labels, from which a pose gives its crop."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .box import Box
from .instance import Instance
from .labels import Labels

_SAMPLE, _ALIGNING_ROUNDS = 500, 6
_SIZES_ALIKE = 1.7
"""If the subjects' sizes lie within this ratio, they differ by posture and not by distance, and all crops are alike."""
_SLACK = 0.08
"""In sizes. No keypoint counts as steadier than one that wanders this far about its usual place."""
_LONE_POINT = 0.1
"""The size of a subject with one keypoint, as a share of the image's shorter side."""
_MARGIN, _NARROWEST = 0.03, 0.55
_SPREADING = 1.25
"""Limbs and wings reach further out than a few labels show."""


class Place(NamedTuple):
    """Where a subject is: its middle, the degrees clockwise by which it is turned from upright, and its length."""

    x: float
    y: float
    angle: float
    size: float


@dataclass(frozen=True, eq=False)
class Body:
    """Points are complex numbers here, so that turning and scaling are one product.

    Attributes:
        shape: ``(K,)``: the mean pose, upright, about its middle and in sizes. All 0 if crops are not turned.
        steadiness: ``(K,)``: how much each keypoint says about where the body is.
        box: Holds nearly all keypoints, in the same frame.
        size: The typical length in pixels.
        has_one_size: Whether every subject is cropped at that size.
    """

    shape: np.ndarray
    steadiness: np.ndarray
    box: Box
    size: float
    has_one_size: bool

    @classmethod
    def of(cls, labels: Labels, overhead: bool) -> "Body":
        subjects = labels.instances[:: max(1, len(labels.instances) // _SAMPLE)]
        sizes = [size for one in subjects if (size := length_of(one.labeled_xy))]
        low, size, high = np.percentile(sizes or _LONE_POINT * min(labels.images[0].size), (10, 50, 90))
        count = len(labels.skeleton.names)
        body = cls(
            np.zeros(count, complex), np.ones(count), Box(0, 0, 0, 0), float(size), bool(high < _SIZES_ALIKE * low)
        )
        if overhead and sizes:
            body = body._aligned_to(subjects, labels.skeleton.flip_indices)
        points = np.concatenate([body._upright(one)[one.labeled] for one in subjects])
        half_width = max(_SPREADING * np.percentile(abs(points.real), 99) + _MARGIN, _NARROWEST / 2)
        top, bottom = np.percentile(points.imag, (0.5, 99.5)) + np.array([-_MARGIN, _MARGIN])
        height = max(bottom - top, _NARROWEST)
        return replace(body, box=Box(*map(float, (-half_width, (top + bottom - height) / 2, 2 * half_width, height))))

    @property
    def turns(self) -> bool:
        return bool(self.shape.any())

    def place_of(self, subject: Instance) -> Place:
        """The typical body, laid on the subject's keypoints by least squares. Unsure ones count less."""
        weights = self.steadiness * subject.labeled * (1 if subject.scores is None else subject.scores**2 + 1e-6)
        points, weights = _complex(subject.xy), weights / weights.sum()
        own, usual = points @ weights, self.shape @ weights
        radians = np.angle((weights * (points - own)) @ (self.shape - usual).conj())
        size = self.size if self.has_one_size else length_of(subject.labeled_xy) or self.size
        middle = own - size * np.exp(1j * radians) * usual
        return Place(float(middle.real), float(middle.imag), float(np.degrees(radians)), size)

    def boxed(self, place: Place, score: float = 1.0) -> Instance:
        centre = complex(place.x, place.y) + place.size * np.exp(1j * np.radians(place.angle)) * complex(
            *self.box.centre
        )
        width, height = place.size * self.box.width, place.size * self.box.height
        box = Box(float(centre.real - width / 2), float(centre.imag - height / 2), width, height)
        # An angle of exactly 0 would have the box cut to the image, which moves its centre.
        return Instance(box=box, angle=place.angle or 360.0, box_score=score)

    def size_in(self, box: Box) -> float:
        """Of the subject that ``boxed`` gave this box."""
        return box.height / self.box.height

    def _upright(self, subject: Instance) -> np.ndarray:
        x, y, angle, size = self.place_of(subject)
        return (_complex(subject.xy) - complex(x, y)) * np.exp(-1j * np.radians(angle)) / size

    def _aligned_to(self, subjects: list[Instance], twins: list[int]) -> "Body":
        known = np.array([one.labeled for one in subjects])
        fullest = subjects[known.sum(1).argmax()]
        body, counts = replace(self, shape=self._upright(fullest) * fullest.labeled), known.sum(0).clip(1)
        for _ in range(_ALIGNING_ROUNDS):
            poses = np.array([body._upright(one) for one in subjects])
            shape = (poses * known).sum(0) / counts
            steadiness = 1 / ((abs(poses - shape) ** 2 * known).sum(0) / counts + _SLACK**2)
            shape -= np.average(shape, weights=steadiness * known.any(0))
            body = replace(body, shape=shape, steadiness=steadiness)
        # The line between the twins stands upright, so that a mirrored crop does too. The first keypoint is on top.
        midline = (body.shape + body.shape[twins]) / 2
        axis = np.sqrt((body.steadiness * (midline**2 - (body.shape - midline) ** 2)).sum())
        shape = body.shape * 1j * np.exp(-1j * np.angle(axis))
        return replace(body, shape=-shape if shape[0].imag > 0 else shape)

    def stored(self) -> dict[str, Any]:
        shape = np.column_stack([self.shape.real, self.shape.imag]).tolist()
        return dict(vars(self), shape=shape, steadiness=self.steadiness.tolist(), box=list(self.box))

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "Body":
        arrays = _complex(np.array(stored["shape"])), np.array(stored["steadiness"])
        return cls(*arrays, Box(*stored["box"]), stored["size"], stored["has_one_size"])


def length_of(xy: np.ndarray) -> float:
    """The greatest distance between two of the points ``(N, 2)``."""
    points = _complex(xy)
    return float(abs(points[:, None] - points).max(initial=0))


def _complex(xy: np.ndarray) -> np.ndarray:
    return xy[:, 0] + 1j * xy[:, 1]
