from typing import Any

from mmpose.registry import MODELS

from ...datasets.pipelines import Spec
from ...structures import Batch, Pose, View
from ..hard_view import HardViews, Occlusion
from ..method import Method, Terms
from ..task import Task

JOINT_CUTOUT = dict(type="JointCutout")


@MODELS.register_module()
class Cons(Method):
    """Easy-hard consistency (Xie et al.): what the network says of an easy view is the target for a hard one.

    Args:
        hard_warp: Overrides of the hard view's ``RandomWarp``.
        ema_teacher: An EMA copy gives the targets, and is the headline.
        student_view: Transforms, for the MDSs paper's EHA: the hard view is then drawn with them from the canvas,
            for both streams in one pass, in place of ``occlusion`` and ``hard_warp``.
    """

    replayable = True

    def __init__(
        self,
        estimator: Spec,
        occlusion: Occlusion = JOINT_CUTOUT,
        hard_warp: Spec | None = None,
        ema_teacher: bool = False,
        student_view: list[Spec] | None = None,
        **rest: Any,
    ) -> None:
        if ema_teacher:
            self.teachers, self.headline = {"teacher": "student"}, "teacher"
        super().__init__(estimator, **rest)
        self.hard_views, self._student_view = HardViews([occlusion], hard_warp), student_view

    def setup(self, task: Task) -> None:
        super().setup(task)
        self.student_view = task.augmenter(self._student_view) if self._student_view else None

    def losses(self, batch: Batch) -> Terms:
        if self.student_view:
            yield from self._mixed_losses(batch)
            return
        yield from self.labeled_losses(batch.labeled)
        easy = self.task.easy_view(batch.unlabeled.canvas)
        target = self.target(self.headline, easy)
        self.report_pseudo_labels(batch.unlabeled, pose := target.pose())
        for hard in self.hard_views(easy, pose, self.hard_views.draw_warp(easy)):
            yield {"unlabeled_student": self.unlabeled_weight * self.believe("student", hard).loss(target)}

    def _mixed_losses(self, batch: Batch) -> Terms:
        assert self.student_view
        count, labels = len(batch.labeled.ids), batch.labeled.pose
        target = self.target(self.headline, self.mixed_view(batch))
        self.report_pseudo_labels(batch.unlabeled, pose := target[count:].pose())
        canvas = View.cat([batch.labeled.canvas, batch.unlabeled.canvas])
        belief = self.believe("student", self.student_view(canvas, Pose.cat([labels, pose])))
        yield {
            "labeled_student": self.labeled_weight * belief[:count].pose_loss(labels, per_target=True),
            "unlabeled_student": self.unlabeled_weight * belief.loss(target, seen_only=True),
        }
