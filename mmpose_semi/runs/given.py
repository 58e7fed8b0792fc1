"""Reading what the options of ``train`` point at."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..console import say_some
from ..data import Labels
from ..errors import UserError
from ..formats.labels import read_labels, without_damaged_images
from ..formats.sources import Sources
from ..inference import Model
from ..inference.detector import DetectorFiles
from .base import Base
from .models import open_model
from .options import TrainOptions


@dataclass(frozen=True)
class Given:
    """Keypoints are in the earlier model's order, or else in that of ``labels``. ``bits`` is the depth, if over 8."""

    options: TrainOptions
    labels: Labels
    val: Labels | None
    sources: Sources
    base: Base | None
    earlier: Model | None
    detector: DetectorFiles | None
    bits: int

    @classmethod
    def read(cls, options: TrainOptions, frames_dir: Path) -> "Given":
        """Labelled frames that are not image files are saved below ``frames_dir``."""
        base = Base.read(options.base, options.checkpoint) if options.base else None
        detector = DetectorFiles.given(options.detector, options.detector_class)
        earlier = open_model(options.start_from, device="cpu") if options.start_from else None
        labels = read_labels(options.labels, options.images, frames_dir / "labeled_frames", options.flip_pairs)
        sources = Sources.find(options.pool_paths, options.images)
        bits = max(Sources(labels.images).depth(), sources.depth(), earlier.description.bits if earlier else 0)
        labels = usable_labels(labels, bits)
        if earlier:
            base = Base.read(earlier.files.config, earlier.files.checkpoint)
            detector = detector or earlier.description.detector
            labels = labels.in_order_of(earlier.skeleton, options.labels, options.start_from)
        val = None
        if options.val:
            val = usable_labels(read_labels(options.val, options.images, frames_dir / "val_frames"), bits)
            val = replace(val.in_order_of(labels.skeleton, options.val, options.labels), skeleton=labels.skeleton)
        return cls(options, labels, val, sources.expecting(bits), base, earlier, detector, bits)


def usable_labels(labels: Labels, bits: int) -> Labels:
    """Those that a person has made or corrected and whose images can be read, with each image's digest."""
    images = [replace(image, bits=bits) for image in labels.images if not image.uncorrected]
    if not images:
        raise UserError(
            f"{labels.images[0].path.parent}: every frame is still as 'suggest' filled it in. Correct some."
        )
    labels = without_damaged_images(replace(labels, images=images), digests=True)
    say_some(labels.problems, ", which 'mmpose-semi check' lists")
    return labels
