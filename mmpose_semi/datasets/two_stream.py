import logging
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from mmengine.logging import print_log
from mmpose.registry import DATASETS

from ..errors import UserError
from ..formats.files import require_file
from ..formats.images import read_image
from ..structures import Framing
from .instances import Instances
from .pipelines import Spec, TrainingPipeline, type_name
from .skeleton_checks import check_names_match_file, check_same_skeleton
from .unlabeled import UnlabeledDataset


@DATASETS.register_module()
class TwoStreamDataset:
    """The canvases of a labelled and an unlabelled set, numbered in that order.

    Args:
        labeled: Any top-down mmpose dataset.
        input_size: The network's. The training loop fills it in.
        unlabeled: An :class:`UnlabeledDataset`, or an mmpose dataset whose labels are then ignored.
        truth: An mmpose dataset with the labels of the unlabelled set. It only serves to log the pseudo-labels' error.
        pseudo_labels: A ``.npy`` file of ``(N, K, 3)``: x, y and weight for each unlabelled instance. Instances whose
            weights are all 0 are left out.
        bits: The depth of the images, if over 8. Without it, each folder is scaled by what its own images use.
        labeled_subset: ``dict(size=N)`` takes the first N labelled instances; with ``seed``, N at random.

    Attributes:
        keypoints: ``(N, K, 3)``: labels and truth on the canvas, with their weights.
        pseudo_labels: The same for the unlabelled instances' pseudo-labels, if there are any.
        pixel: ``(N,)``: the length of a canvas pixel in the image.
    """

    def __init__(
        self,
        labeled: Spec,
        input_size: tuple[int, int],
        unlabeled: Spec | None = None,
        truth: Spec | None = None,
        labeled_subset: dict[str, int] | None = None,
        pseudo_labels: str | None = None,
        bits: int = 0,
    ) -> None:
        self.bits = bits
        self.framing = Framing((input_size[0], input_size[1]))
        self.labeled_pipeline = TrainingPipeline.read(labeled.get("pipeline", ()))
        own_steps = unlabeled.get("pipeline") if unlabeled else None
        self.unlabeled_pipeline = TrainingPipeline.read(own_steps) if own_steps else self.labeled_pipeline

        source = _build(labeled)
        self.metainfo: dict[str, Any] = source.metainfo
        self.labeled = _subset(Instances.from_mmpose(source), **(labeled_subset or {}))
        check_names_match_file(self.metainfo, source.ann_file)
        if not len(self.labeled):
            raise UserError(f"the labelled stream is empty: {source.ann_file} has no instance with a box and keypoints")
        self.unlabeled = read_unlabeled(unlabeled)
        if pseudo_labels:
            self.unlabeled = _pseudo_labeled(self.unlabeled, pseudo_labels, self.metainfo["num_keypoints"])

        self.has_truth = truth is not None
        known = np.zeros((len(self.unlabeled), *self.labeled.keypoints.shape[1:]), np.float32)
        if truth is not None:
            answers = _build(truth)
            check_same_skeleton(self.metainfo, answers.metainfo, "train_dataloader.dataset.truth")
            known = self.unlabeled.labels_from(Instances.from_mmpose(answers))

        streams = self.labeled, self.unlabeled
        self.paths = np.concatenate([stream.paths for stream in streams])
        self.matrices = np.concatenate([s.to_canvas(self.framing, self.labeled_pipeline.padding) for s in streams])
        self.pixel = (1 / np.hypot(self.matrices[:, 0, 0], self.matrices[:, 0, 1])).astype(np.float32)
        self.keypoints = self._on_canvas(np.concatenate([self.labeled.keypoints, known]), self.matrices)
        self.pseudo_labels = None
        if pseudo_labels:
            self.pseudo_labels = self._on_canvas(self.unlabeled.keypoints.copy(), self.matrices[len(self.labeled) :])

    def _on_canvas(self, keypoints: np.ndarray, matrices: np.ndarray) -> np.ndarray:
        xy = keypoints[..., :2] @ matrices[..., :2].transpose(0, 2, 1) + matrices[:, None, :, 2]
        keypoints[..., :2] = xy
        keypoints[..., 2] *= ((xy > -1) & (xy < self.framing.side)).all(-1)
        if self.labeled_pipeline.weigh_keypoints:
            keypoints[..., 2] *= self.metainfo["dataset_keypoint_weights"]
        return keypoints

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> np.ndarray:
        """``(side, side, 3)``, uint8 BGR."""
        side = self.framing.side
        return cv2.warpAffine(read_image(self.paths[index], self.bits), self.matrices[index], (side, side))

    def digests(self) -> dict[str, str]:
        streams = {"labelled": self.labeled, "unlabelled": self.unlabeled}
        return {f"{name} {part}": value for name, rows in streams.items() for part, value in rows.digests().items()}


def _build(config: Spec) -> Any:
    own = type_name(config) == "UnlabeledDataset"
    if "dataset" in config or "datasets" in config:
        raise UserError(f"a stream must be one dataset, not a {type_name(config)}: merge the annotation files instead")
    return DATASETS.build({**config, "pipeline": [], **({} if own else {"serialize_data": False})})


def read_unlabeled(config: Spec | None) -> Instances:
    if config is None:
        return Instances.unlabeled([], [])
    source = _build(config)
    instances = source.instances if isinstance(source, UnlabeledDataset) else Instances.from_mmpose(source)
    if not len(instances):
        place = config.get("ann_file") or config.get("data_prefix") or config.get("data_root")
        raise UserError(f"the unlabelled stream is empty: found no box or image in {place}")
    return replace(instances, keypoints=instances.keypoints[:, :0])


def _pseudo_labeled(instances: Instances, file: str, count: int) -> Instances:
    keypoints = np.load(require_file(file)).astype(np.float32)
    if keypoints.shape != (len(instances), count, 3) or not keypoints[..., 2].any():
        raise UserError(f"{file}: must hold ({len(instances)}, {count}, 3) pseudo-labels, and some with a weight")
    return replace(instances, keypoints=keypoints)[keypoints[..., 2].any(1)]


def _subset(instances: Instances, size: int | None = None, seed: int | None = None) -> Instances:
    if size is None:
        return instances
    if size > len(instances):
        message = f"labeled_subset asks for {size} instances and the data has {len(instances)}: taking all of them"
        print_log(message, "current", logging.WARNING)
    order = np.arange(len(instances)) if seed is None else np.random.default_rng(seed).permutation(len(instances))
    return instances[np.sort(order[:size])]
