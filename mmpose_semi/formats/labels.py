"""`read_labels`: tell the format of a file or folder, and hand it to its reader."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..data import Labels, Problem
from ..data.mirroring import with_stated_pairs
from ..data.same_picture import pixel_digest
from ..errors import Fault, UserError
from .coco import read_coco
from .cvat import read_cvat
from .deeplabcut import TABLE_SUFFIXES, project_tables, read_deeplabcut
from .files import PathLike, read_json, read_yaml, require_file, some_of
from .images import read_image
from .label_studio import read_label_studio
from .labelme import read_labelme
from .sleap import read_sleap
from .yolo import read_yolo, read_yolo_texts, text_files

ADDED_FORMATS: dict[str, Callable[[Path, PathLike | None], Labels]] = {}
"""Readers of further formats, by lower-case suffix. Each takes the file, and the folder of its images if given."""

_YAML_SUFFIXES = (".yaml", ".yml")
_ACCEPTED = (
    "Give COCO, Label Studio or labelme JSON, CVAT's XML, a DeepLabCut or Lightning Pose table or project folder, "
    "YOLO's data.yaml or labels folder, or a SLEAP file."
)


def read_labels(
    path: PathLike, images: PathLike | None = None, frames_dir: PathLike | None = None, flip_pairs: Sequence[str] = ()
) -> Labels:
    """Read labels in any supported format. What can't be used is left out and listed in `problems`.

    Args:
        path: A label file or project folder.
        images: The folder of the images. By default they are looked for from the label file.
        frames_dir: Where to save frames that are not image files (SLEAP's). Nothing else is ever written.
        flip_pairs: Keypoints that trade places in a mirror, each as `LEFT:RIGHT`; or `none`.
    """
    path = Path(path)
    labels = _read_folder(path, images, frames_dir) if path.is_dir() else _read_file(path, images, frames_dir)
    if flip_pairs:
        try:
            keypoints = np.array([instance.keypoints for instance in labels.instances])
            labels.skeleton = with_stated_pairs(labels.skeleton, flip_pairs, keypoints)
        except Fault as fault:
            raise UserError(f"--flip-pairs: {fault}.") from None
    return labels


def _read_file(path: Path, images: PathLike | None, frames_dir: PathLike | None) -> Labels:
    suffix = require_file(path).suffix.lower()
    if suffix in ADDED_FORMATS:
        return ADDED_FORMATS[suffix](path, images)
    if suffix in TABLE_SUFFIXES:
        return read_deeplabcut(path, [path], images)
    if suffix == ".slp":
        return read_sleap(path, images, frames_dir)
    if suffix == ".xml":
        return read_cvat(path, images)
    if suffix in _YAML_SUFFIXES:
        settings = read_yaml(path)
        if "kpt_shape" in settings or "train" in settings:
            return read_yolo(path, settings, images)
        if tables := project_tables(path.parent):
            return read_deeplabcut(path.parent, tables, images)
        raise UserError(f"{path}: has no `kpt_shape`, nor DeepLabCut labels beside it. {_ACCEPTED}")
    if suffix == ".json":
        document = read_json(path, any_case=True)
        first = document[0] if isinstance(document, list) and document else document
        keys = first.keys() if isinstance(first, dict) else ()
        if "shapes" in keys:
            return read_labelme(path, [path], images, frames_dir)
        if "data" in keys:
            return read_label_studio(path, document if isinstance(document, list) else [document], images)
        if first is document and ("images" in keys or "categories" in keys):
            return read_coco(path, document, images)
        raise UserError(
            f"{path}: has none of the keys 'images' (COCO), 'data' (Label Studio) and 'shapes' (labelme). {_ACCEPTED}"
        )
    raise UserError(f"{path}: not labels in a known format. {_ACCEPTED}")


def _read_folder(folder: Path, images: PathLike | None, frames_dir: PathLike | None) -> Labels:
    if tables := project_tables(folder):
        return read_deeplabcut(folder, tables, images)
    files = sorted(file for file in (*folder.glob("*"), *folder.glob("annotations/*")) if not file.name.startswith("."))
    beside_images = sorted(file for file in folder.rglob("[!.]*") if file.suffix.lower() == ".json")
    has_settings = any(file.suffix.lower() in _YAML_SUFFIXES for file in files)
    if not has_settings and any(map(_is_labelme, beside_images[:3])):
        return read_labelme(folder, beside_images, images, frames_dir)
    for suffixes in (
        _YAML_SUFFIXES,
        (".json", ".slp", ".xml", ".csv", ".tsv", ".xlsx", *ADDED_FORMATS),
        (".h5", ".hdf5"),
    ):
        found = [file for file in files if file.suffix.lower() in suffixes]
        if len(found) == 1:
            return _read_file(found[0], images, frames_dir)
        if found:
            names = some_of([file.relative_to(folder).as_posix() for file in found])
            raise UserError(f"{folder}: holds {len(found)} files that may be labels ({names}). Give the one to read.")
    if texts := text_files(folder):
        return read_yolo_texts(folder, texts, images)
    if waiting := next(folder.rglob("machinelabels*"), None):
        raise UserError(
            f"{waiting}: holds predictions, and no corrected labels lie beside it. Refine them in DeepLabCut and save."
        )
    raise UserError(f"{folder}: holds no labels. {_ACCEPTED}")


def _is_labelme(file: Path) -> bool:
    """Its shapes come before the picture that it may hold."""
    if not file.is_file():
        return False
    with file.open("rb") as content:
        return b'"shapes"' in content.read(4096).lower()


def without_damaged_images(labels: Labels, digests: bool = False) -> Labels:
    """Decode every image, and note its digest if asked. `read_labels` reads only headers, which cut-off files have."""
    sound, problems = [], list(labels.problems)
    for image in labels.images:
        try:
            pixels = read_image(image.path, image.bits)
            sound.append(replace(image, digest=pixel_digest(pixels)) if digests else image)
        except UserError:
            problems.append(Problem(image.path, "", "cut off or damaged. Replace it, or remove its labels."))
    if not sound:
        raise UserError(f"{problems[-1]} No labelled image can be read.")
    return replace(labels, images=sound, problems=problems)
