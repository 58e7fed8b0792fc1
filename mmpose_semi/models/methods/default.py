from collections.abc import Sequence
from typing import Any

import torch
from mmpose.registry import MODELS

from ...datasets.pipelines import Spec
from ...structures import Batch, Pose, Stream, View
from ...transforms import RandomWarp
from ..method import Method, ReadUnlabeled, Terms
from ..task import Task

HARDER = (dict(type="RandomWarp", rotate=35, scale=0.25), dict(type="JointCutout", count=3))
START = 0.2
LONGEST_START, LONGEST_FINISH = 600, 300
"""In steps. A teacher is useful by then, and a longer finish would unlearn what the unlabelled images taught."""


@MODELS.register_module()
class Default(Method):
    """An EMA teacher labels the keypoints on which two of its views agree; the student finds them in a harder view.

    The run starts and finishes on the labels alone: first no teacher is worth following, and last the precision
    that occlusion costs comes back.

    Args:
        min_confidence: Of the two views' peaks, on average.
        max_disagreement: The distance between the two views' keypoints.
        harder: What the student's view adds to the labelled augmentation.
        start: The share of the run before the unlabelled images join.
        finish: The share after they have left.
        full_weight_steps: A shorter run's teacher stays imprecise, so its unlabelled weight is lowered in proportion.
    """

    teachers = {"teacher": "student"}
    headline = "teacher"
    replayable = True
    acceptance_setting = "model.min_confidence or model.max_disagreement"

    def __init__(
        self,
        estimator: Spec,
        min_confidence: float = 0.35,
        max_disagreement: float = 8.0,
        harder: Sequence[Spec] = HARDER,
        start: float = START,
        finish: float = 0.2,
        unlabeled_weight: float = 1.2,
        full_weight_steps: int = 1600,
        **rest: Any,
    ) -> None:
        super().__init__(estimator, unlabeled_weight=unlabeled_weight, **rest)
        self.min_confidence, self.max_disagreement = min_confidence, max_disagreement
        self._harder, self._start, self._finish = harder, start, finish
        self._full_weight_steps = max(1, full_weight_steps)

    def setup(self, task: Task) -> None:
        super().setup(task)
        self.hard_view = task.augmenter([*task.labeled_augment, *self._harder])
        self.second_look = RandomWarp(rotate=10, scale=0.1, mirror=self.hard_view.mirrors)

    def refresh(self, step: int, read: ReadUnlabeled) -> None:
        steps = self.task.max_iters
        joined = min(self._start * steps, LONGEST_START) <= step < steps - min(self._finish * steps, LONGEST_FINISH)
        self.phase = "both streams" if joined else None

    def losses(self, batch: Batch) -> Terms:
        if self.phase is None:
            yield from self.labeled_losses(batch.labeled)
            return
        labeled, pseudo = batch.labeled, self._pseudo_labels(batch.unlabeled)
        views = self.task.labeled_view(labeled.canvas, labeled.pose), self.hard_view(batch.unlabeled.canvas, pseudo)
        belief, count = self.believe("student", View.cat(views)), len(labeled.ids)
        weight = self.unlabeled_weight * min(1, self.task.max_iters / self._full_weight_steps)
        yield {
            "labeled_student": self.labeled_weight * belief[:count].pose_loss(labeled.pose),
            "unlabeled_student": weight * belief[count:].pose_loss(pseudo),
        }

    def _pseudo_labels(self, stream: Stream) -> Pose:
        easy, count = self.task.easy_view(stream.canvas), len(stream.ids)
        turned = easy.warp.then(self.second_look(count, easy.size, easy.images.device))
        both = self.believe("teacher", View.cat([easy, stream.canvas.cropped(turned, easy.size)])).pose()
        first, second = both[:count], both[count:]
        # The mean where they agree; elsewhere the surer one, which only steers the occlusion.
        agreed = first.distance(second) <= self.max_disagreement * self.task.framing.unit
        surer = torch.where((first.weight >= second.weight)[..., None], first.xy, second.xy)
        mean = Pose(
            torch.where(agreed[..., None], (first.xy + second.xy) / 2, surer), (first.weight + second.weight) / 2
        )
        accepted = (agreed & (mean.weight > self.min_confidence)).float()
        self.report_pseudo_labels(stream, mean, accepted)
        return Pose(mean.xy, accepted)
