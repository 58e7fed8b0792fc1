"""The one scorer: error, PCK and OKS AP of matched pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .matching import Matched

_RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Scores:
    """A figure is ``None`` where nothing can be measured.

    Attributes:
        instances: The labelled ones.
        missed: Those without a prediction. They count as wrong in ``pck`` and ``ap``, and have no ``error``.
        extra: Predictions of no labelled subject, which lower ``ap``.
        error: The mean distance in pixels, over labelled keypoints.
        ap: COCO's average precision over OKS from 0.5 to 0.95.
    """

    instances: int
    missed: int
    extra: int
    error: float | None
    median: float | None
    pck: float | None
    ap: float | None

    @classmethod
    def of(cls, pictures: Sequence[Matched], keypoint: int | None = None) -> "Scores":
        """Of all keypoints, or of one."""
        columns = slice(None) if keypoint is None else [keypoint]
        errors = np.concatenate([picture.errors[:, columns] for picture in pictures])
        relative = np.concatenate([picture.relative_errors[:, columns] for picture in pictures])
        measured, hits = errors[np.isfinite(errors)], relative[~np.isnan(relative)] < pictures[0].scoring.threshold
        instances = int((~np.isnan(errors)).any(1).sum())
        return cls(
            instances=instances,
            missed=int(np.isinf(errors).any(1).sum()),
            extra=sum(len(picture.extras) for picture in pictures),
            error=float(measured.mean()) if measured.size else None,
            median=float(np.median(measured)) if measured.size else None,
            pck=float(hits.mean()) if hits.size else None,
            ap=_average_precision(pictures, keypoint, instances) if instances and len(pictures[0].sigmas) else None,
        )


def _average_precision(pictures: Sequence[Matched], keypoint: int | None, instances: int) -> float:
    lists = (one.detections if keypoint is None else one.keypoint_detections(keypoint) for one in pictures)
    detections = sorted((detection for found in lists for detection in found), key=lambda detection: -detection[0])
    if not detections:
        return 0.0
    right = np.cumsum([hits for _, hits in detections], axis=0).T
    precision = right / np.arange(1, len(detections) + 1)
    best_from_here = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    curves = (
        np.append(best, 0)[np.searchsorted(found / instances, _RECALLS)]
        for best, found in zip(best_from_here, right, strict=True)
    )
    return float(np.mean(list(curves)))
