"""Reading YOLO pose data sets."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ...data import Box, Instance, Labels, Problem
from ...data.skeleton import COCO_SIGMAS, MAX_KEYPOINTS, Skeleton, unnamed_keypoints
from ...errors import Fault, UserError
from ..assemble import Draft, assemble, unreadable_file
from ..fields import Entry, list_of, numbers_of, shown, text_of, wrong
from ..files import PathLike, expecting, read_text, some_of
from ..folders import list_images
from ..images import IMAGE_SUFFIXES
from ..locate import image_roots, locate_images

_TRAINED = ("train", "val")
_MAX_RELATIVE = 2  # coordinates are shares of the image's size; far beyond 1 they must be pixels


Subject = tuple[int, Instance]
"""With its class."""


def read_yolo(path: Path, settings: Entry, images: PathLike | None = None) -> Labels:
    """The `train` and `val` splits together. `test` stays unseen."""
    problems: list[Problem] = []
    with expecting("YOLO pose settings", path):
        files = _split_images(path, settings, _TRAINED, problems) if images is None else _images_below(path, images)
        if not files:
            raise UserError(
                f"{path}: `train` and `val` lead to no images. Correct them, or pass the folder as --images."
            )
        texts = {image: _label_file(image, path) for image in files}
        if not any(entry.lower().endswith(".txt") for entry in _splits(settings, _TRAINED)):  # a list may skip some
            problems += [
                Problem(text, "", "no image has this name; left out.") for text in _strays(set(texts.values()))
            ]
        test_images = [] if images else sorted(set(_split_images(path, settings, ["test"], [])) - set(files))
    return replace(_read(path, settings, texts, problems), test_images=test_images)


def text_files(folder: Path) -> list[Path]:
    """The label files in or below a folder, or below its `labels`."""
    root = folder / "labels" if (folder / "labels").is_dir() else folder
    files = sorted(file for file in root.rglob("[!.]*") if file.suffix.lower() == ".txt")
    return [file for file in files if file.name.lower() != "classes.txt" and not file.name.lower().startswith("readme")]


def read_yolo_texts(folder: Path, files: Sequence[Path], images: PathLike | None) -> Labels:
    """Label files without settings. Those in a folder named `test` stay unseen."""
    problems, texts, test_images, listing = list[Problem](), {}, [], cache(_images_by_stem)
    for text in (Path(os.path.abspath(file)) for file in files):
        before, found, after = text.as_posix().rpartition("/labels/")
        homes = [Path(f"{before}/images/{after}").parent, text.parent] if found else [text.parent]
        homes = (
            [Path(os.path.abspath(images), after if found else "").parent, Path(os.path.abspath(images))]
            if images
            else homes
        )
        if not (image := next(filter(None, (listing(home).get(text.stem) for home in homes)), None)):
            problems.append(Problem(text, "", "no image has this name; left out."))
        elif "test" in text.relative_to(os.path.abspath(folder)).parts:
            test_images.append(image)
        else:
            texts[image] = text
    if not texts:
        raise UserError(f"{folder}: has {len(files)} YOLO text files, but no images of their names. Pass --images.")
    return replace(_read(folder, {}, texts, problems), test_images=test_images)


def _images_by_stem(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in folder.glob("*") if file.suffix.lower() in IMAGE_SUFFIXES}


def _read(source: Path, settings: Entry, texts: dict[Path, Path], problems: list[Problem]) -> Labels:
    with expecting("YOLO pose settings", source):
        rows = {image: _rows(text, problems) for image, text in texts.items()}
        count, width = _shape(settings, [numbers for own in rows.values() for numbers in own.values()], source)
        lines = {image: list(_subjects(texts[image], own, count, width, problems)) for image, own in rows.items()}
        posed = Counter(kind for subjects in lines.values() for kind, one in subjects if one.labeled.any())
        main = max(posed, key=posed.__getitem__, default=0)
        wanted = {kind for kind in posed if _keypoint_names(settings, kind) == _keypoint_names(settings, main)}
        skeleton = _skeleton(settings, count, main)
    if others := Counter(kind for subjects in lines.values() for kind, _ in subjects if kind not in wanted):
        message = f"classes with other or no keypoints ({some_of(sorted(others))}) are left out: {others.total()}."
        problems.append(Problem(source, "", message))
    drafts = [
        Draft(texts[image], "", image, [instance for kind, instance in subjects if kind in wanted], relative=True)
        for image, subjects in lines.items()
    ]
    kept = {key: settings[key] for key in ("names", "kpt_names", "flip_idx") if settings.get(key)}
    return assemble(source, "yolo", skeleton, drafts, problems, {**kept, "class": main, "width": width})


def _shape(settings: Entry, rows: list[list[float]], source: Path) -> tuple[int, int]:
    """The number of keypoints, and of numbers for each: as stated, or else as most rows have them."""
    if "kpt_shape" in settings:
        shape = numbers_of(settings, "kpt_shape").tolist()
        if len(shape) != 2 or shape[1] not in (2, 3) or not 1 <= shape[0] <= MAX_KEYPOINTS:
            raise wrong("kpt_shape", settings["kpt_shape"], f"[1 to {MAX_KEYPOINTS} keypoints, 2 or 3]")
        return int(shape[0]), int(shape[1])
    length = Counter(map(len, rows)).most_common(1)[0][0] - 5 if rows else 0
    thirds = {value for row in rows if len(row) == length + 5 for value in row[7::3]}
    width = 3 if length % 3 == 0 and thirds <= {0, 1, 2} else 2
    if length < 2 or length % width:
        raise UserError(
            f"{source}: its YOLO rows have {length + 5 if rows else 0} numbers, which is not a class, a box, "
            "and 2 or 3 for each keypoint. Give the data.yaml of a pose data set."
        )
    return length // width, width


def _splits(settings: Entry, names: Sequence[str]) -> list[str]:
    values = [settings.get(split) or [] for split in names]
    entries = [str(entry) for value in values for entry in (value if isinstance(value, list) else [value])]
    return [entry.replace("\\", "/") for entry in entries if entry not in ("null", "~")]


def _strays(texts: set[Path]) -> list[Path]:
    """The other label files in the folders of those that have an image."""
    beside = {text for folder in {text.parent for text in texts} for text in folder.glob("[!.]*.txt")}
    return sorted(text for text in beside - texts if text.name != "classes.txt")


def _split_images(path: Path, settings: Entry, splits: Sequence[str], problems: list[Problem]) -> list[Path]:
    here = Path(os.path.abspath(path)).parent
    # `path` often names a folder on another machine, and Roboflow starts its splits with a `../` too many.
    roots = [here / text_of(settings, "path", "").replace("\\", "/"), here]
    files = []
    for entry in _splits(settings, splits):
        parts = [part for part in entry.split("/") if part not in ("", "..")]
        tails = ["/".join(parts[start:]) for start in range(max(len(parts) - 1, 1))]
        candidates = (Path(os.path.normpath(root / tail)) for tail in (*tails[:1], entry, *tails[1:]) for root in roots)
        found = next((candidate for candidate in candidates if os.path.exists(candidate)), None)
        if found is None:
            problems.append(Problem(path, "", f"the split '{entry}' does not exist; left out."))
        elif found.is_dir():
            files += list_images(found)
        else:
            files += locate_images(
                [line for line in read_text(found).splitlines() if line.strip()], [found.parent, *roots]
            )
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
    return next((place for place in spellings if os.path.isfile(place)), places[0])


def _rows(path: Path, problems: list[Problem]) -> dict[int, list[float]]:
    if not os.path.isfile(path) or path.stat().st_size == 0:
        return {}
    try:
        lines = read_text(path).splitlines()
    except UserError as error:
        problems.append(unreadable_file(path, error))
        return {}
    rows = {}
    for row, line in enumerate(lines, 1):
        try:
            if numbers := [float(word.replace(",", ".")) for word in line.split()]:
                rows[row] = numbers
        except ValueError:
            problems.append(Problem(path, f"row {row}", f"{shown(line)} is not numbers with spaces between; left out."))
    return rows


def _subjects(
    path: Path, rows: dict[int, list[float]], count: int, width: int, problems: list[Problem]
) -> Iterator[Subject]:
    for row, numbers in rows.items():
        try:
            yield _subject(numbers, count, width)
        except Fault as fault:
            problems.append(Problem(path, f"row {row}", f"{fault}; left out."))


def _subject(numbers: list[float], count: int, width: int) -> Subject:
    if len(numbers) != 5 + count * width:
        raise Fault(f"{len(numbers)} numbers, where kpt_shape [{count}, {width}] needs {5 + count * width}")
    kind, x, y, w, h = numbers[:5]
    points = np.reshape(numbers[5:], (count, width))
    if width == 2:
        points = np.column_stack([points, 2 * ((points >= 0).all(axis=1) & points.any(axis=1))])
    if not np.isfinite(numbers[:5]).all():
        raise Fault("the box is not a number")
    if max(x, y, w, h) > _MAX_RELATIVE or (points[points[:, 2] > 0, :2] > _MAX_RELATIVE).any():
        raise Fault("coordinates must be shares of the image's size, from 0 to 1, not pixels")
    return int(kind), Instance(points, Box(x - w / 2, y - h / 2, w, h))


def _keypoint_names(settings: Entry, kind: int) -> list[Any]:
    names = settings.get("kpt_names") or []
    if isinstance(names, dict):
        names = names.get(str(kind)) or next(iter(names.values()))
    return list_of(dict(kpt_names=names), "kpt_names")


def _skeleton(settings: Entry, count: int, kind: int) -> Skeleton:
    flips = (
        [int(index) for index in numbers_of(settings, "flip_idx")] if settings.get("flip_idx") else list(range(count))
    )
    if sorted(flips) != list(range(count)) or any(flips[other] != index for index, other in enumerate(flips)):
        raise Fault(f"flip_idx must swap pairs among the keypoints 0 to {count - 1}")
    names = _keypoint_names(settings, kind)
    if not names:
        is_coco = count == len(COCO_SIGMAS) and flips == Skeleton.from_names(COCO_SIGMAS).flip_indices
        names = list(COCO_SIGMAS) if is_coco else unnamed_keypoints(count)
    if len(names) != count:
        raise Fault(f"kpt_names has {len(names)} names for {count} keypoints")
    pairs = [(index, other) for index, other in enumerate(flips) if index < other]
    return Skeleton.from_names(
        names,
        sigmas=numbers_of(settings, "kpt_oks_sigmas").tolist() if settings.get("kpt_oks_sigmas") else None,
        flip_pairs=pairs,
    )
