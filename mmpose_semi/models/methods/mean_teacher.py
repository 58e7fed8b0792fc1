from typing import Any

import torch
from mmpose.registry import MODELS

from ...datasets.pipelines import Spec
from ...structures import Batch
from ..method import Method, Terms
from ..ramp import WeightConfig

PAPER_RAMP = dict(weight=20.0, length=0.1)


@MODELS.register_module()
class MeanTeacher(Method):
    """Mean Teacher as in the MDSs paper: student and teacher both see two views of every image."""

    teachers = {"teacher": "student"}
    headline = "teacher"
    replayable = True

    def __init__(
        self, estimator: Spec, labeled_weight: float = 10.0, unlabeled_weight: WeightConfig = PAPER_RAMP, **rest: Any
    ) -> None:
        super().__init__(estimator, labeled_weight, unlabeled_weight, **rest)

    def losses(self, batch: Batch) -> Terms:
        count, views = len(batch.labeled.ids), [self.mixed_view(batch) for _ in range(2)]
        targets = [self.target("teacher", view) for view in views]
        self.report_pseudo_labels(batch.unlabeled, targets[0][count:].pose())
        beliefs = [self.believe("student", view) for view in views]
        labeled = [belief[:count].pose_loss(batch.labeled.pose, per_target=True) for belief in beliefs]
        external = [belief.loss(target, seen_only=True) for belief in beliefs for target in targets]
        internal = beliefs[0].loss(beliefs[1], seen_only=True) / 2
        yield {
            "labeled_student": self.labeled_weight * torch.stack(labeled).mean(),
            "unlabeled_student": self.unlabeled_weight * (internal + torch.stack(external).mean()),
        }
