"""Whether one model is better than another on the same images."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from .matching import Matched

FEWEST_TO_COMPARE = 6
"""Five images all favour the same one of two equal models once in 16 times, which is more than 5%."""
_SUBSET_BITS = 12


@dataclass(frozen=True)
class Comparison:
    """Mean errors in pixels, and a 95% interval over validation images for how much lower ours is.

    The interval holds the gains that a test of flipping each image's sign would not reject. That test is exact for any
    number of images; with too few, the interval is infinite.
    """

    error: float
    control_error: float
    interval: tuple[float, float]
    images: int

    @classmethod
    def of(cls, ours: Sequence[Matched], control: Sequence[Matched]) -> "Comparison":
        rows = []
        for mine, theirs in zip(ours, control, strict=True):
            both = np.isfinite(mine.errors) & np.isfinite(theirs.errors)
            rows.append((mine.errors[both].sum(), theirs.errors[both].sum(), both.sum()))
        sums = np.array([row for row in rows if row[2]])
        error, control_error, count = sums.sum(0)
        interval = _interval(sums[:, 1] - sums[:, 0], sums[:, 2])
        return cls(float(error / count), float(control_error / count), interval, len(sums))

    @property
    def is_clearly_worse(self) -> bool:
        return self.interval[1] < 0

    @property
    def verdict(self) -> str:
        if self.images < FEWEST_TO_COMPARE:
            return "There are too few validation images to tell whether the unlabelled data helped"
        if self.interval[0] > 0:
            return "The unlabelled data helped"
        if self.is_clearly_worse:
            return "The unlabelled data hurt"
        return "The unlabelled data made no clear difference"

    def __str__(self) -> str:
        errors = f"{self.verdict}: {self.error:.2f} px with it and {self.control_error:.2f} px without"
        if self.images < FEWEST_TO_COMPARE:
            return f"{errors}, on {self.images} where at least {FEWEST_TO_COMPARE} are needed."
        low, high = self.interval
        gain = self.control_error - self.error
        return f"{errors}, a gain of {gain:.2f} px (95% interval {low:.2f} to {high:.2f}, {self.images} images)."


def _interval(gains: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """The mean gains of the subsets of images cut the line into stretches that hold the true one equally often."""
    means = sorted(float(subset @ gains / (subset @ counts)) for subset in _subsets(len(gains)) if subset.any())
    outside = math.floor(0.025 * (len(means) + 1))
    return (means[outside - 1], means[-outside]) if outside else (-math.inf, math.inf)


def _subsets(images: int) -> Iterator[np.ndarray]:
    if images <= _SUBSET_BITS:
        return map(np.array, product((0, 1), repeat=images))
    draw = np.random.default_rng(0)
    return (draw.integers(2, size=images) for _ in range(2**_SUBSET_BITS - 1))
