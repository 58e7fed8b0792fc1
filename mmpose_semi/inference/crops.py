from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from ..data import Frame, Instance
from ..data.box import crop_matrices
from ..data.close_up import close_up_matrices
from ..datasets.pipelines import Spec, type_name


@dataclass(frozen=True, eq=False)
class Crop:
    """``to_image`` is ``(2, 3)``, from the coordinates that the decoder gives."""

    subject: Instance
    picture: np.ndarray
    pixels: np.ndarray
    to_image: np.ndarray

    def in_image(self, xy: np.ndarray) -> np.ndarray:
        return xy @ self.to_image[:, :2].T + self.to_image[:, 2]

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
        regions = np.reshape([subject.region(frame.size) for subject in frame.instances], (-1, 5))
        matrices = crop_matrices(regions, self.input_size, self.padding, self._centre)
        return [self._cut(one, frame.picture, matrix) for one, matrix in zip(frame.instances, matrices, strict=True)]

    def closer(self, crop: Crop, xy: np.ndarray) -> Crop:
        """The close-up of keypoints that were found in a crop."""
        keypoints = np.column_stack([crop.in_image(xy), np.ones(len(xy))])
        matrix = cv2.invertAffineTransform(crop.to_image)
        return self._cut(
            crop.subject,
            crop.picture,
            close_up_matrices(matrix[None], keypoints[None], self.input_size, self._centre)[0],
        )

    @property
    def _centre(self) -> list[float]:
        return [side / 2 for side in self.input_size]

    def _cut(self, subject: Instance, picture: np.ndarray, matrix: np.ndarray) -> Crop:
        pixels = cv2.warpAffine(picture, self.squeeze[:, None] * matrix, self.input_size)
        return Crop(subject, picture, pixels, cv2.invertAffineTransform(matrix))
