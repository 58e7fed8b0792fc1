"""How a finished run does on its validation images, its labels and its pool."""

import math
import time
from dataclasses import dataclass, replace
from functools import cached_property

from ..data import Frame, Labels, Skeleton
from ..evaluation import Comparison, Evaluation
from ..evaluation.suspects import Suspect, find_suspects
from ..formats.files import evenly
from ..formats.sources import decoded
from ..inference import Model
from ..inference.tuning import Tuning
from .models import open_model
from .scoring import matched_pictures
from .settings import derive_rotation
from .stored_frames import stored_frames, stored_labels
from .tuning import tune
from .work_folder import WorkFolder

POOL_SAMPLE, LABELS_CHECKED = 200, 1000


@dataclass(frozen=True)
class Rating:
    """``speed`` is in subjects a second on this machine, reading and cropping included."""

    validation: Evaluation | None
    speed: float
    parameters: int
    tuning: Tuning

    @property
    def error(self) -> float | None:
        return self.validation.overall.error if self.validation else None


@dataclass(frozen=True)
class Assessment:
    """``pool`` is a sample of the unlabelled frames, with predictions and their uncertainty.

    ``models`` has the ``export``, and the ``teacher`` and the ``control`` where the run has them.
    It has the ``first_teacher``, which learnt from the labels alone, only if the pool made the teacher clearly worse.
    """

    skeleton: Skeleton
    suspects: list[Suspect]
    pool: list[Frame]
    models: dict[str, Rating]

    @property
    def validation(self) -> Evaluation | None:
        return self.models["export"].validation

    @property
    def control(self) -> Evaluation | None:
        return self.models["control"].validation if "control" in self.models else None

    @cached_property
    def comparison(self) -> Comparison | None:
        if self.validation and self.control and self.error is not None:
            return Comparison.of(self.validation.pictures, self.control.pictures)
        return None

    @property
    def best(self) -> str:
        """The model that ``--accurate`` takes. Without validation images, a teacher is taken to be the best."""
        name = "first_teacher" if "first_teacher" in self.models else "teacher"
        return name if name in self.models and (self.models[name].error or 0) <= (self.error or math.inf) else "export"

    @property
    def accurate_error(self) -> float | None:
        return self.models[self.best].error

    @property
    def error(self) -> float | None:
        return self.models["export"].error


def assess(folder: WorkFolder, device: str = "auto") -> Assessment:
    model = open_model(folder.path, device=device)
    labels, val = (
        stored_labels(folder, "labeled"),
        stored_labels(folder, "val") if folder.file_of("val").exists() else None,
    )
    pool = stored_frames(folder, "unlabeled")
    models = {"export": _rate(model, val, labels, pool)}
    for stage in (folder.teacher, folder.control):
        if stage.model.checkpoint.exists():
            models[stage.path.name] = _rate(open_model(stage.path, device=device), val, labels, pool)
    teacher = models.get("teacher")
    if val and teacher and teacher.validation and teacher.error is not None and folder.first_teacher.checkpoints():
        first = open_model(folder.first_teacher.path, device=device)
        # The lower error alone would be chance on a few images, and the pool nearly always helps.
        if Comparison.of(teacher.validation.pictures, matched_pictures(first, val, "Validating")).is_clearly_worse:
            models["first_teacher"] = _rate(first, val, labels, pool)
    validation = models["export"].validation
    sample = replace(labels, images=[labels.images[pick] for pick in evenly(len(labels.images), LABELS_CHECKED)])
    checked = [*matched_pictures(model, sample, "Checking the labels"), *(validation.pictures if validation else ())]

    suspects = find_suspects(checked, model.skeleton, overhead=derive_rotation(labels) == 180)

    frames = decoded(pool, "Rating unlabelled images", POOL_SAMPLE)
    rated = [frame.without_pixels() for frame in model.estimate(frames, uncertainty=True)]
    return Assessment(model.skeleton, suspects, rated, models)


def _rate(model: Model, val: Labels | None, labels: Labels, pool: list[Frame]) -> Rating:
    timed, began = val or replace(labels, images=labels.images[:16]), time.perf_counter()
    pictures = matched_pictures(model, timed, "Validating")
    speed = len(timed.instances) / (time.perf_counter() - began)
    parameters = sum(weights.numel() for weights in model.estimate.network.parameters())
    tuning = tune(model, pictures if val else [], pool)
    return Rating(Evaluation(model.skeleton, pictures) if val else None, speed, parameters, tuning)
