"""One picture's predictions against its labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..data import Box, Frame, Instance, Scoring

OKS_THRESHOLDS = np.linspace(0.5, 0.95, 10)
MIN_BOX_OVERLAP = 0.1
"""A located subject whose box overlaps a labelled one's less than this is another subject."""


@dataclass(frozen=True, eq=False)
class Matched:
    """T labelled and P predicted instances, paired by least total distance.

    Attributes:
        frame: Holds the labelled instances.
        located: Whether a locator found the boxes, so that a prediction may be of no labelled subject.
    """

    frame: Frame
    predictions: Sequence[Instance]
    scoring: Scoring
    sigmas: Sequence[float] = ()
    located: bool = False

    @cached_property
    def labeled(self) -> np.ndarray:
        """``(T, K)``."""
        return np.array([truth.labeled for truth in self.frame.instances])

    @cached_property
    def _offsets(self) -> np.ndarray:
        """``(T, P, K, 2)``."""
        truths = np.array([truth.xy for truth in self.frame.instances])
        return truths[:, None] - np.reshape([one.xy for one in self.predictions], (1, -1, *truths.shape[1:]))

    @cached_property
    def _distances(self) -> np.ndarray:
        return np.linalg.norm(self._offsets * self.scoring.scale, axis=-1)

    @cached_property
    def partners(self) -> dict[int, int]:
        """For each labelled instance that was found, the place of its prediction."""
        costs = (self._distances * self.labeled[:, None]).sum(-1)
        allowed = np.isfinite(costs)
        if self.located:
            boxes = list(map(self._box_of, self.frame.instances))
            overlaps = [[box.overlap(one.bounds) for one in self.predictions] for box in boxes]
            allowed &= np.array(overlaps) >= MIN_BOX_OVERLAP
        rows, columns = linear_sum_assignment(np.where(allowed, costs, costs[allowed].sum() + 1))
        return {
            row: column for row, column in zip(rows.tolist(), columns.tolist(), strict=True) if allowed[row, column]
        }

    def _box_of(self, truth: Instance) -> Box:
        """A box that is the whole frame does not say where its subject is."""
        box = truth.usable_box(self.frame.size)
        return Box.around(truth.labeled_xy, self.frame.size) if box.covers(self.frame.size) else box

    @property
    def extras(self) -> list[Instance]:
        """Predictions of no labelled subject. None counts in a picture that has subjects without keypoints."""
        paired = set(self.partners.values())
        unpaired = [one for place, one in enumerate(self.predictions) if place not in paired]
        return [] if self.frame.other_subjects else unpaired

    def _of_partners(self, values: np.ndarray, missed: float) -> np.ndarray:
        """``(T, K)`` from ``(T, P, K)``: NaN where there is no label."""
        own = np.full(self.labeled.shape, missed)
        for row, column in self.partners.items():
            own[row] = values[row, column]
        return np.where(self.labeled, own, np.nan)

    @cached_property
    def errors(self) -> np.ndarray:
        """``(T, K)`` in pixels: NaN without a label, and infinite for a missed instance."""
        return self._of_partners(self._distances, np.inf)

    @cached_property
    def relative_errors(self) -> np.ndarray:
        """In PCK's units: NaN also for an instance that has no unit."""
        return self.errors / np.array([self._unit(truth) or np.nan for truth in self.frame.instances])[:, None]

    def _unit(self, truth: Instance) -> float:
        if self.scoring.reference is None:
            return float(np.ptp(truth.labeled_xy * self.scoring.scale, axis=0).max()) if truth.labeled.any() else 0.0
        pair = list(self.scoring.reference)
        return float(np.linalg.norm(np.diff(truth.xy[pair], axis=0) * self.scoring.scale) * truth.labeled[pair].all())

    @cached_property
    def _similarities(self) -> np.ndarray:
        """``(T, P, K)``: COCO's keypoint similarity, whose mean over the labelled keypoints is OKS."""
        areas = np.array([truth.usable_area(self.frame.size) for truth in self.frame.instances])
        spreads = 2 * areas[:, None, None] * (2 * np.array(self.sigmas)) ** 2
        return np.nan_to_num(np.exp(-(self._offsets**2).sum(-1) / spreads))

    @cached_property
    def detections(self) -> list[tuple[float, np.ndarray]]:
        """Each prediction's score, and whether it is right at each threshold. As in COCO, the surest chooses first."""
        oks = (self._similarities * self.labeled[:, None]).sum(-1) / self.labeled.sum(-1, keepdims=True)
        free, rows = np.ones((len(OKS_THRESHOLDS), len(oks)), bool), np.arange(len(OKS_THRESHOLDS))
        counted, detections = {*map(id, self.extras), *(id(self.predictions[p]) for p in self.partners.values())}, []
        for place, one in sorted(enumerate(self.predictions), key=lambda entry: -entry[1].score):
            offers = np.where(free, oks[:, place], 0)
            right = offers.max(1) >= OKS_THRESHOLDS
            free[rows, offers.argmax(1)] &= ~right
            if right.any() or id(one) in counted:
                detections.append((one.score, right))
        return detections

    def keypoint_detections(self, keypoint: int) -> list[tuple[float, np.ndarray]]:
        """As ``detections``, for one keypoint of the pairs."""
        found = [(one.score, np.zeros(len(OKS_THRESHOLDS), bool)) for one in self.extras]
        for row, column in self.partners.items():
            if self.labeled[row, keypoint]:
                found.append(
                    (self.predictions[column].score, self._similarities[row, column, keypoint] >= OKS_THRESHOLDS)
                )
        return found
