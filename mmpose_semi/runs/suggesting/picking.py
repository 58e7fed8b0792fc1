"""Which of the rated frames a label would help most."""

import math
from collections.abc import Sequence

import numpy as np

from ...data import Frame, Instance

FAILURE_WEIGHT = 5
"""A label of a frame in which tracking failed is worth so many of the best other one."""
_AT_ONCE = 1000
"""More frames are picked from in groups, as each is compared with every other."""
_MOST_DOUBT = 90
"""A percentile. The most doubtful frames often show nothing to label."""


def pick_frames(rated: Sequence[Frame], failed: Sequence[bool], covered: Sequence[Frame], count: int) -> list[Frame]:
    """All have their uncertainty. ``covered`` are labelled, or were suggested before."""
    if not rated:
        return []
    subjects = [max(frame.instances, key=_doubt) for frame in (*rated, *covered)]
    views = [one.features for one in subjects], list(map(_posture, subjects))
    looks = np.hstack([_standardised(np.array(view)) for view in views])
    doubts, groups = np.array(list(map(_doubt, subjects))), math.ceil(len(rated) / _AT_ONCE)
    known, picks = list(range(len(rated), len(subjects))), list[int]()
    for group in range(groups):
        rows, wanted = np.arange(group, len(rated), groups), (count - len(picks)) // (groups - group)
        own = pick_covering(looks[[*rows, *known, *picks]], doubts[rows], wanted, np.array(failed)[rows])
        picks += rows[own].tolist()
    return [rated[pick] for pick in picks]


def _doubt(subject: Instance) -> float:
    """The mean uncertainty, in sizes of the box."""
    return subject.spread / max(subject.bounds.width, subject.bounds.height)


def _posture(subject: Instance) -> np.ndarray:
    """Each keypoint's distance from a few others, which neither moving nor turning changes."""
    anchors = subject.xy[:: math.ceil(len(subject.xy) / 12)]
    return np.linalg.norm(subject.xy[:, None] - anchors, axis=-1).ravel() / max(subject.bounds[2:])


def _standardised(points: np.ndarray) -> np.ndarray:
    points = points - points.mean(0)
    return points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-9)


def pick_covering(looks: np.ndarray, doubts: np.ndarray, count: int, failed: np.ndarray | bool = False) -> list[int]:
    """Greedily, the frame that is most like the doubtful ones that nothing labelled or picked is like.

    So a label serves many frames, where the oddest frame's would serve only itself.

    Args:
        looks: Of the frames that have ``doubts``, and then of the labelled ones.
    """
    own = looks[: len(doubts)].astype(np.float32)
    gaps = ((own**2).sum(1)[:, None] + (looks**2).sum(1) - 2 * own @ looks.T).clip(0).astype(np.float32)
    # A frame stands for about as many others as each labelled one will have to.
    share = min(0.5, max(1 / max(1, len(looks) - len(own) + count), 2 / len(own)))
    likeness = np.exp(-gaps / (np.median(np.quantile(gaps[:, : len(own)], share, axis=1)) + 1e-9))
    weights = np.minimum(doubts, np.percentile(doubts, _MOST_DOUBT)) + 1e-9
    served, likeness = likeness[:, len(own) :].max(1, initial=0), likeness[:, : len(own)]
    picks: list[int] = []
    for _ in range(min(count, len(own))):
        gains = weights * (weights @ (likeness - served[:, None]).clip(0))
        gains += np.multiply(failed, FAILURE_WEIGHT * gains.max() * (1 - served))
        gains[picks] = -1
        picks.append(int(gains.argmax()))
        served = np.maximum(served, likeness[:, picks[-1]])
    return picks
