"""From a method's config and checkpoint to a plain mmpose model."""

from ..inference.description import ExportedModel
from ..options import takes
from ..runs.exporting import write_export
from .options import ExportOptions


@takes(ExportOptions)
def export(options: ExportOptions) -> ExportedModel:
    """Write the headline network to ``out`` as ``config.py`` and ``model.pth``. It replaces only an earlier export."""
    files = ExportedModel.inside(options.out)
    write_export(options.config, options.checkpoint, files, options.onnx)
    return files
