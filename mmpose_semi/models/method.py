from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from ..datasets.pipelines import Spec
from ..errors import UserError
from ..structures import Batch, Pose, Stream, View
from .networks import Networks
from .ramp import WeightConfig, build_weight
from .task import Task

Terms = Iterator[dict[str, Tensor]]
"""Named, weighted losses. Each dict is back-propagated when it is yielded, so one pass at a time is in memory."""

ReadUnlabeled = Callable[[int, int], Iterator[Stream]]
"""Gives this rank's share of the unlabelled instances that are drawn from one step up to another."""


class Method(Networks):
    """The base of all methods: a subclass names its networks and writes :meth:`losses`.

    Args:
        labeled_weight: Of each student's loss on the labels.
        unlabeled_weight: A number, or the arguments of a :class:`GaussianRamp`.

    Attributes:
        acceptance_setting: What a warning names when no pseudo-label is accepted.
        replayable: Set in a class's own body, it turns CUDA graphs on by default. A subclass does not inherit that.
    """

    uses_unlabeled = True
    replayable = False
    acceptance_setting = "model.unlabeled_weight"
    progress: Tensor
    task: Task

    def __init__(
        self, estimator: Spec, labeled_weight: float = 1.0, unlabeled_weight: WeightConfig = 1.0, **networks: Any
    ) -> None:
        super().__init__(estimator, **networks)
        self.labeled_weight, self._unlabeled_weight = labeled_weight, build_weight(unlabeled_weight)
        # A tensor, so that a CUDA graph sees it change.
        self.register_buffer("progress", torch.zeros(()), persistent=False)
        self.phase: Any = None
        self._figures: dict[str, Tensor] = {}

    @abstractmethod
    def losses(self, batch: Batch) -> Terms:
        """One step's loss terms. Shapes must be fixed, and any branch on the step must go through ``phase``."""

    def setup(self, task: Task) -> None:
        """Called once the data is known, before weights are loaded."""
        self.task = task
        expected = len(task.flip_indices)
        for name in self.students:
            if (found := self.nets[name].head.out_channels) != expected:
                raise UserError(
                    f"mismatched head size: network '{name}' predicts {found} keypoints and the labels have "
                    f"{expected}; set model.estimator.head.out_channels={expected}"
                )

    def start(self) -> None:
        """Called before the first step of a run that is not resumed."""
        self.start_copies()

    def refresh(self, step: int, read: ReadUnlabeled) -> None:
        """Called on every rank before each step, for work that recurs: relabelling and snapshots."""

    @property
    def unlabeled_weight(self) -> Tensor | float:
        return self._unlabeled_weight(self.progress)

    def labeled_losses(self, stream: Stream) -> Terms:
        """Every student's loss on one shared view of the labelled stream."""
        view = self.task.labeled_view(stream.canvas, stream.pose)
        for name in self.students:
            yield {f"labeled_{name}": self.labeled_weight * self.believe(name, view).pose_loss(stream.pose)}

    def mixed_view(self, batch: Batch) -> View:
        """Both streams in one batch, each augmented by its own pipeline."""
        labeled = self.task.labeled_view(batch.labeled.canvas, batch.labeled.pose)
        return View.cat([labeled, self.task.easy_view(batch.unlabeled.canvas)])

    def report(self, name: str, total: Tensor, count: Tensor | None = None) -> None:
        """Add to a figure of the log, which shows total over count."""
        pair = torch.stack([total.detach().float(), torch.ones_like(total) if count is None else count.float()])
        self._figures[name] = self._figures.get(name, 0) + pair

    def report_pseudo_labels(self, stream: Stream, pose: Pose, accepted: Tensor | None = None) -> None:
        """Log the accepted share of a teacher's ``pose``, its error, and its mean confidence."""
        accepted = stream.canvas.present[:, None] * (torch.ones_like(pose.weight) if accepted is None else accepted)
        self.report("accepted", (accepted > 0).float().mean())
        self.report("confidence", pose.weight.mean())
        if self.task.has_truth:
            self.report("pseudo_error", *self.task.error(stream.ids, Pose(pose.xy, accepted)))

    def backward_step(self, batch: Batch, scale: Tensor) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """Add this batch's gradients, times ``scale``. Returns the loss terms, and each figure's total and count."""
        self._figures = {}
        values: dict[str, Tensor] = {}
        for terms in self.losses(batch):
            torch.stack(list(terms.values())).sum().backward(scale)
            values.update({name: values.get(name, 0) + term.detach() for name, term in terms.items()})
        return values, self._figures

    def forward(self, *inputs: Any, mode: str = "tensor", **options: Any) -> Any:
        if mode == "join":
            return _Join.apply(*(parameter for parameter in self.parameters() if parameter.requires_grad))
        if mode == "loss":
            raise UserError(f"{type(self).__name__} trains only with train_cfg = dict(type='SemiTrainLoop', ...)")
        return self.nets[self.headline](*inputs, mode=mode, **options)


class _Join(torch.autograd.Function):
    """A zero that depends on every parameter. Its backward makes DDP average, once, what the terms have added."""

    @staticmethod
    def forward(ctx: Any, *parameters: Tensor) -> Tensor:
        return parameters[0].new_zeros(())

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[None, ...]:
        return (None,) * len(ctx.needs_input_grad)
