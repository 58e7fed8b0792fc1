"""What a model's validation images have decided: what its peaks mean, and whether to smooth."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..data import Frame


class Tuning(NamedTuple):
    """A likelihood is the logistic function of ``offset + slope * peak``. With no slope, it is the peak itself."""

    slope: float = 0.0
    offset: float = 0.0
    smooths: bool = False

    def likelihoods(self, peaks: np.ndarray) -> np.ndarray:
        return expit(self.offset + self.slope * peaks) if self.slope else peaks

    def with_likelihoods(self, frame: Frame) -> Frame:
        return replace(
            frame, instances=[replace(one, scores=self.likelihoods(one.scored_xy[:, 2])) for one in frame.instances]
        )
