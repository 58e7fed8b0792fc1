"""Reading a work folder's COCO files back, also after its project has moved."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..data import Frame, Labels
from ..formats.boxes import boxed_frames
from ..formats.coco import read_coco
from ..formats.files import read_json, write_text
from ..formats.locate import locate_images
from ..inference.description import ROLES, Role
from .work_folder import WorkFolder

_FOLDERS_ABOVE = 3


def stored_frames(folder: WorkFolder, role: Role) -> list[Frame]:
    """With their boxes. A video's frame is named by its video, but read as saved."""
    if not folder.file_of(role).exists():
        return []
    document = _document(folder, role)
    return _with_origins(boxed_frames(folder.file_of(role), document, folder.data), document, folder)


def stored_labels(folder: WorkFolder, role: Role) -> Labels:
    document = _document(folder, role)
    labels = read_coco(folder.file_of(role), document, folder.data)
    return replace(labels, images=_with_origins(labels.images, document, folder))


def relink_images(folder: WorkFolder, inputs: Sequence[Path]) -> None:
    """Point the files at where their images are now: near the work folder, or near one of the inputs."""
    for role in ROLES:
        if (file := folder.file_of(role)).exists() and (document := _document(folder, role, inputs)) != read_json(file):
            write_text(file, json.dumps(document))


def _document(folder: WorkFolder, role: Role, inputs: Sequence[Path] = ()) -> dict[str, Any]:
    document = read_json(folder.file_of(role))
    lost = [entry for entry in document["images"] if not os.path.exists(folder.data / entry["file_name"])]
    roots = dict.fromkeys(root for path in (folder.path, *inputs) for root in (path, *path.parents[:_FOLDERS_ABOVE]))
    for entry, found in zip(lost, locate_images([entry["file_name"] for entry in lost], list(roots)), strict=True):
        if found.exists():
            entry["file_name"] = str(found)
    return document


def _with_origins(frames: Sequence[Frame], document: dict[str, Any], folder: WorkFolder) -> list[Frame]:
    if bits := folder.record().bits:
        frames = [replace(frame, bits=bits) for frame in frames]
    origins = {entry["id"]: entry for entry in document["images"] if "video" in entry}
    return [
        replace(frame, video=Path(entry["video"]), number=entry["frame"]) if (entry := origins.get(frame.id)) else frame
        for frame in frames
    ]
