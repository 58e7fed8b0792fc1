"""`read_labels`: tell the format of a file or folder, and hand it to its reader."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..data import Labels, Problem
from ..data.same_picture import pixel_digest
from ..errors import UserError
from .coco import read_coco
from .deeplabcut import CSV_SUFFIXES, HDF_SUFFIXES, project_tables, read_deeplabcut
from .files import PathLike, read_json, read_yaml, require_file
from .images import read_image
from .label_studio import read_label_studio
from .sleap import read_sleap
from .yolo import read_yolo

ADDED_FORMATS: dict[str, Callable[[Path, PathLike | None], Labels]] = {}
"""Readers of further formats, by lower-case suffix. Each takes the file, and the folder of its images if given."""

_YAML_SUFFIXES = (".yaml", ".yml")
_ACCEPTED = (
    "Give COCO keypoints or a Label Studio export (.json), a DeepLabCut table (.csv, .h5) or project folder, "
    "YOLO's data.yaml, or a SLEAP file (.slp)."
)


def read_labels(path: PathLike, images: PathLike | None = None, frames_dir: PathLike | None = None) -> Labels:
    """Read labels in any supported format. What can't be used is left out and listed in `problems`.

    Args:
        path: A label file or project folder.
        images: The folder of the images. By default they are looked for from the label file.
        frames_dir: Where to save frames that are not image files (SLEAP's). Nothing else is ever written.
    """
    path = Path(path)
    if path.is_dir():
        if tables := project_tables(path):
            return read_deeplabcut(path, tables, images)
        path = _only_label_file(path)
    suffix = require_file(path).suffix.lower()
    if suffix in ADDED_FORMATS:
        return ADDED_FORMATS[suffix](path, images)
    if suffix in CSV_SUFFIXES + HDF_SUFFIXES:
        return read_deeplabcut(path, [path], images)
    if suffix == ".slp":
        return read_sleap(path, images, frames_dir)
    if suffix in _YAML_SUFFIXES:
        settings = read_yaml(path)
        if "kpt_shape" in settings:
            return read_yolo(path, settings, images)
        if tables := project_tables(path.parent):
            return read_deeplabcut(path, tables, images)
        raise UserError(f"{path}: has no `kpt_shape`, nor DeepLabCut labels beside it. {_ACCEPTED}")
    if suffix == ".json":
        document = read_json(path)
        if isinstance(document, dict) and "images" in document:
            return read_coco(path, document, images)
        tasks = document if isinstance(document, list) else [document]
        if tasks and isinstance(tasks[0], dict) and "data" in tasks[0]:
            return read_label_studio(path, tasks, images)
    raise UserError(f"{path}: not labels in a known format. {_ACCEPTED}")


def without_damaged_images(labels: Labels, digests: bool = False) -> Labels:
    """Decode every image, and note its digest if asked. `read_labels` reads only headers, which cut-off files have."""
    sound, problems = [], list(labels.problems)
    for image in labels.images:
        try:
            pixels = read_image(image.path)
            sound.append(replace(image, digest=pixel_digest(pixels)) if digests else image)
        except UserError:
            problems.append(Problem(image.path, "", "cut off or damaged. Replace it, or remove its labels."))
    if not sound:
        raise UserError(f"{problems[-1]} No labelled image can be read.")
    return replace(labels, images=sound, problems=problems)


def _only_label_file(folder: Path) -> Path:
    files = sorted(file for file in (*folder.glob("*"), *folder.glob("annotations/*")) if not file.name.startswith("."))
    for suffixes in (_YAML_SUFFIXES, (".json", ".slp", *CSV_SUFFIXES), HDF_SUFFIXES):
        found = [file for file in files if file.suffix.lower() in suffixes]
        if len(found) == 1:
            return found[0]
        if found:
            names = ", ".join(file.relative_to(folder).as_posix() for file in found[:5])
            raise UserError(f"{folder}: holds {len(found)} files that may be labels ({names}). Give the one to read.")
    raise UserError(f"{folder}: holds no labels. {_ACCEPTED}")
