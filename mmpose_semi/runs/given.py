"""Reading what the options of ``train`` point at."""

from dataclasses import dataclass
from pathlib import Path

from ..console import say
from ..data import Labels
from ..formats.files import PathLike
from ..formats.labels import read_labels, without_damaged_images
from ..formats.sources import Sources
from ..inference import Model
from ..inference.detector import DetectorFiles
from .base import Base
from .models import open_model
from .options import TrainOptions

PROBLEMS_SHOWN = 10


@dataclass(frozen=True)
class Given:
    """All labels are in the keypoint order of the earlier model, or else of ``labels``."""

    options: TrainOptions
    labels: Labels
    val: Labels | None
    sources: Sources
    base: Base | None
    earlier: Model | None
    detector: DetectorFiles | None

    @classmethod
    def read(cls, options: TrainOptions, frames_dir: Path) -> "Given":
        """Labelled frames that are not image files are saved below ``frames_dir``."""
        base = Base.read(options.base, options.checkpoint) if options.base else None
        detector = DetectorFiles.given(options.detector, options.detector_class)
        labels = read_usable_labels(options.labels, options.images, frames_dir / "labeled_frames")
        earlier = open_model(options.start_from, device="cpu") if options.start_from else None
        if earlier:
            base = Base.read(earlier.files.config, earlier.files.checkpoint)
            detector = detector or earlier.description.detector
            labels = labels.in_order_of(earlier.skeleton, options.labels, options.start_from)
        val = None
        if options.val:
            val = read_usable_labels(options.val, options.images, frames_dir / "val_frames")
            val = val.in_order_of(labels.skeleton, options.val, options.labels)
        return cls(options, labels, val, Sources.find(options.pool_paths, options.images), base, earlier, detector)


def read_usable_labels(path: PathLike, images: PathLike | None, frames_dir: Path) -> Labels:
    """With each image's digest. The first problems are shown."""
    labels = without_damaged_images(read_labels(path, images, frames_dir), digests=True)
    for problem in labels.problems[:PROBLEMS_SHOWN]:
        say(str(problem))
    if len(labels.problems) > PROBLEMS_SHOWN:
        say(f"... and {len(labels.problems) - PROBLEMS_SHOWN} more problems, which 'mmpose-semi check' lists.")
    return labels
