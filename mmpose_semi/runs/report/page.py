from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...data import Frame, Instance, Skeleton
from ...drawing import close_up
from ...evaluation import Evaluation
from ...evaluation.calibration import outcomes, reliability
from ...formats.images import read_image
from ...formats.pages import data_url, picture_url, write_page
from ...inference.tuning import Tuning
from ..assessment import Assessment
from ..work_folder import WorkFolder
from .answers import answers, next_steps
from .charts import learning_curves

SHOWN, SUSPECTS_SHOWN = 8, 12


@dataclass(frozen=True)
class _Tile:
    caption: str
    frame: Frame
    prediction: Instance
    truth: Instance | None = None
    labels_in_colour: bool = False

    def rendered(self, skeleton: Skeleton) -> dict[str, str]:
        poses = (self.truth, self.prediction) if self.labels_in_colour and self.truth else (self.prediction, self.truth)
        picture = close_up(read_image(self.frame.path, self.frame.bits), skeleton, *poses)
        name = self.frame.name if self.frame.video else f"{self.frame.path.parent.name}/{self.frame.path.name}"
        return dict(caption=self.caption, name=name, picture=picture_url(picture))


def write_report(folder: WorkFolder, assessment: Assessment) -> None:
    validation, skeleton = assessment.validation, assessment.skeleton
    unsure = [(subject, frame) for frame in assessment.pool for subject in frame.instances]
    unsure.sort(key=lambda entry: -entry[0].spread)
    suspects = [
        _Tile("; ".join(one.reasons), one.frame, one.prediction, one.truth, True) for one in assessment.suspects
    ]
    galleries = dict(
        suspects=suspects[:SUSPECTS_SHOWN],
        worst=_worst(validation) if validation else [],
        unsure=[_Tile(f"{subject.spread:.1f} px", frame, subject) for subject, frame in unsure[:SHOWN]],
    )
    write_page(
        folder.report,
        "runs/report/report.html",
        name=folder.path.name,
        answers=answers(folder, assessment),
        next_steps=next_steps(folder, assessment),
        compared=assessment.comparison is not None,
        models=assessment.models if "teacher" in assessment.models else {},
        best=assessment.best,
        summary=folder.record().summary,
        charts={title: data_url("image/svg+xml", chart) for title, chart in learning_curves(folder).items()},
        keypoints=list(_keypoint_rows(validation, assessment.control)) if validation else [],
        colours={name: bytes(colour).hex() for name, colour in zip(skeleton.names, skeleton.colors, strict=True)},
        more_suspects=[(tile.frame.address, tile.caption) for tile in suspects[SUSPECTS_SHOWN:]],
        likelihoods=_likelihood_rows(validation, assessment.models["export"].tuning) if validation else [],
        smooths=assessment.models["export"].tuning.smooths,
        rated=len(unsure),
        **{name: [tile.rendered(skeleton) for tile in tiles] for name, tiles in galleries.items()},
    )


def _worst(validation: Evaluation) -> list[_Tile]:
    tiles = []
    for picture in validation.pictures:
        for row, column in picture.partners.items():
            error, truth = float(np.nanmean(picture.errors[row])), picture.frame.instances[row]
            tiles.append((error, _Tile(f"{error:.1f} px", picture.frame, picture.predictions[column], truth)))
    return [tile for _, tile in sorted(tiles, key=lambda entry: -entry[0])[:SHOWN]]


def _likelihood_rows(validation: Evaluation, tuning: Tuning) -> list[tuple[float, int, float, float]]:
    peaks, right = outcomes(validation.pictures)
    return reliability(tuning.likelihoods(peaks), right)


def _keypoint_rows(validation: Evaluation, control: Evaluation | None) -> Iterator[dict[str, Any]]:
    for name, scores in validation.keypoints.items():
        if scores.error is not None:
            yield dict(vars(scores), name=name, control=control.keypoints[name].error if control else None)
