import logging
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mmengine.logging import print_log
from mmpose.registry import DATASETS

from ..data.close_up import close_up_matrices
from ..errors import UserError
from ..formats.files import file_digest, require_file
from ..formats.images import read_image
from ..structures import Framing
from .instances import Instances
from .pipelines import Spec, TrainingPipeline, type_name
from .skeleton_checks import check_names_match_file, check_same_skeleton
from .stock_steps import StockCrops, StockSteps
from .unlabeled import UnlabeledDataset
from .wrappers import is_wrapper, leaves, split_pipeline

_FOR_LABELS = ("RandomHalfBody", "KeypointConverter", "FilterAnnotations", "RandomFlip")
"""These do nothing to an image without labels, or would move its box."""
_TWICE_UP_TO = 1000
"""With close-ups, a stream of so many instances has each at both distances. A larger one alternates."""


@DATASETS.register_module()
class TwoStreamDataset:
    """The canvases of a labelled and an unlabelled set, numbered in that order.

    Args:
        labeled: Any top-down mmpose dataset, also one that combines others.
        input_size: The network's. The training loop fills it in.
        unlabeled: An :class:`UnlabeledDataset`, or an mmpose dataset whose labels are then ignored.
        truth: An mmpose dataset with the labels of the unlabelled set. It only serves to log the pseudo-labels' error.
        pseudo_labels: A ``.npy`` file of ``(N, K, 3)``: x, y and weight for each unlabelled instance. Instances whose
            weights are all 0 are left out.
        bits: The depth of the images, if over 8. Without it, each folder is scaled by what its own images use.
        switched_pipeline: Takes the place of the labelled one from step ``switch_step`` on. The loop sets both.
        missing_is_hidden: A keypoint without a label gets an empty heatmap as its target, where mmpose gives it none.
        close_ups: Half of the canvases are cut closely around their labels or pseudo-labels.
        labeled_subset: ``dict(size=N)`` takes the first N labelled instances; with ``seed``, N at random.

    Attributes:
        keypoints: ``(N, K, 3)``: labels and truth on the canvas, with their weights.
        pseudo_labels: The same for the unlabelled instances' pseudo-labels, if there are any.
        pixel: ``(N,)``: the length of a canvas pixel in the image.
        labeled_augment: The batched transforms that are left to apply to a labelled canvas.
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
        switched_pipeline: list[Spec] | None = None,
        close_ups: bool = False,
        missing_is_hidden: bool = False,
    ) -> None:
        self.bits, self.framing, self.switch_step = bits, Framing((input_size[0], input_size[1])), math.inf
        labeled, steps = split_pipeline(labeled)
        self.labeled_pipeline = TrainingPipeline.read(steps)
        own_steps = split_pipeline(unlabeled)[1] if unlabeled else None
        self.unlabeled_pipeline = TrainingPipeline.read(own_steps) if own_steps else self.labeled_pipeline
        self._pool_steps = [
            StockSteps(kept) if (kept := [step for step in own if type_name(step) not in _FOR_LABELS]) else None
            for own in (self.unlabeled_pipeline.others if unlabeled else ((), ()))
        ]

        source, self._file_digests = _build(labeled), {}
        self.metainfo: dict[str, Any] = source.metainfo
        self._rows = _subset(len(source), **(labeled_subset or {}))
        if is_wrapper(labeled):
            self.labeled = Instances.placeholders(len(source), self.metainfo["num_keypoints"])[self._rows]
            files = (Path(leaf.get("data_root") or "", leaf["ann_file"]) for leaf in leaves(labeled))
            self._file_digests = {"labelled annotation files": " ".join(map(file_digest, files))}
        else:
            self.labeled = Instances.from_mmpose(source)[self._rows]
            check_names_match_file(self.metainfo, source.ann_file)
        if not len(self.labeled):
            names = ", ".join(str(leaf.get("ann_file")) for leaf in leaves(labeled))
            raise UserError(f"the labelled stream is empty: {names} has no instance with a box and keypoints")
        self._source, self._crops, self.labeled_augment = None, [], self.labeled_pipeline.augment
        if is_wrapper(labeled) or switched_pipeline or any(self.labeled_pipeline.others):
            weights = self.metainfo["dataset_keypoint_weights"] if self.labeled_pipeline.weigh_keypoints else None
            self._crops = [StockCrops(own, self.framing, bits, weights) for own in (steps, switched_pipeline or steps)]
            self._source, self.labeled_augment = source, self.labeled_pipeline.batched
        self.unlabeled = read_unlabeled(unlabeled)
        if pseudo_labels:
            self.unlabeled = _pseudo_labeled(self.unlabeled, pseudo_labels, self.metainfo["num_keypoints"])

        if close_ups:
            own, pool = (
                np.arange(len(one)).repeat(1 + (len(one) <= _TWICE_UP_TO)) for one in (self.labeled, self.unlabeled)
            )
            self._rows, self.labeled, self.unlabeled = self._rows[own], self.labeled[own], self.unlabeled[pool]

        self.has_truth = truth is not None
        known = np.zeros((len(self.unlabeled), *self.labeled.keypoints.shape[1:]), np.float32)
        if truth is not None:
            answers = _build(truth)
            check_same_skeleton(self.metainfo, answers.metainfo, "train_dataloader.dataset.truth")
            known = self.unlabeled.labels_from(Instances.from_mmpose(answers))

        streams = self.labeled, self.unlabeled
        self.paths = np.concatenate([stream.paths for stream in streams])
        self.matrices = np.concatenate([self._to_canvas(stream, close_ups) for stream in streams])
        self.pixel = (1 / np.hypot(self.matrices[:, 0, 0], self.matrices[:, 0, 1])).astype(np.float32)
        self.keypoints = self._on_canvas(np.concatenate([self.labeled.keypoints, known]), self.matrices)
        if missing_is_hidden:  # in the middle, so that no view loses it
            middle = self.framing.side / 2
            self.keypoints[: len(self.labeled)][self.labeled.keypoints[..., 2] == 0] = middle, middle, -1
        self.pseudo_labels = None
        if pseudo_labels:
            self.pseudo_labels = self._on_canvas(self.unlabeled.keypoints.copy(), self.matrices[len(self.labeled) :])

    def _to_canvas(self, stream: Instances, alternates: bool) -> np.ndarray:
        matrices, framing = stream.to_canvas(self.framing, self.labeled_pipeline.padding), self.framing
        if alternates:
            size = [side * framing.density for side in framing.input_size]
            matrices[1::2] = close_up_matrices(matrices[1::2], stream.keypoints[1::2], size, [framing.side / 2] * 2)
        return matrices

    def _on_canvas(self, keypoints: np.ndarray, matrices: np.ndarray) -> np.ndarray:
        xy = keypoints[..., :2] @ matrices[..., :2].transpose(0, 2, 1) + matrices[:, None, :, 2]
        keypoints[..., :2] = xy
        keypoints[..., 2] *= ((xy > -1) & (xy < self.framing.side)).all(-1)
        if self.labeled_pipeline.weigh_keypoints:
            keypoints[..., 2] *= self.metainfo["dataset_keypoint_weights"]
        return keypoints

    def __len__(self) -> int:
        return len(self.paths)

    @property
    def runs_stock_steps(self) -> bool:
        """Then an instance's canvas is another each time it is drawn."""
        return bool(self._crops) or any(self._pool_steps)

    @property
    def keypoints_a_draw(self) -> int:
        """How many keypoints come with a canvas. Without stock steps they stay the same, and are in ``keypoints``."""
        return self.keypoints.shape[1] if self._crops else 0

    def draw(self, index: int, step: int) -> tuple[np.ndarray, np.ndarray | None]:
        """The canvas ``(side, side, 3)``, uint8 BGR, and its keypoints if a stock pipeline has just moved them."""
        if self._source is not None and index < len(self.labeled):
            return self._crops[step >= self.switch_step](self._source[int(self._rows[index])], self.keypoints_a_draw)
        before, after = self._pool_steps if index >= len(self.labeled) else (None, None)
        image = _painted(read_image(self.paths[index], self.bits), before)
        return _painted(cv2.warpAffine(image, self.matrices[index], (self.framing.side,) * 2), after), None

    def digests(self) -> dict[str, str]:
        streams = {"labelled": self.labeled, "unlabelled": self.unlabeled}
        own = {f"{name} {part}": value for name, rows in streams.items() for part, value in rows.digests().items()}
        return own | self._file_digests


def _painted(pixels: np.ndarray, steps: StockSteps | None) -> np.ndarray:
    if steps is None:
        return pixels
    try:
        results = steps(dict(img=pixels, img_shape=pixels.shape[:2]))
    except KeyError as error:
        raise ValueError(
            f"a transform needs {error}, which unlabelled images lack: give them a pipeline without it"
        ) from error
    return np.clip(results["img"], 0, 255).astype(np.uint8) if results else pixels


def _build(config: Spec) -> Any:
    is_stock = type_name(config) != "UnlabeledDataset" and not is_wrapper(config)
    return DATASETS.build({**split_pipeline(config)[0], **({"serialize_data": False} if is_stock else {})})


def read_unlabeled(config: Spec | None) -> Instances:
    if config is None:
        return Instances.unlabeled([], [])
    sources = map(_build, leaves(config))
    parts = [one.instances if isinstance(one, UnlabeledDataset) else Instances.from_mmpose(one) for one in sources]
    if not sum(map(len, parts)):
        place = config.get("ann_file") or config.get("data_prefix") or config.get("data_root")
        raise UserError(f"the unlabelled stream is empty: found no box or image in {place}")
    return Instances.unlabeled(
        [path for part in parts for path in part.paths], np.concatenate([part.boxes for part in parts])
    )


def _pseudo_labeled(instances: Instances, file: str, count: int) -> Instances:
    keypoints = np.load(require_file(file)).astype(np.float32)
    if keypoints.shape != (len(instances), count, 3) or not keypoints[..., 2].any():
        raise UserError(f"{file}: must hold ({len(instances)}, {count}, 3) pseudo-labels, and some with a weight")
    return replace(instances, keypoints=keypoints)[keypoints[..., 2].any(1)]


def _subset(length: int, size: int | None = None, seed: int | None = None) -> np.ndarray:
    if size is not None and size > length:
        message = f"labeled_subset asks for {size} instances and the data has {length}: taking all of them"
        print_log(message, "current", logging.WARNING)
    return np.sort((np.arange(length) if seed is None else np.random.default_rng(seed).permutation(length))[:size])
