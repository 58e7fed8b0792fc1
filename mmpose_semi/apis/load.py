"""A trained model, ready to predict."""

from ..compat.devices import resolve_device
from ..engine.cpu import keep_freed_memory
from ..errors import UserError
from ..formats.files import PathLike
from ..inference import Locator, Model
from ..inference.detector import Detector, DetectorFiles
from ..inference.locators import WholeFrames
from ..runs.models import open_model
from .options import ModelOptions


def load(
    folder: PathLike,
    *,
    locator: Locator | None = None,
    device: str = "auto",
    precision: str = "auto",
    accurate: bool = False,
) -> Model:
    """The model in a work folder of ``train``, or in a folder that ``export`` wrote. Both behave alike.

    Args:
        locator: Boxes the subjects of a frame, in the place of the model's own way.
        precision: ``'auto'`` is bfloat16 where the hardware has it. ``'float32'`` gives mmpose's own keypoints.
        accurate: Take the best model of the run, whatever its size.
    """
    return open_model(folder, locator, device, precision, accurate)


def load_for_command(folder: PathLike, options: ModelOptions) -> Model:
    if options.detector and options.whole_frames:
        raise UserError("--detector and --whole-frames both say where the subjects are. Give one.")
    device, files = resolve_device(options.device), DetectorFiles.given(options.detector, options.detector_class)
    if device.type == "cpu":
        keep_freed_memory()
    locator = Detector(files, device) if files else WholeFrames() if options.whole_frames else None
    return load(folder, locator=locator, device=options.device, precision=options.precision, accurate=options.accurate)
