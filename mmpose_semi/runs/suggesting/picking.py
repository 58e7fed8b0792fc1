"""Which of the rated frames a label would help most."""

from collections.abc import Sequence

import numpy as np

from ...data import Frame, Instance

FAILURE_WEIGHT = 3
"""A frame in which tracking failed counts as this many times as doubtful as the most doubtful other."""


def pick_frames(rated: Sequence[Frame], failed: Sequence[bool], covered: Sequence[Frame], count: int) -> list[Frame]:
    """All have their uncertainty. ``covered`` are labelled, or were suggested before."""
    worst, known = ([max(frame.instances, key=_doubt) for frame in own] for own in (rated, covered))
    looks, known_looks = ([one.features for one in own] for own in (worst, known))
    return [
        rated[pick] for pick in pick_uncertain_and_unlike(looks, list(map(_doubt, worst)), known_looks, count, failed)
    ]


def _doubt(subject: Instance) -> float:
    """The mean uncertainty, in sizes of the box."""
    return subject.spread / max(subject.bounds.width, subject.bounds.height)


def pick_uncertain_and_unlike(
    looks: list, doubts: list[float], covered: list, count: int, failed: Sequence[bool] | bool = False
) -> list[int]:
    """Greedily, the greatest product of doubt and distance from everything labelled or picked.

    Doubt counts by its rank, so that a few frames with nothing in them do not take every place.
    """
    if not looks:
        return []
    points = np.array([*looks, *covered])
    points -= points.mean(0)
    points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-9
    own, others = points[: len(looks)], points[len(looks) :]
    rank = np.where(failed, FAILURE_WEIGHT, (np.argsort(np.argsort(doubts)) + 1) / len(doubts))
    distance, picks = 1 - (own @ others.T).max(1, initial=-1), []
    for _ in range(min(count, len(looks))):
        picks.append(int((rank * distance).argmax()))
        distance = np.minimum(distance, (1 - own @ own[picks[-1]]).clip(0))
        distance[picks] = -1
    return picks
