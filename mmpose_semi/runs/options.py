"""The options of ``train``. Each is a flag, a Python argument and, unless it says otherwise, checked on resuming."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from ..bundled import recipes
from ..errors import UserError
from ..formats.files import PathLike, listed
from ..options import Flag

LabelsPath = Annotated[
    PathLike,
    Flag(
        "a file or project folder of COCO, DeepLabCut, Lightning Pose, SLEAP, YOLO, Label Studio, labelme or CVAT",
        "PATH",
    ),
]
ImagesFolder = Annotated[
    PathLike | None, Flag("folder of the images (default: found from the labels)", "DIR", defines_run=False)
]
DetectorFiles = Annotated[
    tuple[PathLike, PathLike] | None, Flag("an mmdet model that finds boxes", ("CONFIG", "CHECKPOINT"))
]
DetectorClass = Annotated[int, Flag("the detector's class to keep", "N")]
FlipPairs = Annotated[Sequence[str], Flag("keypoints that trade places in a mirror, or none", "LEFT:RIGHT")]
Device = Annotated[str, Flag("cpu, cuda, cuda:N or mps", "D", defines_run=False)]


@dataclass(frozen=True)
class TrainOptions:
    labels: LabelsPath
    work_dir: Annotated[PathLike, Flag("a new folder for the model and the report", "DIR", defines_run=False)]
    _: KW_ONLY
    images: ImagesFolder = None
    unlabeled: Annotated[
        PathLike | Sequence[PathLike], Flag("image folders, videos, COCO .json with boxes", "PATH")
    ] = ()
    start_from: Annotated[PathLike | None, Flag("go on from this work folder or export", "W", name="--from")] = None
    method: Annotated[PathLike, Flag(f"{', '.join(recipes())}, or a recipe file", "M")] = "default"
    val: Annotated[PathLike | None, Flag("labels to validate on", "FILE", excludes="validation")] = None
    val_share: Annotated[float, Flag("share of images to hold out", "F", excludes="validation")] = 0.15
    steps: Annotated[int | None, Flag("default: from the data and the device", "N", excludes="length")] = None
    minutes: Annotated[float | None, Flag("fit the whole run to this time", "N", excludes="length")] = None
    seed: Annotated[int, Flag("of every random draw in training", "S")] = 0
    input_size: Annotated[
        tuple[int, int] | None, Flag("multiples of 32 (default: from the data)", ("WIDTH", "HEIGHT"))
    ] = None
    rotation: Annotated[float | None, Flag("180 for an overhead camera (default: from the data)", "DEGREES")] = None
    flip_pairs: FlipPairs = ()
    max_frames: Annotated[int, Flag("frames to sample from all videos together", "N")] = 1000
    locator: Annotated[
        Literal["auto", "own", "none"], Flag("learn to find the subjects; auto does where they are several or small")
    ] = "auto"
    detector: DetectorFiles = None
    detector_class: DetectorClass = 0
    teacher: Annotated[str, Flag("auto takes DINOv2 where the data needs it; none; or timm/NAME", "T")] = "auto"
    backbone: Annotated[str | None, Flag("timm/NAME, in the place of ResNet-18", "NAME")] = None
    base: Annotated[
        PathLike | None, Flag("an mmpose model: its config, its name in the model zoo, or mmpose::PATH", "CONFIG")
    ] = None
    checkpoint: Annotated[PathLike | None, Flag("that model's weights, to adapt", "FILE")] = None
    cfg_options: Annotated[Mapping[str, Any] | None, Flag("settings of the config to replace", "KEY=VALUE")] = None
    device: Device = "auto"
    compare: Annotated[bool, Flag("also train on the labels alone, and say which is better", defines_run=False)] = False
    resume: Annotated[bool, Flag("go on with the run in the work folder", defines_run=False)] = False

    def __post_init__(self) -> None:
        sides_fit = all(0 < side <= 1024 and side % 32 == 0 for side in self.input_size or ())
        rules = {
            "--val-share must be at least 0 and under 1": 0 <= self.val_share < 1,
            "--steps must be at least 1": self.steps is None or self.steps >= 1,
            "--max-frames must be at least 1": self.max_frames >= 1,
            "--seed must be from 0 to 4294967295": 0 <= self.seed < 2**32,
            "--rotation must be from 0 to 180 degrees": 0 <= (self.rotation or 0) <= 180,
            "--input-size must be multiples of 32, up to 1024": sides_fit,
            "--locator own and --detector both find the subjects, so give one": self.locator != "own"
            or not self.detector,
            "--checkpoint needs its config as --base": self.base or not self.checkpoint,
            "--from, --base and --backbone each choose the model, so give one": (
                sum(map(bool, (self.start_from, self.base, self.backbone))) <= 1
            ),
            "--minutes must be over 0, and --steps left out": (
                self.minutes is None or (0 < self.minutes < math.inf and self.steps is None)
            ),
            "--teacher NAME needs --unlabeled and the default method": (
                self.teacher in ("auto", "none") or (self.pool_paths and self.method == "default")
            ),
            "--compare needs --unlabeled, a semi-supervised method and some validation images": (
                not self.compare or (self.pool_paths and (self.val or self.val_share))
            ),
            f"there is no method '{self.method}'. Choose one of: {', '.join(recipes())}": self.recipe.is_file(),
        }
        for rule, kept in rules.items():
            if not kept:
                raise UserError(f"{rule}.")

    @property
    def recipe(self) -> Path:
        return recipes().get(str(self.method), Path(self.method))

    @property
    def unlabeled_paths(self) -> list[PathLike]:
        return listed(self.unlabeled)

    @property
    def pool_paths(self) -> list[PathLike]:
        """The unlabelled sources that the method uses."""
        return [] if self.method == "supervised" else self.unlabeled_paths

    @property
    def inputs(self) -> list[Path]:
        """Every file and folder that was given to be read."""
        others = self.labels, self.images, self.val, self.start_from, self.base, self.checkpoint, *(self.detector or ())
        return [Path(path).absolute() for path in (*others, *self.pool_paths) if path]
