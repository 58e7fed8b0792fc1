from dataclasses import replace
from typing import Any

from mmpose.registry import MODELS

from ...structures import Batch, View
from ..method import Method, Terms
from ..networks import Config


@MODELS.register_module()
class Default(Method):
    teachers = {"teacher": "student"}
    headline = "teacher"
    acceptance_setting = "model.min_confidence"

    def __init__(
        self,
        estimator: Config,
        min_confidence: float = 0.3,
        max_disagreement: float = 8,
        start: float = 0.1,
        **rest: Any,
    ) -> None:
        super().__init__(estimator, **rest)
        self.min_confidence = min_confidence

    def losses(self, batch: Batch) -> Terms:
        labeled, unlabeled = batch.labeled, batch.unlabeled
        pose = self.believe("teacher", self.task.easy_view(unlabeled.canvas)).pose()
        accepted = (pose.weight > self.min_confidence).float()
        self.report_pseudo_labels(unlabeled, pose, accepted)
        views = [self.task.labeled_view(labeled.canvas, labeled.pose), self.task.labeled_view(unlabeled.canvas, pose)]
        belief, count = self.believe("student", View.cat(views)), len(labeled.ids)
        yield {
            "labeled_student": self.labeled_weight * belief[:count].pose_loss(labeled.pose),
            "unlabeled_student": self.unlabeled_weight * belief[count:].pose_loss(replace(pose, weight=accepted)),
        }
