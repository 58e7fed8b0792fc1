from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from mmengine.device import get_device
from mmpose.datasets.transforms import GetBBoxCenterScale, TopdownAffine
from torch import Tensor

from ..codecs import Belief, build_codec
from ..datasets.pipelines import type_name
from ..datasets.skeleton_checks import skeleton_of
from ..engine.runner_setup import keep_freed_memory
from ..formats.boxes import Box
from ..formats.predictions import Prediction
from ..models.network import decode_with_mmpose, mean_colour, resolve_precision, run_estimator
from ..structures import View, Warp
from .plain_network import PlainNetwork
from .sources import Frame
from .work_folder import ExportedModel

PROBES = ((-15.0, 0.9, False), (15.0, 0.8, True), (0.0, 0.75, False))
"""Degrees, zoom and mirroring of the views whose disagreement with the prediction is its uncertainty."""


@dataclass(frozen=True, eq=False)
class Subject(Prediction):
    """With ``uncertainty`` comes ``looks``: the backbone's mean features, to tell how alike two crops are."""

    looks: np.ndarray | None = None

    @property
    def spread(self) -> float:
        """The mean uncertainty, in pixels."""
        assert self.uncertainty is not None
        return float(self.uncertainty.mean())


@dataclass(frozen=True)
class _Crop:
    pixels: np.ndarray
    box: Box
    to_image: np.ndarray  # (2, 3), from the decoder's coordinates


class Predictor:
    """An exported model, run in batches. It crops and decodes with mmpose's own code."""

    def __init__(self, model: ExportedModel, precision: str = "auto") -> None:
        self.device = torch.device(get_device())
        self.network = PlainNetwork(model, str(self.device), resolve_precision(precision, self.device))
        self.estimator = self.network.estimator.to(memory_format=torch.channels_last).requires_grad_(False)
        self.skeleton, self.codec = skeleton_of(self.estimator.dataset_meta), build_codec(self.estimator)
        steps = {type_name(step): step for step in self.estimator.cfg.test_dataloader.dataset.pipeline}
        self._pad = GetBBoxCenterScale(steps["GetBBoxCenterScale"].get("padding", 1.25))
        self._crop = TopdownAffine(self.codec.input_size, steps["TopdownAffine"].get("use_udp", False))
        self.batch_size = 16 if self.device.type == "cpu" else 64
        if self.device.type == "cpu":
            keep_freed_memory()

    def __call__(self, frames: Iterable[Frame], uncertainty: bool = False) -> Iterator[tuple[Frame, list[Subject]]]:
        """Each frame, in order, with one subject for each of its boxes."""
        waiting: deque[Frame] = deque()
        crops: list[_Crop] = []

        def finish() -> Iterator[tuple[Frame, list[Subject]]]:
            batches = (crops[start : start + self.batch_size] for start in range(0, len(crops), self.batch_size))
            subjects = iter([subject for batch in batches for subject in self._run(batch, uncertainty)])
            crops.clear()
            while waiting:
                frame = waiting.popleft()
                yield frame, [next(subjects) for _ in frame.boxes or ()]

        for frame in frames:
            waiting.append(frame)
            crops += [self._cut(frame.pixels, box) for box in frame.boxes or ()]
            if max(len(crops), len(waiting)) >= self.batch_size:
                yield from finish()
        yield from finish()

    def _cut(self, pixels: np.ndarray, box: Box) -> _Crop:
        x, y, width, height = box.clipped
        sample: dict[str, Any] = dict(img=pixels, bbox=np.array([[x, y, x + width, y + height]], np.float32))
        # mmpose's two kinds of crop turn in opposite directions.
        sample["bbox_rotation"] = np.array([-box.angle if self._crop.use_udp else box.angle])
        sample = self._crop(self._pad(sample))
        radians, zoom = np.deg2rad(box.angle), sample["input_scale"] / sample["input_size"]
        linear = np.array([[np.cos(radians), -np.sin(radians)], [np.sin(radians), np.cos(radians)]]) * zoom
        offset = sample["input_center"] - linear @ sample["input_size"] / 2
        return _Crop(sample["img"], box, np.column_stack([linear, offset]))

    @torch.no_grad()
    def _run(self, crops: list[_Crop], uncertainty: bool) -> list[Subject]:
        images = torch.from_numpy(np.stack([crop.pixels for crop in crops])).to(self.device)
        images = images.permute(0, 3, 1, 2).flip(1).float()
        outputs = self.network(images)
        decoded = decode_with_mmpose(self.estimator, outputs)
        spreads, looks = self._probe(images, outputs) if uncertainty else ([None] * len(crops),) * 2
        return [
            Subject(
                # On a flat map, mmpose's sub-pixel step can throw a point far out of the crop.
                xy=found.keypoints[0].clip(0, self.codec.input_size) @ crop.to_image[:, :2].T + crop.to_image[:, 2],
                scores=found.keypoint_scores[0],
                uncertainty=None if spread is None else spread * np.hypot(*crop.to_image[0, :2]),
                box=crop.box.xywh,
                box_score=crop.box.score,
                looks=look,
            )
            for crop, found, spread, look in zip(crops, decoded, spreads, looks, strict=True)
        ]

    def _probe(self, images: Tensor, outputs: tuple[Tensor, ...]) -> tuple[Any, Any]:
        """Each keypoint's mean distance from where the probe views put it, in input pixels, and the crops' looks."""
        twins, ones = torch.tensor(self.skeleton.flip_indices, device=self.device), images.new_ones(len(images))
        plain = View(images, Warp.scaling(1, 1, self.device), twins, ones, mean_colour(self.estimator))
        centre, predicted, distances = (plain.size[0] / 2, plain.size[1] / 2), self.codec.decode(outputs), []
        features: list[Any] = []
        with self.estimator.backbone.register_forward_hook(lambda *call: features.append(call[-1][-1].mean((2, 3)))):
            for degrees, zoom, mirror in PROBES:
                mirrors = ones * (mirror and self.skeleton.mirror)
                warp = Warp.about(centre, ones * zoom, ones * degrees, mirrors, ones.new_zeros(1, 2))
                view = plain.cropped(warp, plain.size)
                belief = Belief(run_estimator(self.estimator, view.images, self.network.dtype), view, self.codec)
                distances.append(belief.pose().distance(predicted))
        return torch.stack(distances).mean(0).cpu().numpy(), features[-1].float().cpu().numpy()
