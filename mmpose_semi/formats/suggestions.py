"""Frames to label next, with keypoints filled in, as the tool that the labels came from opens them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from ..data import Frame, Labels
from ..errors import UserError
from .assemble import suggestion_note
from .coco import write_coco
from .cvat import write_cvat
from .deeplabcut.writing import write_lightning_pose, write_machine_labels
from .files import PathLike
from .images import read_image, write_image
from .label_studio import write_label_studio
from .labelme import write_labelme
from .sleap import write_sleap
from .video import frame_size, has_variable_rate
from .yolo import write_yolo

_KEEP_PREDICTIONS_APART = ("deeplabcut", "sleap", "label_studio")
"""In other tools a prediction looks like a label, so each image notes what was filled in."""


def write_suggestions(frames: Iterable[Frame], project: Labels, folder: PathLike) -> Path:
    """Save frames that hold their pixels below `folder`, in the format and schema of `project`'s labels.

    Returns the label file, or the folder of several. Nothing is overwritten, even inside a project.
    """
    folder, format = Path(folder).absolute(), project.format
    layouts = (_layout(folder, "suggested" if n == 1 else f"suggested-{n}", format) for n in count(1))
    image_folder, label_file, *_ = next(paths for paths in layouts if not any(path.exists() for path in paths))
    labels = replace(project, images=[_saved(frame, image_folder, format) for frame in frames])
    if not labels.images:
        raise UserError(f"{folder}: there are no frames left to suggest. Add unlabelled images or videos.")
    if order := project.schema.get("project_order"):
        labels = labels.in_order(order)
    if format == "deeplabcut":
        first, *others = write_machine_labels(labels)
        return first.parents[1] if others else first
    writers = {
        "lightning_pose": lambda: write_lightning_pose(labels, label_file),
        "yolo": lambda: write_yolo(labels, label_file),
        "sleap": lambda: write_sleap(labels, label_file),
        "label_studio": lambda: write_label_studio(labels, label_file, folder),
        "labelme": lambda: write_labelme(labels),
        "cvat": lambda: write_cvat(labels, label_file),
    }
    writers.get(format, lambda: write_coco(labels, label_file, image_root=image_folder))()
    return label_file


def write_unlabeled(frames: Iterable[Frame], folder: PathLike) -> Path:
    """Only the pictures, laid out as in a DeepLabCut project. Returns the folder that holds their folders."""
    home = Path(folder).absolute() / "labeled-data"
    if not [_saved(frame, home / "suggested", "deeplabcut") for frame in frames]:
        raise UserError("none of the images or videos could be read. Check the path.")
    return home


def _layout(folder: Path, name: str, format: str) -> tuple[Path, ...]:
    """The image folder, the label file, and whatever else the format writes."""
    images = folder / "images" / name
    layouts = {
        "deeplabcut": (folder / "labeled-data" / name,) * 2,  # each frame goes to its own video's folder instead
        "lightning_pose": (folder / "labeled-data" / name, folder / f"{name}.csv"),
        "yolo": (images, folder / f"{name}.yaml", folder / "labels" / name),
        "sleap": (images, folder / f"{name}.slp"),
        "label_studio": (images, folder / f"{name}.json"),
        "labelme": (folder / name,) * 2,
        "cvat": (folder / name / "images", folder / name / "annotations.xml"),
    }
    return layouts.get(format, (images, folder / "annotations" / f"person_keypoints_{name}.json"))


def _saved(frame: Frame, folder: Path, format: str) -> Frame:
    saved = Frame(frame.path, frame.width, frame.height, frame.instances)
    if format == "sleap" and _is_found_in_its_video(frame):  # so that SLEAP merges it into the project's own video
        return replace(saved, video=frame.video, number=frame.number)
    stem = frame.name
    if format == "deeplabcut":
        folder = folder.with_name(_file_name(frame.video.stem if frame.video else frame.path.parent.name))
        stem = f"img{frame.number:06}" if frame.video else stem
        if frame.path.parent == folder and read_image(frame.path).shape == frame.picture.shape:
            return saved  # it is one of the project's own frames
    file = next(file for file in _numbered(folder, _file_name(stem)) if not file.exists())
    write_image(file, frame.picture, None if format in _KEEP_PREDICTIONS_APART else suggestion_note(frame.instances))
    return replace(saved, path=file)


def _is_found_in_its_video(frame: Frame) -> bool:
    video = frame.video
    return bool(video and video.is_file() and frame_size(video) == frame.size and not has_variable_rate(video))


def _numbered(folder: Path, stem: str) -> Iterator[Path]:
    return (folder / (f"{stem}.png" if number == 1 else f"{stem}-{number}.png") for number in count(1))


def _file_name(text: str) -> str:
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", text).strip(". ") or "frame"
