"""Read labels as training would, and say what was found."""

import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..data import Frame, Labels, Problem, Skeleton
from ..data.skeleton import DEFAULT_SIGMA
from ..drawing import contact_sheet, draw_pose, fit_into, legend
from ..formats.files import check_output, evenly
from ..formats.images import read_image, write_drawn_image
from ..formats.labels import read_labels, without_damaged_images
from ..options import takes
from .options import CheckOptions

_SHEET_IMAGES = 12
_SHEET_TILE = 400


@dataclass(frozen=True)
class CheckResult:
    """`str()` gives the text that the command prints, and `to_json()` its JSON."""

    source: Path
    format: str
    images: int
    instances: int
    skeleton: Skeleton
    labeled_per_keypoint: list[int]
    has_boxes: bool
    several_subjects: bool
    problems: list[Problem]

    def to_json(self) -> dict[str, Any]:
        return dict(
            format=self.format,
            images=self.images,
            instances=self.instances,
            keypoints=list(self.skeleton.names),
            flip_pairs=[list(pair) for pair in self.skeleton.flip_pairs],
            mirror=self.skeleton.mirror,
            links=[list(link) for link in self.skeleton.links],
            sigmas=list(self.skeleton.sigmas),
            labeled_per_keypoint=self.labeled_per_keypoint,
            has_boxes=self.has_boxes,
            several_subjects=self.several_subjects,
            problems=[asdict(problem) | dict(file=str(problem.file)) for problem in self.problems],
        )

    def __str__(self) -> str:
        skeleton, names = self.skeleton, self.skeleton.names
        sigmas = ", ".join(f"{sigma:g}" for sigma in skeleton.sigmas)
        facts = {
            "Labels": f"{self.source} ({self.format})",
            "Images": self.images,
            "Instances": f"{self.instances}, {'several in some images' if self.several_subjects else 'one an image'}",
            "Boxes": "from the file" if self.has_boxes else "none in the file",
            "Keypoints": ", ".join(f"{name} ({n})" for name, n in zip(names, self.labeled_per_keypoint, strict=True)),
            "Links": len(skeleton.links),
            "Flip pairs": ", ".join(f"{names[a]} / {names[b]}" for a, b in skeleton.flip_pairs) or "none",
            "Mirroring": "on" if skeleton.mirror else f"off: {skeleton.mirror_doubt}. --flip-pairs states pairs.",
            "Sigmas": f"{DEFAULT_SIGMA} for all (the default)" if set(skeleton.sigmas) == {DEFAULT_SIGMA} else sigmas,
            "Problems": len(self.problems) or "none",
        }
        return "\n".join([*(f"{title:<12}{fact}" for title, fact in facts.items()), *(f"  {p}" for p in self.problems)])


@takes(CheckOptions)
def check(options: CheckOptions) -> CheckResult:
    """Read the labels and decode each of their images. `sheet` names an image file to draw labelled samples to."""
    with tempfile.TemporaryDirectory() as frames_dir:
        read = without_damaged_images(read_labels(options.labels, options.images, frames_dir, options.flip_pairs))
        if options.sheet is not None:
            check_output(options.sheet, (image.path for image in read.images), overwrite=True)
            write_drawn_image(options.sheet, draw_samples(read))
    return CheckResult(
        source=Path(options.labels),
        format=read.format,
        images=len(read.images),
        instances=len(read.instances),
        skeleton=read.skeleton,
        labeled_per_keypoint=(np.array([instance.keypoints for instance in read.instances])[..., 2] > 0)
        .sum(0)
        .tolist(),
        has_boxes=read.has_boxes,
        several_subjects=read.several_subjects,
        problems=read.problems,
    )


def draw_samples(labels: Labels) -> np.ndarray:
    """A sheet of images from all through the labels, with a key to the keypoints' colours."""
    samples = [labels.images[pick] for pick in evenly(len(labels.images), _SHEET_IMAGES)]
    tiles = [_tile(image, labels.skeleton) for image in samples]
    sheet = contact_sheet(tiles, [image.path.name for image in samples], tile=_SHEET_TILE)
    return np.vstack([sheet, legend(labels.skeleton, sheet.shape[1])])


def _tile(image: Frame, skeleton: Skeleton) -> np.ndarray:
    # Scaling before drawing gives marks of one size, however large the image.
    scale = _SHEET_TILE / image.width
    tile = fit_into(read_image(image.path), _SHEET_TILE, max(1, round(image.height * scale)))
    for instance in image.instances:
        keypoints = (instance.keypoints + (0.5, 0.5, 0)) * (scale, scale, 1) - (0.5, 0.5, 0)
        draw_pose(tile, keypoints, skeleton, box=instance.box and [side * scale for side in instance.box])
    return tile
