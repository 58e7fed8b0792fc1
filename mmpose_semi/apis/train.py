"""From a user's own labels and videos to a model and a report."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike as _Path
from pathlib import Path

from mmengine import Config

from ..engine.checkpoint import plain_values
from ..errors import UserError
from ..formats.files import PathLike, write_text
from ..formats.labels import read_labels, without_damaged_images
from .assessment import Comparison, assess
from .config_text import config_text
from .console import say
from .fit import fit
from .prepare import Request, prepare
from .report import write_report
from .work_folder import ExportedModel, WorkFolder

VAL_SHARE = 0.15
MAX_FRAMES = 1000
_SHARED_WITH_CONTROL = ("estimator", "input_size", "precision")


@dataclass(frozen=True)
class TrainResult:
    """``error`` is the mean distance in pixels on the validation images, if there are any."""

    config: Path
    model: ExportedModel
    report: Path
    error: float | None
    comparison: Comparison | None


def train(
    labels: PathLike,
    work_dir: PathLike,
    *,
    images: PathLike | None = None,
    unlabeled: PathLike | Sequence[PathLike] = (),
    method: str = "default",
    val: PathLike | None = None,
    val_share: float = VAL_SHARE,
    steps: int | None = None,
    seed: int = 0,
    input_size: tuple[int, int] | None = None,
    rotation: float | None = None,
    max_frames: int = MAX_FRAMES,
    detector: tuple[PathLike, PathLike] | None = None,
    detector_class: int = 0,
    base: PathLike | None = None,
    checkpoint: PathLike | None = None,
    compare: bool = False,
    resume: bool = False,
) -> TrainResult:
    """Train in a new work folder. The arguments are the options of ``mmpose-semi train``."""
    request = Request(
        labels=labels,
        images=images,
        unlabeled=[unlabeled] if isinstance(unlabeled, str | _Path) else unlabeled,
        method=method,
        val=val,
        val_share=val_share,
        steps=steps,
        seed=seed,
        input_size=input_size,
        rotation=rotation,
        max_frames=max_frames,
        detector=detector,
        detector_class=detector_class,
        base=base,
        checkpoint=checkpoint,
    )
    if compare and (method == "supervised" or not request.unlabeled or not (val or val_share)):
        raise UserError("--compare needs --unlabeled, a semi-supervised method and some validation images.")
    folder = WorkFolder(work_dir)
    if resume and folder.holds_run:
        _check_unchanged(folder, request)
    else:
        with folder.preparing():
            prepare(folder, request)
    for title, fact in folder.record().summary.items():
        say(f"{title:<12}{fact}")

    fit(folder, "Training")
    if compare:
        write_text(folder.control.config, config_text(_control_config(folder)))
        fit(folder.control, "Training on the labels alone")
    assessment = assess(folder)
    write_report(folder, assessment)
    return TrainResult(folder.config, folder.model, folder.report, assessment.error, assessment.comparison)


def _check_unchanged(folder: WorkFolder, request: Request) -> None:
    with tempfile.TemporaryDirectory() as frames:
        now = request.identity(without_damaged_images(read_labels(request.labels, request.images, frames)))
    if changed := [name for name, value in folder.record().request.items() if now[name] != value]:
        options = ", ".join(f"--{name.replace('_', '-')}" for name in changed)
        raise UserError(f"{folder.path}: was begun with other {options}. Resume as it began, or use a new --work-dir.")


def _control_config(folder: WorkFolder) -> dict[str, object]:
    config = plain_values(Config.fromfile(folder.config).to_dict())
    shared = {key: value for key, value in config["model"].items() if key in _SHARED_WITH_CONTROL}
    return dict(config, model=dict(shared, type="Supervised"))
