"""YOLO pose, as Ultralytics and Roboflow lay it out: a YAML file, and a text file for each image."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ..data import Box, Instance, Labels, Problem
from ..data.skeleton import COCO_SIGMAS, MAX_KEYPOINTS, Skeleton, unnamed_keypoints
from ..errors import UserError
from .assemble import Draft, assemble
from .files import PathLike, expecting, read_text, write_text
from .images import list_images
from .locate import image_roots, locate_images

_MAX_RELATIVE = 2  # coordinates are shares of the image's size; far beyond 1 they must be pixels


def read_yolo(path: Path, settings: dict[str, Any], images: PathLike | None = None) -> Labels:
    """The `train` and `val` splits together. `test` stays unseen."""
    problems: list[Problem] = []
    with expecting("YOLO pose settings", path):
        count, width = map(int, settings["kpt_shape"])
        if width not in (2, 3) or not 0 < count <= MAX_KEYPOINTS:
            raise ValueError(f"kpt_shape must be [1 to {MAX_KEYPOINTS} keypoints, 2 or 3]")
        files = _split_images(path, settings, problems) if images is None else _images_below(path, images)
        texts = {image: _label_file(image, path) for image in files}
        lines = {image: _read_lines(text, count, width, problems) for image, text in texts.items()}
        classes = Counter(kind for subjects in lines.values() for kind, _ in subjects)
        wanted = max(classes, key=classes.__getitem__, default=0)
        skeleton = _skeleton(settings, count, wanted)
    if len(classes) > 1:
        message = f"only class {wanted} is read; subjects of others left out: {classes.total() - classes[wanted]}."
        problems.append(Problem(path, "", message))
    if not any(entry.lower().endswith(".txt") for entry in _splits(settings)):  # a list may skip images on purpose
        problems += [Problem(text, "", "no image has this name; left out.") for text in _strays(set(texts.values()))]
    drafts = [
        Draft(texts[image], "", image, [instance for kind, instance in subjects if kind == wanted], relative=True)
        for image, subjects in lines.items()
    ]
    return assemble(path, "yolo", skeleton, drafts, problems)


def _splits(settings: dict[str, Any]) -> list[str]:
    values = [settings.get(split) or [] for split in ("train", "val")]
    entries = [entry for value in values for entry in (value if isinstance(value, list) else [value])]
    return [entry.replace("\\", "/") for entry in entries if entry not in ("null", "~")]


def _strays(texts: set[Path]) -> list[Path]:
    """The other label files in the folders of those that have an image."""
    beside = {text for folder in {text.parent for text in texts} for text in folder.glob("[!.]*.txt")}
    return sorted(text for text in beside - texts if text.name != "classes.txt")


def _split_images(path: Path, settings: dict[str, Any], problems: list[Problem]) -> list[Path]:
    here = Path(os.path.abspath(path)).parent
    # `path` often names a folder on another machine, and Roboflow starts its splits with a `../` too many.
    roots = [here / settings.get("path", "").replace("\\", "/"), here]
    files = []
    for entry in _splits(settings):
        parts = [part for part in entry.split("/") if part not in ("", "..")]
        tails = ["/".join(parts[start:]) for start in range(max(len(parts) - 1, 1))]
        candidates = (Path(os.path.normpath(root / tail)) for tail in (*tails[:1], entry, *tails[1:]) for root in roots)
        found = next((candidate for candidate in candidates if candidate.exists()), None)
        if found is None:
            problems.append(Problem(path, "", f"the split '{entry}' does not exist; left out."))
        elif found.is_dir():
            files += list_images(found)
        else:
            files += locate_images(
                [line for line in read_text(found).splitlines() if line.strip()], [found.parent, *roots]
            )
    if not files:
        raise UserError(f"{path}: `train` and `val` lead to no images. Correct them, or pass the folder as --images.")
    return list(dict.fromkeys(files))


def _images_below(path: Path, images: PathLike) -> list[Path]:
    if files := list_images(image_roots(path, images)[0]):
        return files
    raise UserError(f"{images}: holds no images. Give --images the folder that holds them.")


def _label_file(image: Path, settings_file: Path) -> Path:
    """In `labels` where the image is in `images`; else beside the image, or in `labels` beside the settings."""
    before, found, after = image.with_suffix(".txt").as_posix().rpartition("/images/")
    name, labels = image.with_suffix(".txt").name, Path(os.path.abspath(settings_file)).parent / "labels"
    places = [Path(f"{before}/labels/{after}"), labels / after] if found else []
    places += [image.with_name(name), labels / image.parent.name / name, labels / name]
    spellings = (place.with_suffix(suffix) for place in places for suffix in (".txt", ".TXT"))
    return next((place for place in spellings if place.is_file()), places[0])


def _read_lines(path: Path, count: int, width: int, problems: list[Problem]) -> list[tuple[int, Instance]]:
    if not path.is_file() or path.stat().st_size == 0:
        return []
    subjects = []
    for row, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip():
            try:
                subjects.append(_subject(line, count, width))
            except (ValueError, OverflowError) as error:
                problems.append(Problem(path, f"row {row}", f"{error}; left out."))
    return subjects


def _subject(line: str, count: int, width: int) -> tuple[int, Instance]:
    numbers = [float(word.replace(",", ".")) for word in line.split()]
    if len(numbers) != 5 + count * width:
        raise ValueError(f"{len(numbers)} numbers, where kpt_shape [{count}, {width}] needs {5 + count * width}")
    kind, x, y, w, h = numbers[:5]
    points = np.reshape(numbers[5:], (count, width))
    if width == 2:
        points = np.column_stack([points, 2 * ((points >= 0).all(axis=1) & points.any(axis=1))])
    if not np.isfinite(numbers[:5]).all():
        raise ValueError("the box is not a number")
    if max(x, y, w, h) > _MAX_RELATIVE or (points[points[:, 2] > 0, :2] > _MAX_RELATIVE).any():
        raise ValueError("coordinates must be shares of the image's size, from 0 to 1, not pixels")
    return int(kind), Instance(points, Box(x - w / 2, y - h / 2, w, h))


def _skeleton(settings: dict[str, Any], count: int, kind: int) -> Skeleton:
    flips = [int(index) for index in settings.get("flip_idx") or range(count)]
    if sorted(flips) != list(range(count)) or any(flips[other] != index for index, other in enumerate(flips)):
        raise ValueError(f"flip_idx must swap pairs among the keypoints 0 to {count - 1}")
    names = settings.get("kpt_names")
    if isinstance(names, dict):
        names = names.get(str(kind)) or next(iter(names.values()), None)
    if not names:
        is_coco = count == len(COCO_SIGMAS) and flips == Skeleton.from_names(COCO_SIGMAS).flip_indices
        names = list(COCO_SIGMAS) if is_coco else unnamed_keypoints(count)
    if len(names) != count:
        raise ValueError(f"kpt_names has {len(names)} names for {count} keypoints")
    pairs = [(index, other) for index, other in enumerate(flips) if index < other]
    return Skeleton.from_names(names, sigmas=settings.get("kpt_oks_sigmas") or None, flip_pairs=pairs)


def write_yolo(labels: Labels, path: Path) -> None:
    """Write the settings to `path` and a text file for each image, which lie in `images/<split>/` beside it."""
    split = labels.images[0].path.parent.name
    for image in labels.images:
        size, lines = np.array([image.width, image.height]), []
        for instance in image.instances:
            corner, extent = np.reshape(instance.usable_box(image.size), (2, 2)) / size
            # Ultralytics discards an image with any coordinate beyond its edge.
            low, high = corner.clip(0, 1), (corner + extent).clip(0, 1)
            words = ["0", *(f"{number:.6f}" for number in (*(low + high) / 2, *(high - low)))]
            for (x, y), v in zip((instance.keypoints[:, :2] / size).clip(0, 1), instance.keypoints[:, 2], strict=True):
                words.append(f"{x:.6f} {y:.6f} {v:.0f}")
            lines.append(" ".join(words) + "\n")
        write_text(path.parent / "labels" / split / f"{image.path.stem}.txt", "".join(lines))
    skeleton = labels.skeleton
    settings: dict[str, Any] = dict(train=f"images/{split}", val=f"images/{split}", kpt_shape=[len(skeleton.names), 3])
    if skeleton.mirror:
        settings["flip_idx"] = skeleton.flip_indices
    settings |= dict(names={0: "subject"}, kpt_names={0: list(skeleton.names)})
    write_text(path, yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None))
