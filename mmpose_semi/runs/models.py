"""From a work folder or an export to its model."""

from pathlib import Path

from ..errors import UserError
from ..formats.files import PathLike
from ..inference import Locator, Model
from ..inference.description import ExportedModel
from .work_folder import WorkFolder


def open_model(
    path: PathLike,
    locator: Locator | None = None,
    device: str = "auto",
    precision: str = "auto",
    accurate: bool = False,
) -> Model:
    folder, run = WorkFolder(path), WorkFolder.around(path)
    files = folder.model if folder.holds_run or folder.model.checkpoint.exists() else ExportedModel.inside(path)
    if accurate and run and files.folder.resolve() == run.model.folder and run.best is not run:
        files = run.best.model
    if not files.checkpoint.exists():
        if run:
            raise UserError(f"{path}: the run has not finished. Run 'mmpose-semi train' again with --resume.")
        cause = "not a work folder of 'train' or a folder of 'export'" if Path(path).exists() else "no such folder"
        raise UserError(f"{path}: {cause}. Give the one from --work-dir or --out.")
    return Model(files, run.description() if run else None, locator, device, precision)
