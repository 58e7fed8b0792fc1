"""What looks wrong in a video's predictions, with no labels to go by."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..data import Frame, Instance
from ..data.body import length_of

CUT = 0.6
"""The likelihood under which a keypoint is unsure, as in DeepLabCut."""
JUMP = 0.5
"""In lengths of the subject: a keypoint that is sure in two frames running, and moves further, has jumped."""


@dataclass(frozen=True)
class Trouble:
    """Of one frame.

    Attributes:
        unsure: How many of its keypoints are.
        jumps: How many subjects have a keypoint that jumped.
        lost: The subjects that were in the frame before, as they were there.
        absent: How many that were seen earlier are not in it.
    """

    frame: Frame
    unsure: int
    jumps: int
    lost: list[Instance]
    absent: int

    @property
    def keypoints(self) -> int:
        return sum(len(subject.xy) for subject in self.frame.instances)

    @property
    def failed(self) -> bool:
        return bool(self.jumps or self.lost)

    @property
    def weight(self) -> float:
        return self.failed + self.unsure / max(1, self.keypoints)

    def __str__(self) -> str:
        findings = {"lost": len(self.lost), "jumped": self.jumps, "unsure keypoints": self.unsure}
        return ", ".join(f"{count} {what}" for what, count in findings.items() if count)


def troubles_in(frames: Iterable[Frame]) -> Iterator[Trouble]:
    before, known, last = dict[str, Instance](), set[str](), None
    for frame in frames:
        if not (last and frame.follows(last)):
            before, known = {}, set()
        now = frame.named
        known |= now.keys()
        unsure = sum(int((subject.scored_xy[:, 2] < CUT).sum()) for subject in frame.instances)
        jumps = sum(_jumped(before[name], subject) for name, subject in now.items() if name in before)
        lost = [subject for name, subject in before.items() if name not in now]
        yield Trouble(frame, unsure, jumps, lost, len(known) - len(now))
        before, last = now, replace(frame, pixels=None)


def _jumped(before: Instance, now: Instance) -> bool:
    sure = np.minimum(before.scored_xy[:, 2], now.scored_xy[:, 2]) >= CUT
    moves = np.linalg.norm(now.xy - before.xy, axis=1)[sure]
    return bool(moves.max(initial=0) > JUMP * (length_of(now.xy) or max(now.bounds[2:])))
