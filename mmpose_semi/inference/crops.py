from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from ..data import Frame, Instance
from ..data.box import crop_matrices
from ..datasets.pipelines import Spec, type_name


@dataclass(frozen=True, eq=False)
class Crop:
    """``to_image`` is ``(2, 3)``, from the coordinates that the decoder gives."""

    subject: Instance
    pixels: np.ndarray
    to_image: np.ndarray

    @property
    def pixel(self) -> float:
        """The length of one of its pixels in the image."""
        return float(np.hypot(*self.to_image[0, :2]))


@dataclass(frozen=True)
class Cropper:
    """Cuts the crops that mmpose's ``GetBBoxCenterScale`` and ``TopdownAffine`` would."""

    input_size: tuple[int, int]
    padding: float
    unbiased: bool

    @classmethod
    def of_pipeline(cls, pipeline: Iterable[Spec]) -> "Cropper":
        steps = {type_name(step): step for step in pipeline}
        affine = steps["TopdownAffine"]
        width, height = affine["input_size"]
        return cls((width, height), steps["GetBBoxCenterScale"].get("padding", 1.25), affine.get("use_udp", False))

    @property
    def squeeze(self) -> np.ndarray:
        """UDP lays the box on the span between the outer pixels' centres, and its decoder stretches that back."""
        return 1 - self.unbiased / np.array(self.input_size)

    def __call__(self, frame: Frame) -> list[Crop]:
        size = np.array(self.input_size)
        regions = np.reshape([subject.region(frame.size) for subject in frame.instances], (-1, 5))
        matrices = crop_matrices(regions, self.input_size, self.padding, (size / 2).tolist())
        crops = []
        for subject, matrix in zip(frame.instances, matrices, strict=True):
            pixels = cv2.warpAffine(frame.picture, self.squeeze[:, None] * matrix, self.input_size)
            crops.append(Crop(subject, pixels, cv2.invertAffineTransform(matrix)))
        return crops
