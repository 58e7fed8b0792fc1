"""Runs the steps of a pipeline that have no batched twin, an image at a time and as mmpose would."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np
import torch
from mmpose.registry import TRANSFORMS

from ..errors import UserError
from ..structures import Framing
from .pipelines import BATCHED, Spec, type_name

_NOT_RUN = (*BATCHED, "LoadImage", "GenerateTarget", "PackPoseInputs")
_BEFORE_THE_CROP = ("GetBBoxCenterScale", "RandomFlip", "RandomHalfBody", "RandomBBoxTransform", "KeypointConverter")


class StockSteps:
    def __init__(self, steps: Iterable[Spec]) -> None:
        try:
            self._transforms = [TRANSFORMS.build(dict(step)) for step in steps]
        except (ImportError, RuntimeError) as error:
            raise UserError(f"a transform of the pipeline cannot be built ({error}): install what it needs") from error

    def __call__(self, results: dict[str, Any] | None) -> dict[str, Any] | None:
        for transform in self._transforms:
            if hasattr(getattr(transform, "aug", None), "set_random_seed"):  # Albumentations 2 has its own generator
                transform.aug.set_random_seed(np.random.randint(2**31))
            results = results and transform(results)
        return results


class StockCrops:
    """A whole labelled pipeline, up to its targets. Its crop is laid on a canvas, so that batched steps can follow."""

    def __init__(self, steps: Iterable[Spec], framing: Framing, bits: int, keypoint_weights: np.ndarray | None) -> None:
        steps = [dict(step) for step in steps if type_name(step) not in _NOT_RUN]
        if "GetBBoxCenterScale" not in map(type_name, steps):
            steps.insert(0, dict(type="GetBBoxCenterScale"))
        if "TopdownAffine" not in map(type_name, steps):
            last = max(place for place, step in enumerate(steps) if type_name(step) in _BEFORE_THE_CROP)
            steps.insert(last + 1, dict(type="TopdownAffine"))
        sized = [
            dict(one, input_size=framing.input_size) if type_name(one) == "TopdownAffine" else one for one in steps
        ]
        self._steps = StockSteps([dict(type="LoadPicture", bits=bits), *sized])
        self._side, self._weights = framing.side, 1 if keypoint_weights is None else keypoint_weights
        self._to_canvas = framing.plain(torch.device("cpu")).inverse().matrix[0].numpy()

    def __call__(self, row: dict[str, Any], count: int) -> tuple[np.ndarray, np.ndarray]:
        """The canvas and its ``(count, 3)`` keypoints. An instance that a step filters out has none."""
        if (results := self._steps(row)) is None:
            return np.zeros((self._side, self._side, 3), np.uint8), np.zeros((count, 3), np.float32)
        pixels = np.clip(results["img"], 0, 255).astype(np.uint8)
        xy = results["transformed_keypoints"][0, :, :2] @ self._to_canvas[:, :2].T + self._to_canvas[:, 2]
        visible = results["keypoints_visible"][0].reshape(len(xy), -1)  # a converter may add a weight to each
        if len(xy) != count:
            raise ValueError(
                f"the labelled pipeline gives {len(xy)} keypoints, and its data set's metainfo has {count}"
            )
        weights = (visible[:, 0] >= 0.5) * self._weights
        canvas = cv2.warpAffine(pixels, self._to_canvas, (self._side,) * 2, flags=cv2.INTER_CUBIC)
        return canvas, np.column_stack([np.nan_to_num(xy), weights]).astype(np.float32)


@contextmanager
def seeded(*entropy: int) -> Iterator[None]:
    """Stock transforms draw from Python's and numpy's shared generators."""
    states, seed = (random.getstate(), np.random.get_state()), int(np.random.SeedSequence(entropy).generate_state(1)[0])
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
