from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from mmengine.dist import all_reduce
from mmpose.registry import MODELS
from torch import Tensor

from ...datasets.pipelines import Spec
from ...structures import Batch, Pose, Stream, View
from ..method import Method, ReadUnlabeled, Terms
from ..ramp import WeightConfig, build_weight
from ..task import Period, Task
from .mean_teacher import PAPER_RAMP

ADVERSARIAL_RAMP = dict(weight=0.005, length=1.0, falling=True)


class Measurement(NamedTuple):
    """What relabelling finds for each of N instances."""

    xy: Tensor  # (N, K, teacher, 2)
    confidence: Tensor  # (N, K, teacher)
    uncertainty: Tensor  # (N, K, 4)


@MODELS.register_module()
class MDSs(Method):
    """Maximum discrepant students: two mean teachers, each labelling for the other's student where both are sure.

    Args:
        pseudo_labels: Overrides for the ``UncertaintyPseudoLabelHead``.
        adversarial: Overrides for the ``ParameterAdversarialLoss``.
        pseudo_label_weight: Of an accepted pseudo-label, against a true label's 1. It can be a ramp.
        views: Of each image in a step.
        cross_view: Also compare the student on each view with the teacher on the other views.
        relabel_views: The augmented views that both teachers see when they relabel.
        harder: With these, a student sees the pool with the labelled augmentation and them, while its teacher sees an
            easy view. Without, both see the same views of both streams, as in the paper.
    """

    students = ("student1", "student2")
    teachers = {"teacher1": "student1", "teacher2": "student2"}
    headline = "teacher1"
    replayable = True
    acceptance_setting = "model.pseudo_labels.threshold"

    def __init__(
        self,
        estimator: Spec,
        pseudo_labels: Spec | None = None,
        adversarial: Spec | None = None,
        labeled_weight: float = 10.0,
        unlabeled_weight: WeightConfig = PAPER_RAMP,
        adversarial_weight: WeightConfig = ADVERSARIAL_RAMP,
        pseudo_label_weight: WeightConfig = 1.0,
        views: int = 2,
        cross_view: bool = False,
        relabel_interval: Period = 0.05,
        relabel_views: int = 5,
        harder: Sequence[Spec] | None = None,
        **rest: Any,
    ) -> None:
        super().__init__(estimator, labeled_weight, unlabeled_weight, **rest)
        self.bank = MODELS.build({"type": "UncertaintyPseudoLabelHead", **(pseudo_labels or {})})
        self.cosine = MODELS.build({"type": "ParameterAdversarialLoss", **(adversarial or {})})
        self.adversarial_weight, self.pseudo_label_weight = map(build_weight, (adversarial_weight, pseudo_label_weight))
        self.views, self.cross_view = views, cross_view
        self.relabel_interval, self.relabel_views = relabel_interval, relabel_views
        self._harder = harder

    def setup(self, task: Task) -> None:
        super().setup(task)
        self.hard_view = None if self._harder is None else task.augmenter([*task.labeled_augment, *self._harder])

    def start(self) -> None:
        super().start()
        self.bank.allocate(self.task.sampler.sizes[1], len(self.task.flip_indices), self.progress.device)

    def losses(self, batch: Batch) -> Terms:
        self.report("cosine", cosine := self.cosine(self.nets["student1"], self.nets["student2"]))
        yield {"adversarial": self.adversarial_weight(self.progress) * (1 + cosine)}
        count, weight = len(batch.labeled.ids), self.unlabeled_weight / self.views
        taught = slice(count if self.hard_view else 0, None)
        easy = [
            self.task.easy_view(batch.unlabeled.canvas) if self.hard_view else self.mixed_view(batch)
            for _ in range(self.views)
        ]
        for index, (teacher, student) in enumerate(self.teachers.items()):
            pseudo = self.bank(batch.unlabeled.ids, teacher=1 - index)
            labels = Pose.cat(
                [batch.labeled.pose, Pose(pseudo.xy, pseudo.weight * self.pseudo_label_weight(self.progress))]
            )
            targets = [self.target(teacher, view) for view in easy]
            guess = targets[0][count - taught.start :].pose(refine=False)
            self.report_pseudo_labels(batch.unlabeled, Pose(pseudo.xy, guess.weight), pseudo.weight)
            for target in targets:
                belief = self.believe(student, self._students_view(batch, target.view, guess))
                others = targets if self.cross_view else [target]
                gaps = [belief[taught].loss(other, seen_only=True) for other in others]
                pose_loss = belief.pose_loss(labels, per_target=True)
                yield {
                    f"labeled_{student}": self.labeled_weight * pose_loss / self.views,
                    f"unlabeled_{student}": weight * torch.stack(gaps).mean(),
                }

    def _students_view(self, batch: Batch, teachers_view: View, guess: Pose) -> View:
        if not self.hard_view:
            return teachers_view
        labeled = self.task.labeled_view(batch.labeled.canvas, batch.labeled.pose)
        return View.cat([labeled, self.hard_view(batch.unlabeled.canvas, guess)])

    @torch.no_grad()
    def refresh(self, step: int, read: ReadUnlabeled) -> None:
        """Relabel the instances that are drawn before the next relabelling: no other label would be used."""
        interval = self.task.steps(self.relabel_interval)
        if step == 0 or step % interval:
            return
        stop = min(step + interval, self.task.max_iters)
        ids = torch.from_numpy(self.task.sampler.unlabeled_ids(step, stop)).to(self.progress.device)
        shape = len(ids), len(self.task.flip_indices)
        found = Measurement(*(self.progress.new_zeros(*shape, *rest) for rest in ((2, 2), (2,), (4,))))
        for stream in read(step, stop):
            for table, values in zip(found, self._measure(stream), strict=True):
                table[torch.searchsorted(ids, stream.ids)] = values
        for table in found:
            all_reduce(table)  # each row was filled by one rank
        self.bank.update(ids, *found)

    def _measure(self, stream: Stream) -> Measurement:
        makers = [self.task.plain_view, *[self.task.easy_view] * self.relabel_views]
        views = (make(stream.canvas) for make in makers)
        poses = [[self.believe(teacher, view).pose() for teacher in self.teachers] for view in views]
        xy = torch.stack([torch.stack([pose.xy for pose in pair], 2) for pair in poses], 3)
        uncertainty = self.bank.measure(xy[..., 0, :], xy[..., 1:, :]) / self.task.framing.unit
        return Measurement(xy[..., 0, :], torch.stack([pose.weight for pose in poses[0]], 2), uncertainty)
