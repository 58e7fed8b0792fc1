from collections.abc import Iterator
from typing import Any

from mmpose.registry import MODELS, TRANSFORMS

from ...datasets.pipelines import Spec
from ...structures import View
from ..estimator import blend_into
from ..hard_view import Occlusion
from ..method import ReadUnlabeled
from ..task import Period
from .dual import Dual, Lesson

CUT_OCCLUDE, CORRECTION = dict(type="SSCO"), dict(type="PCM")


@MODELS.register_module()
class SSPCM(Dual):
    """Dual with SSCO and a confidence mask, and a network C that learns from A and B's corrected labels.

    Args:
        correction: ``None`` gives C the plain mean of A and B, as it has until the first snapshot.
        snapshot_interval: How often the frozen copies of A and B are renewed.
    """

    students = ("a", "b", "c")
    snapshots = {"earlier_a": "a", "earlier_b": "b"}
    headline = "c"
    replayable = True

    def __init__(
        self,
        estimator: Spec,
        occlusion: Occlusion = CUT_OCCLUDE,
        correction: Spec | None = CORRECTION,
        min_confidence: float | None = 0.1,
        snapshot_interval: Period = 0.05,
        **rest: Any,
    ) -> None:
        super().__init__(estimator, occlusion, min_confidence=min_confidence, **rest)
        self.correct = TRANSFORMS.build(correction) if correction else None
        self.snapshot_interval = snapshot_interval

    def refresh(self, step: int, read: ReadUnlabeled) -> None:
        interval = self.task.steps(self.snapshot_interval)
        self.phase = "corrected" if step >= interval else None
        if step % interval == 0:
            for name, student in self.snapshots.items():
                blend_into(self.nets[name], self.nets[student], 1)

    def lessons(self, easy: View) -> Iterator[Lesson]:
        yield from (pair := list(super().lessons(easy)))
        (_, b, accepted), (_, a, _) = pair
        if self.correct and self.phase == "corrected":
            yield "c", self.correct(a, b, self.believe("earlier_a", easy), self.believe("earlier_b", easy)), accepted
        else:
            yield "c", a.blend(b), accepted
