"""From a keypoint's peak to the chance that it is visible and right."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from ..data.body import length_of
from .matching import Matched

RIGHT_WITHIN, FINEST = 0.1, 2.0
"""A keypoint is right within this share of its subject's length, or else within so many pixels."""
USUAL, LEEWAY = np.array([6.5, 2.6]), np.array([2.0, 0.5])
"""The slope, and the logit at a model's typical peak, until validation shows otherwise; and how far they may be off."""
LEAST_TYPICAL = 0.75
"""Learning its own pseudo-labels raises all of a model's peaks, the wrong ones too. Lower ones than this are doubt."""


def outcomes(pictures: Sequence[Matched]) -> tuple[np.ndarray, np.ndarray]:
    """Each paired keypoint's score, and whether it is right. One without a label counts as hidden, so as wrong."""
    scores, right = [np.zeros(0)], [np.zeros(0, bool)]
    for picture in pictures:
        for row, column in picture.partners.items():
            truth, found = picture.frame.instances[row], picture.predictions[column]
            reach = max(FINEST, RIGHT_WITHIN * (length_of(truth.labeled_xy) or max(found.bounds[2:])))
            scores.append(found.scored_xy[:, 2])
            right.append(truth.labeled & (np.linalg.norm(found.xy - truth.xy, axis=1) < reach))
    return np.concatenate(scores), np.concatenate(right)


def fit_likelihood(peaks: np.ndarray, right: np.ndarray) -> tuple[float, float]:
    """The slope and offset of a logistic regression, drawn to the usual ones as far as there are few keypoints."""
    typical = max(LEAST_TYPICAL, float(np.median(peaks))) if len(peaks) else LEAST_TYPICAL

    def cost(line: np.ndarray) -> float:
        logits = line[0] * (peaks - typical) + line[1]
        return np.logaddexp(0, np.where(right, -logits, logits)).sum() + (((line - USUAL) / LEEWAY) ** 2).sum() / 2

    slope, level = minimize(cost, USUAL, bounds=[(1, None), (None, None)]).x
    return round(float(slope), 3), round(float(level - slope * typical), 3)


def reliability(likelihoods: np.ndarray, right: np.ndarray) -> list[tuple[float, int, float, float]]:
    """For each fifth of the scale: its start, its keypoints, their mean likelihood, and the share that is right."""
    fifths = (5 * likelihoods).astype(int).clip(0, 4)
    return [
        (fifth / 5, int(own.sum()), float(likelihoods[own].mean()), float(right[own].mean()))
        for fifth in range(5)
        if (own := fifths == fifth).any()
    ]
