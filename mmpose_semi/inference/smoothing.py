"""Steadies a video's keypoints by the frames before and after, without blunting a move."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..data import Frame, Instance

_NEIGHBOUR_WEIGHT = 0.45
_JITTER = 0.01
"""In sizes of the box. A sure keypoint is averaged only with neighbours that lie about this near."""


def smoothed(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Of one video, with likelihoods."""
    before = now = None
    for after in frames:
        if now:
            yield _steadied(now, before, after)
        before, now = now, after
    if now:
        yield now


def _steadied(frame: Frame, before: Frame | None, after: Frame) -> Frame:
    if not (before and frame.follows(before) and after.follows(frame)):
        return frame
    earlier, later = before.named, after.named
    subjects = [
        _blended(subject, (earlier[name], later[name])) if name in earlier and name in later else subject
        for name, subject in frame.named.items()
    ]
    return replace(frame, instances=subjects)


def _blended(subject: Instance, neighbours: Sequence[Instance]) -> Instance:
    """The body's own move is taken out first. An unsure keypoint then goes to where sure neighbours have it."""
    others, sure = np.array([one.scored_xy for one in neighbours]), subject.scored_xy[:, 2]
    gaps = others[..., :2] - subject.xy
    gaps -= np.median(gaps, 1, keepdims=True)
    is_jitter = np.exp(-(gaps**2).sum(-1) / (2 * (_JITTER * max(subject.bounds[2:])) ** 2))
    weights = _NEIGHBOUR_WEIGHT * others[..., 2] ** 2 * (sure * is_jitter + (1 - sure) ** 2)
    shift = (weights[..., None] * gaps).sum(0) / (weights.sum(0) + sure**2 + 1e-9)[:, None]
    return replace(subject, keypoints=np.column_stack([subject.xy + shift, subject.keypoints[:, 2]]))
