"""How a finished run does on its validation images, its labels and its pool."""

from dataclasses import dataclass, replace

from ..data import Frame, Skeleton
from ..evaluation import Comparison, Evaluation
from ..evaluation.suspects import Suspect, find_suspects
from ..formats.sources import decoded, evenly
from .models import open_model
from .scoring import matched_pictures
from .stored_frames import stored_frames, stored_labels
from .work_folder import WorkFolder

POOL_SAMPLE, LABELS_CHECKED = 200, 1000


@dataclass(frozen=True)
class Assessment:
    """``pool`` is a sample of the unlabelled frames, with predictions and their uncertainty."""

    skeleton: Skeleton
    validation: Evaluation | None
    control: Evaluation | None
    comparison: Comparison | None
    suspects: list[Suspect]
    pool: list[Frame]

    @property
    def error(self) -> float | None:
        return self.validation.overall.error if self.validation else None


def assess(folder: WorkFolder, device: str = "auto") -> Assessment:
    model = open_model(folder.path, device=device)
    validation = control = comparison = None
    if folder.file_of("val").exists():
        val = stored_labels(folder, "val")
        validation = Evaluation(model.skeleton, matched_pictures(model, val, "Validating"))
        if folder.control.model.checkpoint.exists():
            control_model = open_model(folder.control.path, device=device)
            control = Evaluation(model.skeleton, matched_pictures(control_model, val, "Validating the control"))
            comparison = Comparison.of(validation.pictures, control.pictures)

    labels = stored_labels(folder, "labeled")
    sample = replace(labels, images=[labels.images[pick] for pick in evenly(len(labels.images), LABELS_CHECKED)])
    checked = [*matched_pictures(model, sample, "Checking the labels"), *(validation.pictures if validation else ())]

    pool = decoded(stored_frames(folder, "unlabeled"), "Rating unlabelled images", POOL_SAMPLE)
    rated = [frame.without_pixels() for frame in model.estimate(pool, uncertainty=True)]
    return Assessment(model.skeleton, validation, control, comparison, find_suspects(checked, model.skeleton), rated)
