"""The options of the commands other than ``train``. Reading them imports no torch, so ``--help`` answers at once."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

from ..formats.files import PathLike
from ..options import Flag
from ..runs.options import DetectorClass, DetectorFiles, Device, FlipPairs, ImagesFolder, LabelsPath

ModelFolder = Annotated[PathLike, Flag("a work folder of 'train', or a folder of 'export'", "W", positional=True)]
Precision = Annotated[Literal["auto", "float32", "bfloat16"], Flag("auto is bfloat16 where the hardware has it")]
Accurate = Annotated[bool, Flag("take the best model of the run, whatever its size")]
WholeFrames = Annotated[bool, Flag("each image is already cropped around its subject")]


@dataclass(frozen=True)
class CheckOptions:
    labels: LabelsPath
    images: ImagesFolder = None
    sheet: Annotated[PathLike | None, Flag("draw labelled samples to this .png or .jpg", "FILE")] = None
    flip_pairs: FlipPairs = ()


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """How to run a trained model."""

    accurate: Accurate = False
    detector: DetectorFiles = None
    detector_class: DetectorClass = 0
    whole_frames: WholeFrames = False
    precision: Precision = "auto"
    device: Device = "auto"


@dataclass(frozen=True)
class PredictOptions(ModelOptions):
    work_dir: ModelFolder
    source: Annotated[
        PathLike | Sequence[PathLike],
        Flag("images, folders, videos, or COCO .json with boxes", "INPUT", positional=True),
    ]
    out: Annotated[PathLike, Flag("a .csv, .h5, .slp, .nwb or .json; or a folder, for one file a video", "PATH")]
    _: KW_ONLY
    format: Annotated[Literal["csv", "h5", "slp", "nwb", "json"] | None, Flag("of a folder's files (default: csv)")] = (
        None
    )
    images: Annotated[PathLike | None, Flag("folder of the images of a COCO file", "DIR")] = None
    render: Annotated[PathLike | None, Flag("draw the keypoints into this .mp4, or into this folder", "PATH")] = None
    subjects: Annotated[int | None, Flag("how many there are at most (default: inferred)", "N")] = None
    raw: Annotated[bool, Flag("do not smooth a video's keypoints")] = False
    uncertainty: Annotated[bool, Flag("add each keypoint's spread in pixels over three more views")] = False
    overwrite: Annotated[bool, Flag("replace output files that exist")] = False


@dataclass(frozen=True)
class EvaluateOptions(ModelOptions):
    work_dir: ModelFolder
    labels: LabelsPath
    _: KW_ONLY
    images: ImagesFolder = None


@dataclass(frozen=True)
class SuggestOptions:
    work_dir: Annotated[
        PathLike, Flag("a work folder of 'train'; with no model yet, a video or a folder", "W", positional=True)
    ]
    count: Annotated[int, Flag("how many frames", "N")]
    out: Annotated[PathLike, Flag("gets a new set of frames and labels", "DIR")]
    _: KW_ONLY
    unlabeled: Annotated[
        PathLike | Sequence[PathLike], Flag("videos and images to choose from (default: the run's pool)", "PATH")
    ] = ()
    device: Device = "auto"


@dataclass(frozen=True)
class ExportOptions:
    config: Annotated[PathLike, Flag("a work folder of 'train', or the config of a run", "CONFIG", positional=True)]
    checkpoint: Annotated[
        PathLike | None, Flag("for a config: one of its iter_N.pth", "CHECKPOINT", positional=True)
    ] = None
    out: Annotated[PathLike | None, Flag("gets config.py and model.pth (required)", "DIR")] = None
    onnx: Annotated[bool, Flag("also write model.onnx")] = False
    accurate: Accurate = False


@dataclass(frozen=True)
class DemoOptions:
    out: Annotated[PathLike, Flag("gets a new folder demo-N", "DIR")] = "work_dirs"
    steps: Annotated[int, Flag("of each of the two runs", "N")] = 2500
    _: KW_ONLY
    device: Device = "auto"
