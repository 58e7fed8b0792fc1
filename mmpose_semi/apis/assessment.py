"""How a finished run does on its validation images and on its pool."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from ..formats.files import read_json
from ..formats.skeleton import Skeleton
from .pool import read_frames_of, readable
from .predictor import Predictor, Subject
from .sources import Frame
from .work_folder import WorkFolder

POOL_SAMPLE = 200
FEWEST_TO_COMPARE = 5


@dataclass(frozen=True)
class Case:
    """One subject. ``truth`` is ``(K, 3)`` where known."""

    frame: Frame
    subject: Subject
    truth: np.ndarray | None = None

    @property
    def errors(self) -> np.ndarray:
        """In pixels; NaN where there is no label."""
        assert self.truth is not None
        return np.where(self.truth[:, 2] > 0, np.linalg.norm(self.subject.xy - self.truth[:, :2], axis=1), np.nan)


@dataclass(frozen=True)
class Comparison:
    """Mean errors in pixels, and a 95% bootstrap interval over validation images for how much lower ours is."""

    error: float
    control_error: float
    interval: tuple[float, float]
    images: int

    @classmethod
    def of(cls, ours: list[Case], control: list[Case]) -> "Comparison":
        by_image: dict[int | str, np.ndarray] = defaultdict(lambda: np.zeros(3))
        for mine, theirs in zip(ours, control, strict=True):
            by_image[mine.frame.image_id] += np.nansum([mine.errors, theirs.errors, np.isfinite(mine.errors)], axis=1)
        sums, draw = np.array(list(by_image.values())), np.random.default_rng(0)
        resampled = np.array([draw.choice(sums, len(sums)).sum(0) for _ in range(2000)])
        low, high = np.quantile((resampled[:, 1] - resampled[:, 0]) / resampled[:, 2], [0.025, 0.975])
        error, control_error, count = sums.sum(0)
        return cls(float(error / count), float(control_error / count), (float(low), float(high)), len(sums))

    def __str__(self) -> str:
        low, high = self.interval
        if self.images < FEWEST_TO_COMPARE:
            verdict = "There are too few validation images to tell whether the unlabelled data helped"
        elif low > 0 or high < 0:
            verdict = f"The unlabelled data {'helped' if low > 0 else 'hurt'}"
        else:
            verdict = "The unlabelled data made no clear difference"
        return (
            f"{verdict}: {self.error:.2f} px with it and {self.control_error:.2f} px without, a gain of "
            f"{self.control_error - self.error:.2f} px (95% interval {low:.2f} to {high:.2f}, {self.images} images)."
        )


@dataclass
class Assessment:
    skeleton: Skeleton
    validation: list[Case] = field(default_factory=list)
    control: list[Case] = field(default_factory=list)
    pool: list[Case] = field(default_factory=list)

    @property
    def error(self) -> float | None:
        return float(np.nanmean([case.errors for case in self.validation])) if self.validation else None

    @property
    def comparison(self) -> Comparison | None:
        return Comparison.of(self.validation, self.control) if self.control else None


def assess(folder: WorkFolder) -> Assessment:
    predictor = Predictor(folder.model)
    assessment = Assessment(predictor.skeleton)
    if folder.val.exists():
        assessment.validation = _validate(folder, predictor)
        if folder.control.model.checkpoint.exists():
            assessment.control = _validate(folder, Predictor(folder.control.model))
    if folder.pool.exists():
        frames = readable(read_frames_of(folder, folder.pool), POOL_SAMPLE, "Rating unlabelled images")
        assessment.pool = [Case(frame.copy(), one) for frame, found in predictor(frames, True) for one in found]
    return assessment


def _validate(folder: WorkFolder, predictor: Predictor) -> list[Case]:
    truths = defaultdict(list)
    for annotation in read_json(folder.val)["annotations"]:
        truths[annotation["image_id"]].append(np.reshape(annotation["keypoints"], (-1, 3)))
    frames = read_frames_of(folder, folder.val)
    return [
        Case(frame.copy(), subject, truth)
        for frame, subjects in predictor(readable(frames, len(frames), "Validating"))
        for subject, truth in zip(subjects, truths[frame.image_id], strict=True)
    ]
