from collections.abc import Iterator
from typing import Any

import torch
from mmpose.registry import MODELS
from torch import Tensor

from ...codecs import Belief
from ...datasets.pipelines import Spec
from ...structures import Batch, View
from ..hard_view import HardViews, Occlusion
from ..method import Method, Terms
from .cons import JOINT_CUTOUT

Lesson = tuple[str, Belief, Tensor | None]
"""A student, its target, and which keypoints count."""


@MODELS.register_module()
class Dual(Method):
    """Two networks, each the other's easy-hard teacher (Xie et al.).

    Args:
        hard_warp: Overrides of the hard view's ``RandomWarp``.
        min_confidence: Learn only from keypoints whose two peaks average more than this.
    """

    students: tuple[str, ...] = ("a", "b")
    headline = "a"
    replayable = True
    acceptance_setting = "model.min_confidence"

    def __init__(
        self,
        estimator: Spec,
        occlusion: Occlusion = JOINT_CUTOUT,
        hard_warp: Spec | None = None,
        min_confidence: float | None = None,
        labeled_weight: float = 0.5,
        **rest: Any,
    ) -> None:
        super().__init__(estimator, labeled_weight, **rest)
        self.hard_views, self.min_confidence = HardViews([occlusion], hard_warp), min_confidence

    def losses(self, batch: Batch) -> Terms:
        yield from self.labeled_losses(batch.labeled)
        easy = self.task.easy_view(batch.unlabeled.canvas)
        with torch.no_grad():
            lessons = list(self.lessons(easy))
        warp = self.hard_views.draw_warp(easy)
        for student, target, accepted in lessons:
            pose = target.pose()
            if student == self.headline:
                self.report_pseudo_labels(batch.unlabeled, pose, accepted)
            for hard in self.hard_views(easy, pose, warp):
                loss = self.believe(student, hard).loss(target, accepted)
                yield {f"unlabeled_{student}": self.unlabeled_weight * loss}

    def lessons(self, easy: View) -> Iterator[Lesson]:
        a, b = self.believe("a", easy), self.believe("b", easy)
        accepted = None
        if self.min_confidence is not None:
            accepted = (a.pose(refine=False).weight + b.pose(refine=False).weight) / 2 > self.min_confidence
        yield "a", b, accepted
        yield "b", a, accepted
