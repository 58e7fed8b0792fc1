"""A crop cut again, closely around its keypoints. A transformer then spends its few patches on the subject."""

from collections.abc import Sequence

import numpy as np

FILL, MOST_ZOOM = 0.8, 1.6
"""The keypoints span this share of a close-up, unless that would lose too much of what is around them."""


def close_up_matrices(
    matrices: np.ndarray, keypoints: np.ndarray, size: Sequence[float], centre: Sequence[float]
) -> np.ndarray:
    """``(N, 2, 3)``: from each image to its close-up, which is never wider than its crop.

    Args:
        matrices: ``(N, 2, 3)``: from each image to its crop, of this ``size`` about this ``centre``.
        keypoints: ``(N, K, 3)``: x and y in the image, and a weight. Without any weight, the crop stays.
    """
    xy = keypoints[..., :2] @ matrices[..., :2].transpose(0, 2, 1) + matrices[:, None, :, 2]
    known = keypoints[..., 2:] > 0
    has_points = known.any(1)
    low = np.where(has_points, xy.min(1, where=known, initial=np.inf), np.subtract(centre, np.divide(size, 2)))
    high = np.where(has_points, xy.max(1, where=known, initial=-np.inf), np.add(centre, np.divide(size, 2)))
    zoom = (FILL * np.array(size) / (high - low).clip(1e-6)).min(1).clip(1, MOST_ZOOM)
    closer = matrices * zoom[:, None, None]
    closer[..., 2] += centre - zoom[:, None] * (low + high) / 2
    return closer
