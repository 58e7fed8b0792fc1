"""From boxed frames to keypoints, in batches across frames."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..codecs import Belief, build_codec
from ..codecs.base import Outputs
from ..data import Frame, Instance, Skeleton
from ..models.estimator import decode_with_mmpose, mean_colour, resolve_precision, run_estimator
from ..structures import View, Warp
from .batching import batch_size, in_batches
from .crops import Crop, Cropper
from .runtime import TorchRuntime

PROBES = ((-15.0, 0.9, False), (15.0, 0.8, True), (0.0, 0.75, False))
"""Degrees, zoom and mirroring of the views whose disagreement with the prediction is its uncertainty."""


class Estimator:
    """Without either switch, its keypoints are mmpose's own.

    Args:
        decodes_in_batches: Peaks are refined by their centre of mass, in a fraction of mmpose's time.
        close_ups: A first pass only says where to cut a closer crop.
    """

    def __init__(
        self,
        runtime: TorchRuntime,
        cropper: Cropper,
        skeleton: Skeleton,
        device: torch.device,
        precision: str,
        decodes_in_batches: bool,
        close_ups: bool,
    ) -> None:
        self.runtime, self.cropper, self.skeleton, self.device = runtime, cropper, skeleton, device
        runtime.settle(device, resolve_precision(precision, device))
        self.network, self.close_ups = runtime.estimator, close_ups
        self.codec, self.decodes_in_batches = build_codec(self.network), decodes_in_batches

    def __call__(self, frames: Iterable[Frame], uncertainty: bool = False) -> Iterator[Frame]:
        """Each frame, in order, with keypoints for each of its boxes."""
        return in_batches(partial(self.of, uncertainty=uncertainty), frames, self.device, not uncertainty)

    def of(self, frames: Sequence[Frame], uncertainty: bool = False) -> list[Frame]:
        """Threads may call it at once, but not with ``uncertainty``, which listens in on the backbone."""
        crops, size = [crop for frame in frames for crop in self.cropper(frame)], batch_size(self.device)
        batches = (crops[start : start + size] for start in range(0, len(crops), size))
        subjects = (subject for batch in batches for subject in self._run(batch, uncertainty))
        return [replace(frame, instances=list(islice(subjects, len(frame.instances)))) for frame in frames]

    @torch.no_grad()
    def _run(self, crops: list[Crop], uncertainty: bool) -> list[Instance]:
        if self.close_ups:
            first = self.codec.decode(run_estimator(self.network, self._images(crops), self.runtime.dtype))
            crops = list(map(self.cropper.closer, crops, first.xy.cpu().numpy() / self.cropper.squeeze))
        images = self._images(crops)
        outputs = self.runtime(images)
        subjects = []
        for crop, found, scores in zip(crops, *self._decoded(outputs), strict=True):
            # On a flat map, mmpose's sub-pixel step can throw a point far out of the crop.
            xy = crop.in_image(found.clip(0, self.codec.input_size))
            keypoints = np.column_stack([xy, np.full(len(xy), 2)])
            subjects.append(replace(crop.subject, keypoints=keypoints, scores=scores))
        if uncertainty:
            for subject, crop, spread, features in zip(subjects, crops, *self._probe(images, outputs), strict=True):
                subject.uncertainty, subject.features = spread * crop.pixel, features
        return subjects

    def _images(self, crops: list[Crop]) -> Tensor:
        images = torch.from_numpy(np.stack([crop.pixels for crop in crops])).to(self.device)
        return images.permute(0, 3, 1, 2).flip(1).float()

    def _decoded(self, outputs: Outputs) -> tuple[Sequence[np.ndarray], np.ndarray]:
        """Each crop's keypoints, in the coordinates of mmpose's decoder, and their peaks."""
        pose = self.codec.decode(outputs, refine=self.decodes_in_batches)
        peaks = pose.weight.clamp(0, 1).cpu().numpy()
        if self.decodes_in_batches:
            return list(pose.xy.cpu().numpy() / self.cropper.squeeze), peaks
        return [found.keypoints[0] for found in decode_with_mmpose(self.network, outputs)], peaks

    def _probe(self, images: Tensor, outputs: Outputs) -> tuple[np.ndarray, np.ndarray]:
        """Each keypoint's mean distance from where the probe views put it, in input pixels, and the crops' features."""
        twins, ones = torch.tensor(self.skeleton.flip_indices, device=self.device), images.new_ones(len(images))
        plain = View(images, Warp.scaling(1, 1, self.device), twins, ones, mean_colour(self.network))
        centre, predicted = (plain.size[0] / 2, plain.size[1] / 2), self.codec.decode(outputs)
        distances, features = [], []

        def note_features(backbone: Any, inputs: Any, levels: tuple[Tensor, ...]) -> None:
            features.append(levels[-1].mean((2, 3)))

        with self.network.backbone.register_forward_hook(note_features):
            for degrees, zoom, mirror in PROBES:
                mirrors = ones * (mirror and self.skeleton.mirror)
                warp = Warp.about(centre, ones * zoom, ones * degrees, mirrors, ones.new_zeros(1, 2))
                view = plain.cropped(warp, plain.size)
                belief = Belief(run_estimator(self.network, view.images, self.runtime.dtype), view, self.codec)
                distances.append(belief.pose().distance(predicted))
        return torch.stack(distances).mean(0).cpu().numpy(), features[-1].float().cpu().numpy()
