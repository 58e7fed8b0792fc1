"""What follows the poses of single frames: tracks, likelihoods and smoothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from ..data import Frame
from .smoothing import smoothed
from .tracking import Tracker
from .tuning import Tuning


@dataclass(frozen=True)
class Following:
    """Only a video's frames are tracked and smoothed.

    Attributes:
        checks: Whether a subject beyond the ``expected`` ones may be a mistake.
    """

    tuning: Tuning
    expected: int
    tracks: bool
    checks: bool
    smooths: bool

    def __call__(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for video, group in groupby(frames, lambda frame: frame.video):
            yield from (self._of_video if video else self._scored)(group)

    def _of_video(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        scored = self._scored(Tracker(self.expected, not self.checks)(frames) if self.tracks else frames)
        return smoothed(scored) if self.smooths else scored

    def _scored(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        return map(self.tuning.with_likelihoods, frames)
