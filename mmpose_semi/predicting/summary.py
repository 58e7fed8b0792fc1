"""A recording's row on the page of a batch."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..data import Frame, Skeleton
from ..drawing import close_up_of_all
from ..evaluation.troubles import Trouble, troubles_in
from ..formats.pages import picture_url
from ..formats.sources import reread

SHOWN, STRETCH = 4, 50
"""So many frames are shown, each the worst of a stretch of this many."""


class Summary:
    def __init__(self, skeleton: Skeleton, bits: int) -> None:
        self.skeleton, self.bits = skeleton, bits
        self._counts, self._subjects = Counter[str](), 0
        self._worst: dict[int, Trouble] = {}

    def watch(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for place, trouble in enumerate(troubles_in(frames)):
            frame, stretch = trouble.frame, place // STRETCH if trouble.frame.video else place
            self._counts.update(frames=1, keypoints=trouble.keypoints, unsure=trouble.unsure, jumps=trouble.jumps)
            self._counts.update(lost=len(trouble.lost), absent=bool(trouble.absent), damaged=not frame.width)
            self._counts.update(empty=bool(frame.width) and not frame.instances)
            self._subjects = max(self._subjects, len(frame.instances) + trouble.absent)
            if frame.width and trouble.weight > getattr(self._worst.get(stretch), "weight", 0):
                self._worst[stretch] = replace(trouble, frame=frame.without_pixels())
                self._worst = dict(heapq.nlargest(SHOWN, self._worst.items(), key=lambda entry: entry[1].weight))
            yield frame

    def figures(self) -> dict[str, Any]:
        troubles = {trouble.frame.address: trouble for _, trouble in sorted(self._worst.items())}
        shown = [
            dict(
                name=f"Frame {frame.number}" if frame.video else frame.path.name,
                caption=str(trouble := troubles[frame.address]),
                picture=picture_url(
                    close_up_of_all(
                        frame, self.skeleton, np.vstack([one.xy for one in (*frame.instances, *trouble.lost)])
                    )
                ),
            )
            for frame in reread([trouble.frame for trouble in troubles.values()], self.bits)
        ]
        return dict(self._counts, subjects=self._subjects, shown=shown)
