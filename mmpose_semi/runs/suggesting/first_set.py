"""A varied first set of frames, for which there is no model yet."""

from itertools import chain

import cv2
import numpy as np
from scipy.cluster.vq import kmeans2

from ...data import Frame
from ...formats.sources import Sources, decoded
from ...inference.own_locator import shrunk

CANDIDATES, _SIDE, _PLACE_SHARE = 300, 48, 0.3
_DETAIL = 384
"""The longer side at which a frame is searched for what differs from its recording's background."""


def varied_frames(sources: Sources, count: int) -> list[Frame]:
    """One of each cluster of looks, without their pixels."""
    most, frames, greys = max(CANDIDATES, 3 * count), [], []
    for frame in chain(decoded(sources.stills, "Reading", most), sources.sampled_frames(most, lambda _: True)):
        frames.append(frame.without_pixels())
        greys.append(cv2.cvtColor(shrunk(frame.picture, min(1, _DETAIL / max(frame.size))), cv2.COLOR_BGR2GRAY))
    if len(frames) <= count:
        return frames
    settings = [(frame.recording, frame.size) for frame in frames]
    backgrounds = {
        own: np.median([grey for grey, other in zip(greys, settings, strict=True) if other == own][::3], 0).astype(
            np.uint8
        )
        for own in set(settings)
    }
    looks = np.array([_look(grey, backgrounds[own]) for grey, own in zip(greys, settings, strict=True)])
    points, places = np.unique(looks, axis=0, return_index=True)
    if len(points) > count:
        centres, clusters = kmeans2(points, count, minit="++", seed=0)
        distances = np.linalg.norm(points - centres[clusters], axis=1)
        by_cluster = np.lexsort((distances, clusters))
        nearest = by_cluster[np.unique(clusters[by_cluster], return_index=True)[1]]
        places = places[list(dict.fromkeys([*nearest, *np.argsort(-distances)]))[:count]]
    return [frames[place] for place in sorted(places)]


def _look(grey: np.ndarray, background: np.ndarray) -> np.ndarray:
    """A close-up of what has moved, so that poses count and not only places, and a little of the whole frame."""
    change = cv2.absdiff(grey, background)
    middle = cv2.minMaxLoc(cv2.blur(change.astype(np.float32), (_SIDE // 3,) * 2))[3]
    close = cv2.resize(cv2.getRectSubPix(change, (2 * _SIDE,) * 2, middle), (16, 16), interpolation=cv2.INTER_AREA)
    whole = cv2.resize(grey, (16, 16), interpolation=cv2.INTER_AREA)
    return np.concatenate([close.ravel(), _PLACE_SHARE * whole.ravel()])
