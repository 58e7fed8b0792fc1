"""The recordings in a folder. What is passed over is counted and named."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import cv2

from ..console import say
from ..errors import UserError
from .files import WORK_FOLDER_MARKS, PathLike, some_of
from .images import IMAGE_SUFFIXES, is_drawn_image
from .video import VIDEO_SUFFIXES, is_drawn_video, is_video
from .video.stack import is_stack

Kind = Literal["image", "video"]

_DOCUMENTS = re.compile(r"\.(csv|tsv|txt|json|ya?ml|xml|xlsx|h5|hdf5|slp|pickle|pkl|np[yz]|pth?|py|md|html|log|m3u8?)")
_RESULT_FOLDERS = re.compile(r"plot-poses|labeled_videos|(dlc-models|evaluation-results)(-pytorch)?")
_RESULT_VIDEOS = re.compile(r".*(_labeled|DLC.*_full)")
_DRAWN, _UNKNOWN = "with keypoints or plots that a tool drew", "that are neither images nor videos"


def kind_of(file: Path) -> Kind | None:
    suffix = file.suffix.lower()
    if suffix in IMAGE_SUFFIXES:
        return "video" if is_stack(file) else "image"
    if suffix in VIDEO_SUFFIXES:
        return "video"
    if _DOCUMENTS.fullmatch(suffix) or not file.is_file():
        return None
    if suffix not in (".mjpg", ".mjpeg") and cv2.haveImageReader(os.fspath(file)):
        return "image"
    return "video" if is_video(file) else None


def recordings_in(folder: PathLike) -> list[tuple[Path, Kind]]:
    """The images and videos in and below a folder, in natural order."""
    found, passed_over = [], defaultdict(list)
    for file in _files(folder):
        name = file.relative_to(folder)
        if not (kind := kind_of(file)):
            passed_over[_UNKNOWN].append(name)
        elif _is_result(file, name, kind):
            passed_over[_DRAWN].append(name)
        else:
            found.append((file, kind))
    for reason, names in passed_over.items():
        say(f"{folder}: passed over {len(names)} files {reason}: {some_of(names)}.")
    return found


def list_images(folder: PathLike) -> list[Path]:
    """Every file with an image's suffix in and below a folder, in natural order."""
    return [file for file in _files(folder) if file.suffix.lower() in IMAGE_SUFFIXES]


def _is_result(file: Path, name: Path, kind: Kind) -> bool:
    """Whether we drew it, or it has a name that DeepLabCut or Lightning Pose give to what they draw."""
    if any(map(_RESULT_FOLDERS.fullmatch, name.parts[:-1])):
        return True
    if kind == "video":
        return bool(_RESULT_VIDEOS.fullmatch(file.stem)) or is_drawn_video(file)
    home = file.parent
    if name.parent.name.endswith("_labeled"):  # the copies that DeepLabCut's `check_labels` paints
        return home.parent.name == "labeled-data" or home.with_name(home.name.removesuffix("_labeled")).is_dir()
    return is_drawn_image(file)


def _files(folder: PathLike) -> list[Path]:
    if not Path(folder).is_dir():
        raise UserError(f"{folder}: no such folder. Check the path.")
    return sorted(_walk(os.fspath(folder)), key=_natural_order)


def _walk(folder: str) -> Iterator[Path]:
    """Without hidden files and folders, and without work folders."""
    visited = set()
    for parent, folders, files in os.walk(folder, followlinks=True, onerror=_unreadable):
        visited.add(os.path.realpath(parent))  # a link back up would otherwise loop
        if parent != folder and "data" in folders and any(mark in files for mark in WORK_FOLDER_MARKS):
            say(f"{parent}: passed over, as it is a work folder.")
            folders.clear()
            continue
        folders[:] = [f for f in folders if f[0] != "." and os.path.realpath(Path(parent, f)) not in visited]
        yield from (Path(parent, name) for name in files if name[0] != ".")


def _unreadable(error: OSError) -> None:
    say(f"{error.filename}: passed over, as it cannot be read.")


def _natural_order(path: Path) -> tuple[list[list[str | int]], str]:
    pieces = (re.split(r"([0-9]+)", part.casefold()) for part in path.parts)
    return [[int(text) if i % 2 else text for i, text in enumerate(piece)] for piece in pieces], str(path)
