"""Writing frames to label next, with keypoints filled in, for a labelling tool to open."""

import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from ..data import Frame, Labels
from ..data.skeleton import Skeleton
from ..errors import UserError
from .coco import write_coco
from .deeplabcut import DEFAULT_SCORER, write_deeplabcut
from .files import PathLike
from .images import write_image
from .yolo import write_yolo


def write_suggestions(
    frames: Iterable[Frame], skeleton: Skeleton, folder: PathLike, format: str, scorer: str | None = None
) -> Path:
    """Save the frames and their labels below `folder`, and return the label file. Formats we can't write get COCO.

    Each call makes a new set (`suggested`, `suggested-2` ...), so nothing is overwritten, even inside a project.
    """
    folder = Path(folder).absolute()
    layouts = (_layout(folder, "suggested" if n == 1 else f"suggested-{n}", format, scorer) for n in count(1))
    image_folder, label_file, *_ = next(paths for paths in layouts if not any(path.exists() for path in paths))
    images = []
    for frame in frames:
        stem = _file_name(frame.name)
        files = (image_folder / (f"{stem}.png" if n == 1 else f"{stem}-{n}.png") for n in count(1))
        file = next(file for file in files if not file.exists())
        write_image(file, frame.picture)
        images.append(Frame(file, frame.width, frame.height, frame.instances))
    if not images:
        raise UserError(f"{folder}: there are no frames left to suggest. Add unlabelled images or videos.")
    labels = Labels(skeleton, images, format, scorer=scorer)
    if format == "deeplabcut":
        write_deeplabcut(labels, label_file)
    elif format == "yolo":
        write_yolo(labels, label_file)
    else:
        write_coco(labels, label_file, image_root=image_folder)
    return label_file


def _layout(folder: Path, name: str, format: str, scorer: str | None) -> tuple[Path, ...]:
    """The image folder, the label file, and whatever else the format writes."""
    if format == "deeplabcut":
        video = folder / "labeled-data" / name
        return video, video / f"CollectedData_{_file_name(scorer or DEFAULT_SCORER)}.csv"
    if format == "yolo":
        return folder / "images" / name, folder / f"{name}.yaml", folder / "labels" / name
    return folder / "images" / name, folder / "annotations" / f"{name}.json"


def _file_name(text: str) -> str:
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", text).strip(". ") or "frame"
