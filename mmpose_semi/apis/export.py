"""From a method's config and checkpoint to a plain mmpose model."""

from pathlib import Path

from ..errors import UserError
from ..formats.files import PathLike
from ..inference.description import ExportedModel
from ..options import takes
from ..runs.exporting import write_export
from ..runs.work_folder import StageFolder, WorkFolder
from .options import ExportOptions


@takes(ExportOptions)
def export(options: ExportOptions) -> ExportedModel:
    """Write the headline network to ``out`` as ``config.py`` and ``model.pth``. It replaces only an earlier export."""
    if not options.out:
        raise UserError("--out is missing. Give the folder to write to.")
    files = ExportedModel.inside(options.out)
    write_export(*_config_and_checkpoint(options), files, options.onnx)
    return files


def _config_and_checkpoint(options: ExportOptions) -> tuple[PathLike, PathLike]:
    if options.checkpoint and not options.accurate:
        return options.config, options.checkpoint
    place = Path(options.checkpoint).parent if options.checkpoint else Path(options.config)
    run, stage = WorkFolder.around(place), StageFolder(place)
    if run and options.accurate and run.best is not run:
        stage = run.best
    elif options.checkpoint:
        return options.config, options.checkpoint
    if not (run and (checkpoints := stage.checkpoints())):
        raise UserError(f"{stage.path}: not a work folder with a checkpoint. Give one, or a config and its iter_N.pth.")
    return stage.config, checkpoints[max(checkpoints)]
