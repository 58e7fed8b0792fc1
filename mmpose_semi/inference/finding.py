"""From frames to poses with the model's own locator. Each pose checks the crop that it came from."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ..data import Frame, Instance
from ..data.body import Body, Place
from .estimator import Estimator
from .own_locator import SURE_FROM, OwnLocator

MIN_SCORE = 0.1
"""Of the locator's score times the mean peak. What scores less is no subject."""
_VOUCHING = 0.6
"""The mean peak from which a pose makes a subject of a faint mark."""
_MAY_BE_CUT_OFF, _WIDER = 0.4, 1.3
"""Where subjects differ in size, a crop with a peak under this is also tried so much wider."""
_OFF_CENTRE, _OFF_UPRIGHT = 0.12, 25
"""In sizes and degrees. A crop that is further from its own pose is cut again."""
_MAY_BE_BACKWARDS = 0.45
"""Under this mean peak, the crop is also tried the other way round."""
_HEADINGS = 6
_TURNED_ROUND, _STAYED = 90, 0.5
"""In degrees and sizes."""
_FADING = 0.99
"""Between two headings that are equally sure, the locator has its way after a second or so."""
_CONTENDING = 0.75
"""With this share of the best score, another reading is not ruled out."""
_SAME_SUBJECT = 0.15
"""Two poses are of one subject if most of their keypoints, or their middles, lie within this many sizes."""


@dataclass(frozen=True)
class Finder:
    """Boxes that come with a frame say where its subjects are, though not which way they point."""

    locator: OwnLocator
    estimate: Estimator

    @property
    def body(self) -> Body:
        return self.locator.learnt.body

    def __call__(self, frames: Sequence[Frame], locates: bool, most: int | None, uncertainty: bool) -> list[Frame]:
        is_open = [locates and frame.pixels is not None and not frame.instances for frame in frames]
        marked = iter(self.locator.in_each([frame for frame, own in zip(frames, is_open, strict=True) if own]))
        tries = [
            [[subject] for subject in _contenders(next(marked), most)]
            if own
            else list(map(self._every_way, frame.instances))
            for frame, own in zip(frames, is_open, strict=True)
        ]
        first = self._best(frames, tries, uncertainty)
        again = [[[one, *self._second_looks(one)] for one in frame.instances] for frame in first]
        return [
            replace(frame, instances=self._distinct(frame.instances)) if own else frame
            for frame, own in zip(self._best(frames, again, uncertainty), is_open, strict=True)
        ]

    def keeping_headings(self, frames: Iterable[Frame], locates: bool, uncertainty: bool) -> Iterator[Frame]:
        """An animal does not turn round from one frame to the next, though in contact it may look so."""
        before, credits = None, dict[Instance, float]()
        for frame in frames:
            if self.body.turns and before and frame.follows(before):
                earlier = {one: credits.get(one, 1.0) for one in before.instances}
                credits = dict(self._as_before(frame, one, earlier, uncertainty) for one in frame.instances)
                if (subjects := list(credits)) != frame.instances:
                    # The backward pose may have been a second one of the same subject, unless each came with a box.
                    frame = replace(frame, instances=self._distinct(subjects) if locates else subjects)
            yield (before := frame)

    def _as_before(
        self, frame: Frame, subject: Instance, earlier: dict[Instance, float], uncertainty: bool
    ) -> tuple[Instance, float]:
        """With its credit, which an old heading uses up as far as it is less sure. Else a wrong one would last."""
        last = min(earlier, key=lambda one: self._shift(one, subject), default=subject)
        if _turn(last.angle, subject.angle) < _TURNED_ROUND or self._shift(last, subject) > _STAYED:
            return subject, 1.0
        (again,) = self._best([frame], [[[self._cut_for(last, subject)]]], uncertainty)[0].instances
        credit = min(1.0, earlier[last] * _FADING * again.score / max(subject.score, 1e-9))
        return (again, credit) if credit >= _CONTENDING else (subject, 1.0)

    def _cut_for(self, pose: Instance, subject: Instance, widening: float = 1) -> Instance:
        """The subject's box, moved and turned to where this pose lies."""
        return self.body.boxed(
            self.body.place_of(pose)._replace(size=widening * self.body.size_in(subject.bounds)), subject.box_score
        )

    def _shift(self, one: Instance, other: Instance) -> float:
        """Between their boxes, in sizes."""
        return math.dist(one.bounds.centre, other.bounds.centre) / self.body.size_in(other.bounds)

    def _best(self, frames: Sequence[Frame], tries: list[list[list[Instance]]], uncertainty: bool) -> list[Frame]:
        """For each frame's subjects, the surest of their crops. Those that have a pose already keep it."""
        asked = [
            replace(frame, instances=[one for crops in own for one in crops if one.scores is None])
            for frame, own in zip(frames, tries, strict=True)
        ]
        posed = (one for frame in self.estimate.of(asked, uncertainty) for one in frame.instances)

        def best(crops: list[Instance]) -> Instance:
            known = [one for one in crops if one.scores is not None]
            return max([*islice(posed, len(crops) - len(known)), *known], key=lambda one: one.score)

        return [replace(frame, instances=list(map(best, own))) for frame, own in zip(frames, tries, strict=True)]

    def _every_way(self, given: Instance) -> list[Instance]:
        size = self.body.size if self.body.has_one_size else max(given.bounds[2:]) / max(self.body.box[2:])
        angles = np.arange(_HEADINGS) * 360 / _HEADINGS if self.body.turns else [0]
        return [self.body.boxed(Place(*given.bounds.centre, float(angle), size), given.box_score) for angle in angles]

    def _second_looks(self, subject: Instance) -> Iterator[Instance]:
        fitted = self._cut_for(subject, subject)
        if self._shift(fitted, subject) > _OFF_CENTRE or _turn(fitted.angle, subject.angle) > _OFF_UPRIGHT:
            yield fitted
        if self.body.turns and subject.score < _MAY_BE_BACKWARDS * subject.box_score:
            yield replace(subject, angle=subject.angle + 180, scores=None)
        if not self.body.has_one_size and subject.scored_xy[:, 2].min() < _MAY_BE_CUT_OFF:
            yield self._cut_for(subject, subject, _WIDER)

    def _distinct(self, subjects: list[Instance]) -> list[Instance]:
        kept: list[Instance] = []
        for subject in sorted(subjects, key=lambda one: -one.score):
            reach = _SAME_SUBJECT * self.body.size_in(subject.bounds)
            gaps = (_gap(subject.xy - other.xy) for other in kept)
            if _is_subject(subject) and all(gap > reach for gap in gaps):
                kept.append(subject)
        return kept


def _is_subject(posed: Instance) -> bool:
    return posed.score >= (MIN_SCORE if posed.box_score >= SURE_FROM else _VOUCHING * posed.box_score)


def _gap(offsets: np.ndarray) -> float:
    return min(float(np.median(np.hypot(*offsets.T))), math.hypot(*offsets.mean(0)))


def _turn(one: float, other: float) -> float:
    return abs((one - other + 180) % 360 - 180)


def _contenders(marked: list[Instance], most: int | None) -> list[Instance]:
    """Beyond the ``most`` surest, only those are worth a pose that it might put among them."""
    floor = marked[most - 1].box_score / 2 if most and len(marked) > most else 0
    return [subject for subject in marked if subject.box_score >= floor]
