"""Labels that look wrong. A model learns its own wrong labels by heart, so their geometry is asked as well."""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..data import Frame, Instance, Skeleton
from .matching import Matched

FEWEST_SUBJECTS = 8
"""With fewer, nothing is known to be usual."""
SURE = 0.5
"""The likelihood from which the model's word counts against a label."""
_USUAL_SIDE, _CLEAR_SIDE = 0.7, 0.5
"""Sines: of the mean angle that shows a pair to have a usual side, and of one that is clearly on the other."""
_A_VIEW_OF_ITS_OWN = 3
"""So many subjects that turn the other way, also in the model's eyes, are seen from behind."""
_MOST_LANDMARKS = 30

Finding = tuple[int, str]
"""A subject's place, and what looks wrong with it."""


@dataclass(frozen=True)
class Suspect:
    frame: Frame
    truth: Instance
    prediction: Instance
    reasons: list[str]


def find_suspects(pictures: Sequence[Matched], skeleton: Skeleton, overhead: bool = True) -> list[Suspect]:
    """Those with the most reasons first. Only a camera that is not ``overhead`` sees subjects from behind."""
    subjects = [
        (picture.frame, picture.frame.instances[row], picture.predictions[column])
        for picture in pictures
        for row, column in picture.partners.items()
    ]
    if len(subjects) < FEWEST_SUBJECTS:
        return []
    marked = [np.where(truth.labeled[:, None], truth.xy, np.nan) for _, truth, _ in subjects]
    labels = np.array(marked)
    predicted = np.array([prediction.xy for _, _, prediction in subjects])
    sure = np.where(
        np.array([prediction.scores for _, _, prediction in subjects])[..., None] >= SURE, predicted, np.nan
    )
    reasons = defaultdict(list)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a keypoint without labels is NaN throughout
        for place, reason in (*_swapped_sides(labels, sure, skeleton, overhead), *_misplaced(labels, sure, skeleton)):
            reasons[place].append(reason)
    return [Suspect(*subjects[place], reasons[place]) for place in sorted(reasons, key=lambda one: -len(reasons[one]))]


def _swapped_sides(labels: np.ndarray, sure: np.ndarray, skeleton: Skeleton, overhead: bool) -> Iterator[Finding]:
    midpoints = (labels + labels[:, skeleton.flip_indices]) / 2
    landmarks = midpoints[:, :: math.ceil(labels.shape[1] / _MOST_LANDMARKS)]
    swapped = defaultdict(list)
    for left, right in skeleton.flip_pairs:
        pair, predicted = labels[:, [left, right]], sure[:, [left, right]]
        as_labelled, crossed = _lengths(pair - predicted).sum(1), _lengths(pair[:, ::-1] - predicted).sum(1)
        by_model = (crossed < as_labelled / 3) & (as_labelled > 3 * np.nanmedian(as_labelled))
        by_geometry = _on_unusual_side(labels[:, left] - labels[:, right], landmarks - midpoints[:, [left]])
        if not overhead and (by_geometry & (as_labelled < crossed)).sum() >= _A_VIEW_OF_ITS_OWN:
            by_geometry[:] = False
        for place in np.flatnonzero(by_model | by_geometry).tolist():
            swapped[place].append(f"{skeleton.names[left]} / {skeleton.names[right]}")
    return ((place, f"left and right may be swapped: {', '.join(pairs)}") for place, pairs in swapped.items())


def _on_unusual_side(across: np.ndarray, towards: np.ndarray) -> np.ndarray:
    """Whether a pair's line ``(N, 2)`` turns the other way than usual to the steadiest of the ways ``(N, L, 2)``."""
    crosses = across[:, None, 0] * towards[..., 1] - across[:, None, 1] * towards[..., 0]
    sines = crosses / (_lengths(across)[:, None] * _lengths(towards))
    usual = np.where(np.isfinite(sines).sum(0) >= FEWEST_SUBJECTS, np.nanmean(sines, axis=0), 0)
    best = np.abs(usual).argmax()
    return (abs(usual[best]) >= _USUAL_SIDE) & (np.sign(usual[best]) * sines[:, best] < -_CLEAR_SIDE)


def _misplaced(labels: np.ndarray, sure: np.ndarray, skeleton: Skeleton) -> Iterator[Finding]:
    from_centre = _lengths(labels - np.nanmedian(labels, axis=1, keepdims=True))
    sizes = np.nanmedian(from_centre, axis=1, keepdims=True)
    reach = from_centre / sizes
    far_out = (reach > 3 * np.nanquantile(reach, 0.9, axis=0, method="lower").clip(1)) & (sizes > 0)
    errors = _lengths(labels - sure)
    off_twin = _lengths(labels - sure[:, skeleton.flip_indices])  # a swapped point is named as such
    disputed = np.fmin(errors, off_twin) > np.maximum(8 * np.nanmedian(errors, axis=0), sizes)
    wrong = far_out | (disputed & np.isfinite(errors))
    for place in np.flatnonzero(wrong.any(1)).tolist():
        names = ", ".join(skeleton.names[index] for index in np.flatnonzero(wrong[place]))
        yield place, f"far from where it is expected: {names}"


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)
