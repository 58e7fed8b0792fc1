"""A trained model's view of the pool: its pseudo-labels, and how unsure it is."""

from pathlib import Path

import numpy as np

from ..formats.files import atomic_path, evenly
from ..formats.sources import decoded
from ..inference import Model
from .stored_frames import stored_frames
from .team import by_first, gathered, place
from .work_folder import WorkFolder

MIN_LIKELIHOOD = 0.3
DOUBT_SAMPLE = 100
JUMP = 8 / 256
"""A keypoint that moves by more than this share of the crop's longer side was found in another place."""


def write_pseudo_labels(folder: WorkFolder, model: Model, images: int, file: Path) -> None:
    """For so many of the pool's images, as ``TwoStreamDataset`` takes them."""
    pool = stored_frames(folder, "unlabeled")
    labels = {frame.id: np.zeros((len(frame.instances), len(model.skeleton.names), 3), np.float32) for frame in pool}
    rank, ranks = place()
    own = [pool[pick] for pick in evenly(len(pool), images)][rank::ranks]
    found = model.estimate(decoded(own, "Labelling the pool"))
    for share in gathered({frame.id: [subject.scored_xy for subject in frame.instances] for frame in found}):
        for image, subjects in share.items():
            labels[image][:] = subjects
    table = np.nan_to_num(np.concatenate(list(labels.values())))
    # However poor the teacher, its surest keypoint is kept, so that the run ends in a model and a report.
    table[..., 2] = table[..., 2] >= min(MIN_LIKELIHOOD, float(table[..., 2].max()))
    by_first(lambda: _save(table, file))


def _save(table: np.ndarray, file: Path) -> None:
    with atomic_path(file) as partial:
        np.save(partial, table)


def doubt(folder: WorkFolder, model: Model) -> float:
    """The share of keypoints that jump when a pool image is turned and zoomed.

    Only the half of the subjects that the model is surest of counts, so that pictures of something else do not.
    """
    sample = decoded(stored_frames(folder, "unlabeled"), "Trying the pool", DOUBT_SAMPLE)
    subjects = [subject for frame in model.estimate(sample, uncertainty=True) for subject in frame.instances]
    subjects.sort(key=lambda subject: -subject.score / subject.box_score)
    jumps = [
        np.asarray(subject.uncertainty) > JUMP * model.cropper.padding * max(subject.bounds[2:])
        for subject in subjects[: (len(subjects) + 1) // 2]
    ]
    return float(np.mean(jumps)) if jumps else 0.0
