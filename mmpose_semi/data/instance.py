from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .box import Box

_AREA_PER_BOX = 0.53  # the share of its box that a subject fills, as mmpose assumes where there is no mask


@dataclass(eq=False)
class Instance:
    """One subject in one picture: labelled, only boxed, or predicted.

    Attributes:
        keypoints: ``(K, 3)``: x and y in pixels, then 0 (no label; x = y = 0), 1 (hidden) or 2. K is 0 for a bare box.
        individual: The name that the subject keeps from picture to picture.
        angle: The degrees clockwise by which ``box`` is turned about its centre.
        scores: ``(K,)``: a prediction's likelihoods.
        uncertainty: ``(K,)``: how far a predicted keypoint moves, in pixels, when the picture is turned and zoomed.
        features: Comes with ``uncertainty``: the backbone's mean features, to tell how alike two subjects look.
    """

    keypoints: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    box: Box | None = None
    individual: str | None = None
    area: float | None = None
    angle: float = 0.0
    box_score: float = 1.0
    scores: np.ndarray | None = None
    uncertainty: np.ndarray | None = None
    features: np.ndarray | None = field(default=None, repr=False)

    @property
    def xy(self) -> np.ndarray:
        return self.keypoints[:, :2]

    @property
    def labeled(self) -> np.ndarray:
        return self.keypoints[:, 2] > 0

    @property
    def labeled_xy(self) -> np.ndarray:
        return self.xy[self.labeled]

    @property
    def scored_xy(self) -> np.ndarray:
        """``(K, 3)``: a prediction's x, y and likelihood."""
        assert self.scores is not None
        return np.column_stack([self.xy, self.scores])

    @property
    def bounds(self) -> Box:
        """The box of an instance that has one."""
        assert self.box
        return self.box

    @property
    def spread(self) -> float:
        """The mean uncertainty of a prediction that has one."""
        assert self.uncertainty is not None
        return float(self.uncertainty.mean())

    @property
    def score(self) -> float:
        """How sure a prediction is as a whole."""
        return self.box_score * (1.0 if self.scores is None else float(np.nan_to_num(self.scores).mean()))

    def in_order(self, order: Sequence[int]) -> "Instance":
        rows = list(order)
        scores, uncertainty = (None if values is None else values[rows] for values in (self.scores, self.uncertainty))
        return replace(self, keypoints=self.keypoints[rows], scores=scores, uncertainty=uncertainty)

    def usable_box(self, image_size: tuple[int, int]) -> Box:
        """The given box or else one around the keypoints, with some extent inside an image of this size."""
        if self.box and self.box.inside(image_size):
            return self.box
        if not self.labeled.any():
            return Box(0, 0, *image_size)
        return Box.around(self.labeled_xy, image_size, max(self.box[2:]) if self.box else 0)

    def usable_area(self, image_size: tuple[int, int]) -> float:
        return self.area or max(_AREA_PER_BOX * self.usable_box(image_size).area, 1)

    def region(self, image_size: tuple[int, int]) -> tuple[float, ...]:
        """What is cropped: the box's centre, width, height and angle. An upright box is first cut to the image."""
        box = self.bounds if self.angle else self.bounds.inside(image_size) or self.bounds
        return *box.centre, box.width, box.height, self.angle


def individual_name(number: int) -> str:
    """Of a predicted subject, counted from 1."""
    return f"individual{number}"


def individual_number(name: str) -> int:
    return int(name.removeprefix("individual"))
