from typing import Any, Literal

import torch
from torch import Tensor

from ..datasets import TwoStreamDataset, TwoStreamSampler
from ..datasets.skeleton_checks import check_flip_pairs, has_flip_pairs
from ..errors import UserError
from ..structures import Batch, Pose, Stream, View, Warp
from ..transforms import Augmenter

Period = int | float | Literal["epoch"]
"""A number of steps, a share of the run, or one pass over the unlabelled set."""


class Task:
    """What a method knows of its data and its run. Labels live on the device, so a batch is only ids and pixels."""

    def __init__(self, dataset: TwoStreamDataset, sampler: TwoStreamSampler, max_iters: int, fill: Tensor) -> None:
        self.framing, self.metainfo, self.has_truth = dataset.framing, dataset.metainfo, dataset.has_truth
        self.sampler, self.max_iters, self.fill = sampler, max_iters, fill
        self.flip_indices = torch.tensor(self.metainfo["flip_indices"], device=fill.device)
        keypoints = torch.from_numpy(dataset.keypoints).to(fill.device)
        self._labels = Pose(keypoints[..., :2], keypoints[..., 2])
        self.has_pseudo_labels = dataset.pseudo_labels is not None
        if dataset.pseudo_labels is not None:
            self._pseudo_labels = torch.from_numpy(dataset.pseudo_labels).to(fill.device)
        self._pixel = torch.from_numpy(dataset.pixel).to(fill.device)
        self.plain_view = self.augmenter([])
        self.labeled_augment = dataset.labeled_pipeline.augment
        self.labeled_view = self.augmenter(dataset.labeled_augment)
        self.easy_view = self.augmenter(dataset.unlabeled_pipeline.augment)

    def augmenter(self, configs: list[dict[str, Any]]) -> Augmenter:
        """Mirroring is off for a skeleton without flip pairs: its labels might contradict each other."""
        augmenter = Augmenter(configs, self.framing)
        if augmenter.mirrors:
            check_flip_pairs(self.metainfo)
        return augmenter if has_flip_pairs(self.metainfo) else Augmenter(configs, self.framing, may_mirror=False)

    def steps(self, period: Period) -> int:
        if period == "epoch":
            return self.sampler.epoch_steps
        if isinstance(period, str) or period <= 0:
            raise UserError(f"an interval is a number of steps, a share of the run or 'epoch', not {period!r}")
        return max(1, round(period * self.max_iters)) if isinstance(period, float) else period

    def batch(self, index: Tensor, canvases: Tensor, present: Tensor, moved: Tensor) -> Batch:
        count = self.sampler.counts[0]
        labeled, canvas = index[:count], self._canvas(canvases[:count], present[:count])
        unlabeled = self.unlabeled(index[count:], canvases[count:], present[count:])
        pose = Pose(moved[:count, :, :2], moved[:count, :, 2]) if moved.numel() else self._labels[labeled]
        return Batch(Stream(labeled, canvas, pose), unlabeled)

    def unlabeled(self, index: Tensor, canvases: Tensor, present: Tensor) -> Stream:
        ids = index - self.sampler.sizes[0]
        known = (
            self._pseudo_labels[ids]
            if self.has_pseudo_labels
            else self.fill.new_zeros(len(ids), len(self.flip_indices), 3)
        )
        return Stream(ids, self._canvas(canvases, present), Pose(known[..., :2], known[..., 2]))

    def error(self, ids: Tensor, pose: Pose) -> tuple[Tensor, Tensor]:
        """The summed error in image pixels of the accepted pseudo-labels that have a truth, and their number."""
        index = ids + self.sampler.sizes[0]
        truth = self._labels[index]
        counted = (truth.weight > 0) & (pose.weight > 0)
        return (pose.distance(truth) * self._pixel[index, None] * counted).sum(), counted.sum()

    def _canvas(self, canvases: Tensor, present: Tensor) -> View:
        identity = Warp.scaling(1, 1, canvases.device)
        return View(canvases.permute(0, 3, 1, 2), identity, self.flip_indices, present, self.fill)
