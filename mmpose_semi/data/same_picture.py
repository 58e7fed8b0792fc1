"""Recognising a picture again after it was renamed, compressed, scaled or made a frame of a video."""

import hashlib
from collections.abc import Iterable
from functools import cached_property

import cv2
import numpy as np

_CELL, _MOST_CELLS = 4, 480
"""Pictures are compared by the mean grey of cells of this many pixels a side, or larger ones if there were more."""
_FLAT_TOLERANCE, _EDGE_SHARE = 10, 0.2
"""Compression moves a cell by up to so many grey levels, plus this share of the contrast around it."""
_COARSE_TOLERANCE = 6


def pixel_digest(pixels: np.ndarray) -> str:
    """Equal for equal pixels, whatever their file is called."""
    return hashlib.sha256(np.ascontiguousarray(pixels).data).hexdigest()[:16]


class Look:
    """What is compared of a picture. It is fine enough to show an animal of a few pixels that has moved."""

    def __init__(self, pixels: np.ndarray) -> None:
        grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
        cell = max(_CELL, max(grey.shape) / _MOST_CELLS)
        self.cells = _shrunk(grey, [max(1, round(side / cell)) for side in grey.shape])
        self.coarse = _shrunk(self.cells, (4, 4)).ravel()

    @cached_property
    def tolerance(self) -> np.ndarray:
        return _tolerance(self.cells)

    def matches(self, other: "Look") -> bool:
        small, large = sorted((self, other), key=lambda look: look.cells.size)
        cells = _shrunk(large.cells, small.cells.shape)
        gaps = cv2.absdiff(small.cells, cells)
        # An animal that is in only one picture raises the tolerance of only that one.
        return not (gaps > small.tolerance).any() and not (gaps > _tolerance(cells)).any()


class KnownPictures:
    def __init__(self, looks: Iterable[Look]) -> None:
        from scipy.spatial import KDTree  # slow to import, and `check` does not need it

        self._looks = list(looks)
        self._tree = KDTree(np.reshape([look.coarse for look in self._looks], (-1, 16)))

    def find(self, pixels: np.ndarray) -> list[int]:
        """The places of the known pictures that are this one."""
        if not self._looks:
            return []
        look = Look(pixels)
        near = self._tree.query_ball_point(look.coarse, _COARSE_TOLERANCE, p=np.inf)
        return [place for place in near if look.matches(self._looks[place])]


def _shrunk(grey: np.ndarray, shape: Iterable[int]) -> np.ndarray:
    height, width = shape
    return grey if grey.shape == (height, width) else cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)


def _tolerance(cells: np.ndarray) -> np.ndarray:
    contrast = cv2.morphologyEx(cells, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return cv2.convertScaleAbs(contrast, alpha=_EDGE_SHARE, beta=_FLAT_TOLERANCE)
