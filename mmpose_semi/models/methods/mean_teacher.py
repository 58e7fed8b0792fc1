from typing import Any

import torch
from mmpose.registry import MODELS

from ...datasets.pipelines import Spec
from ...structures import Batch, Pose, Stream, View
from ..method import Method, Terms
from ..ramp import WeightConfig
from ..task import Task

PAPER_RAMP = dict(weight=20.0, length=0.1)
SHARP_RAMP = dict(weight=5.0, length=0.5)


@MODELS.register_module()
class MeanTeacher(Method):
    """The student learns on one view of an image what its EMA teacher says of another.

    Args:
        min_confidence: The teacher's peaks above it are drawn anew as targets, and the rest are left out. With
            ``None``, as in the MDSs paper, both networks see two views of both streams, and the student copies the
            maps as they are. That collapses on hard data: where views disagree, flat maps agree best, and the teacher
            inherits them.
    """

    teachers = {"teacher": "student"}
    headline = "teacher"
    replayable = True
    acceptance_setting = "model.min_confidence"

    def __init__(
        self,
        estimator: Spec,
        labeled_weight: float = 10.0,
        unlabeled_weight: WeightConfig = SHARP_RAMP,
        min_confidence: float | None = 0.5,
        **rest: Any,
    ) -> None:
        super().__init__(estimator, labeled_weight, unlabeled_weight, **rest)
        self.min_confidence = min_confidence

    def setup(self, task: Task) -> None:
        super().setup(task)
        self.students_view = task.augmenter(task.labeled_augment)

    def losses(self, batch: Batch) -> Terms:
        if self.min_confidence is None:
            yield from self._papers_losses(batch)
        elif _passes_apart(batch):
            yield from self.labeled_losses(batch.labeled)
            pseudo = self._sure_peaks(batch.unlabeled, self.min_confidence)
            with self.without_running_statistics("student"):
                belief = self.believe("student", self.students_view(batch.unlabeled.canvas, pseudo))
                yield {"unlabeled_student": self.unlabeled_weight * belief.pose_loss(pseudo)}
        else:
            yield from self._losses_of_one_pass(batch, self._sure_peaks(batch.unlabeled, self.min_confidence))

    def _sure_peaks(self, unlabeled: Stream, min_confidence: float) -> Pose:
        guess = self.believe("teacher", self.task.easy_view(unlabeled.canvas)).pose()
        pseudo = Pose(guess.xy, (guess.weight > min_confidence).float())
        self.report_pseudo_labels(unlabeled, guess, pseudo.weight)
        return pseudo

    def _losses_of_one_pass(self, batch: Batch, pseudo: Pose) -> Terms:
        labeled, count = batch.labeled, len(batch.labeled.ids)
        views = self.task.labeled_view(labeled.canvas, labeled.pose), self.students_view(batch.unlabeled.canvas, pseudo)
        belief = self.believe("student", View.cat(views))
        yield {
            "labeled_student": self.labeled_weight * belief[:count].pose_loss(labeled.pose),
            "unlabeled_student": self.unlabeled_weight * belief[count:].pose_loss(pseudo),
        }

    def _papers_losses(self, batch: Batch) -> Terms:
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


def _passes_apart(batch: Batch) -> bool:
    """In a small batch the pool can spoil BatchNorm's statistics, but one image alone is too little to normalise by."""
    return 1 < len(batch.labeled.ids) < 4 and len(batch.unlabeled.ids) > 1
