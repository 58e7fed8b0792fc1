from collections.abc import Sequence
from typing import Any

from mmpose.registry import MODELS

from ...datasets.pipelines import Spec
from ...errors import UserError
from ...structures import Batch, View
from ..method import Method, Terms
from ..task import Task


@MODELS.register_module()
class Taught(Method):
    """Learns the pseudo-labels that came with the data. No step waits for a teacher, which may be any model.

    Args:
        harder: What the view of an unlabelled image adds to the labelled augmentation.
    """

    teachers = {"teacher": "student"}
    headline = "teacher"
    replayable = True

    def __init__(self, estimator: Spec, harder: Sequence[Spec] = (), **rest: Any) -> None:
        super().__init__(estimator, **rest)
        self._harder = harder

    def setup(self, task: Task) -> None:
        super().setup(task)
        if not task.has_pseudo_labels:
            raise UserError("Taught needs train_dataloader.dataset.pseudo_labels")
        self.hard_view = task.augmenter([*task.labeled_augment, *self._harder])

    def losses(self, batch: Batch) -> Terms:
        labeled, unlabeled = batch.labeled, batch.unlabeled
        views = self.task.labeled_view(labeled.canvas, labeled.pose), self.hard_view(unlabeled.canvas, unlabeled.pose)
        belief, count = self.believe("student", View.cat(views)), len(labeled.ids)
        self.report_pseudo_labels(unlabeled, unlabeled.pose, unlabeled.pose.weight)
        yield {
            "labeled_student": self.labeled_weight * belief[:count].pose_loss(labeled.pose),
            "unlabeled_student": self.unlabeled_weight * belief[count:].pose_loss(unlabeled.pose),
        }
