"""The locator that ``train`` learns from the keypoint labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import cv2
import numpy as np
import torch
from mmcv.cnn import fuse_conv_bn
from torch import Tensor

from ..data import Frame, Instance
from ..data.body import Body, Place
from ..models.estimator import resolve_precision
from ..models.locator_network import COARSEST_STRIDE, GREY, SUBJECT_PIXELS, LocatorNetwork, marked_places

SURE_FROM, FAINTEST = 0.25, 0.06
"""A mark between the two may be a subject whose middle is hard to tell. Only its pose can show that."""
MOST_SUBJECTS = 200
_SPARE = 2
_SAME_ZOOM = 1.2
_PIXELS_A_PASS = 2**19


@dataclass(frozen=True, eq=False)
class LearntLocator:
    """What is stored of it.

    Attributes:
        subjects: How many a labelled frame usually shows, and ``most`` the most.
        frame_sides: The longer sides of the labelled frames.
        knows_pool: Whether it has learnt from the unlabelled frames too.
    """

    body: Body
    weights: dict[str, Tensor]
    subjects: int
    most: int
    frame_sides: list[int]
    knows_pool: bool = False

    @property
    def zoom(self) -> float:
        return SUBJECT_PIXELS / self.body.size

    def stored(self) -> dict[str, Any]:
        return dict(vars(self), body=self.body.stored())

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "LearntLocator":
        return replace(cls(**stored), body=Body.restored(stored["body"]))


class OwnLocator:
    def __init__(self, learnt: LearntLocator, device: torch.device, precision: str = "auto") -> None:
        self.learnt, self.device, self.dtype = learnt, device, resolve_precision(precision, device)
        network = LocatorNetwork()
        network.load_state_dict(learnt.weights)
        self.network = fuse_conv_bn(network.eval()).to(device, self.dtype, memory_format=torch.channels_last)

    def __call__(self, frame: Frame) -> list[Instance]:
        """Without poses to check them by, no more subjects than a labelled frame has shown."""
        return [one for one in self.in_each([frame])[0][: self.learnt.most] if one.box_score >= SURE_FROM]

    def in_each(self, frames: Sequence[Frame]) -> list[list[Instance]]:
        """The surest mark comes first."""
        found: list[list[Instance]] = []
        for size, alike in groupby(frames, lambda frame: frame.size):
            pictures = [frame.picture for frame in alike]
            tries = zip(*(self._at(scale, pictures) for scale in self._scales(size)), strict=True)
            found += [max(own, key=lambda subjects: sum(one.box_score**4 for one in subjects)) for own in tries]
        return found

    def _scales(self, size: tuple[int, int]) -> list[float]:
        """A frame of a new size may show more or less of the floor, or the same view in other pixels."""
        ratio = min((max(size) / side for side in self.learnt.frame_sides), key=lambda one: abs(math.log(one)))
        return [1.0] if 1 / _SAME_ZOOM < ratio < _SAME_ZOOM else [1.0, ratio]

    def _worth_a_pose(self, scores: np.ndarray) -> int:
        """Of falling scores: the sure ones, and faint ones that may be one of the usual number of subjects."""
        usual = self.learnt.subjects
        rivals = scores[: usual + _SPARE] >= scores[:usual].min(initial=1) / 2
        return int(max(rivals.sum(), (scores >= SURE_FROM).sum()))

    @torch.no_grad()
    def _at(self, scale: float, pictures: list[np.ndarray]) -> list[list[Instance]]:
        body, found = self.learnt.body, list[list[Instance]]()
        zoom = self.learnt.zoom / scale
        small = np.stack([_padded(shrunk(picture, zoom)) for picture in pictures])
        for batch in torch.from_numpy(small).split(max(1, _PIXELS_A_PASS // small[0, ..., 0].size)):
            maps = self.network(batch.to(self.device).permute(0, 3, 1, 2).to(self.dtype))
            for rows in marked_places(maps, FAINTEST, MOST_SUBJECTS):
                rows = rows[: self._worth_a_pose(rows[:, 4])]
                rows[:, :2] = (rows[:, :2] + 0.5) / zoom - 0.5
                rows[:, 2] *= body.turns
                rows[:, 3] = scale * body.size if body.has_one_size else rows[:, 3] / zoom
                found.append([body.boxed(Place(*place), score) for *place, score in rows.tolist()])
        return found


def shrunk(picture: np.ndarray, zoom: float) -> np.ndarray:
    """Halving averages as ``INTER_AREA`` does, in a fraction of its time."""
    while zoom < 0.5 and min(picture.shape[:2]) > 3:
        picture, zoom = (
            cv2.resize(picture[: picture.shape[0] & ~1, : picture.shape[1] & ~1], None, fx=0.5, fy=0.5),
            2 * zoom,
        )
    return cv2.resize(picture, None, fx=zoom, fy=zoom) if zoom * min(picture.shape[:2]) >= 1 else picture[:1, :1]


def _padded(picture: np.ndarray) -> np.ndarray:
    below, beside = (-side % COARSEST_STRIDE for side in picture.shape[:2])
    return cv2.copyMakeBorder(picture, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=(GREY,) * 3)
