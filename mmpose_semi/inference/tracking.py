"""Gives each subject of a video one name, from frame to frame."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..data import Frame, Instance
from ..data.instance import individual_name

PATIENCE = 10
"""A subject beyond the expected number must be seen in this many frames running. Frames wait as long."""
SURE = 0.25
"""The score that a subject needs to be named anew, or to take a name from afar."""
_MOMENTUM, _LOST_COST = 0.6, 0.2


@dataclass(eq=False)
class _Track:
    """``sightings`` are kept while it has no name."""

    xy: np.ndarray
    name: str | None = None
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    missed: int = 0
    sightings: list[Instance] = field(default_factory=list)

    def follow(self, subject: Instance, is_near: bool) -> None:
        step = np.median(subject.xy - self.xy, 0) if is_near and not self.missed else 0
        self.xy, self.velocity, self.missed = subject.xy, _MOMENTUM * (self.velocity + step) / 2 * is_near, 0
        subject.individual = self.name
        if self.name is None:
            self.sightings.append(subject)


class Tracker:
    """A name that is free goes to the nearest subject without one, so there are only as many as are seen at once.

    Args:
        expected: So many are named at first sight.
        trusts_all: Every subject is, as befits boxes that the user's own detector or locator gave.
    """

    def __init__(self, expected: int, trusts_all: bool = False) -> None:
        self.expected, self.trusts_all = expected, trusts_all
        self._named: list[_Track] = []
        self._unnamed: list[_Track] = []

    def __call__(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Of one video. Subjects come in the order of their names, and those that never got one are left out."""
        waiting = deque[Frame]()
        for frame in frames:
            waiting.append(frame := replace(frame, instances=[replace(one) for one in frame.instances]))
            self._step(frame.instances)
            if len(waiting) >= PATIENCE:
                yield _with_named(waiting.popleft())
        yield from map(_with_named, waiting)

    def _step(self, subjects: list[Instance]) -> None:
        left = self._assign(self._unnamed, self._assign(self._named, subjects))
        self._unnamed = [track for track in self._unnamed if not track.missed]
        self._unnamed += [_Track(subject.xy, sightings=[subject]) for subject in left]
        for track in list(self._unnamed):
            del track.sightings[:-PATIENCE]
            is_due = len(track.sightings) == PATIENCE or len(self._named) < self.expected
            if self.trusts_all or (is_due and np.mean([subject.score for subject in track.sightings]) >= SURE):
                self._unnamed.remove(track)
                self._named.append(track)
                track.name = individual_name(len(self._named))
                for subject in track.sightings:
                    subject.individual = track.name
                track.sightings.clear()

    def _assign(self, tracks: list[_Track], subjects: list[Instance]) -> list[Instance]:
        """By least total cost. Returns the subjects that no track took."""
        taken: dict[int, tuple[int, bool]] = {}
        if tracks and subjects:
            expected = np.array([track.xy + track.velocity for track in tracks])
            gaps = np.linalg.norm(expected[:, None] - np.array([one.xy for one in subjects]), axis=-1).mean(-1)
            gaps /= [max(subject.bounds[2:]) for subject in subjects]
            scores = np.array([subject.score for subject in subjects])
            # Beyond a body's length, distance says ever less.
            costs = gaps.clip(max=1) + np.log(gaps.clip(1)) - scores + [[_LOST_COST * bool(t.missed)] for t in tracks]
            for row, column in zip(*linear_sum_assignment(costs), strict=True):
                is_near = bool(gaps[row, column] < 1)
                if is_near or (tracks[row].name and (self.trusts_all or scores[column] >= SURE)):
                    taken[row] = column, is_near
        for row, track in enumerate(tracks):
            if row in taken:
                track.follow(subjects[taken[row][0]], taken[row][1])
            else:
                track.missed += 1
        columns = {column for column, _ in taken.values()}
        return [subject for column, subject in enumerate(subjects) if column not in columns]


def _with_named(frame: Frame) -> Frame:
    named = (subject for subject in frame.instances if subject.individual)
    return replace(frame, instances=sorted(named, key=lambda one: (len(one.individual or ""), one.individual)))
