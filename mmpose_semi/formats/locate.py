"""Finding the images that a label file names, after the project has moved to another folder or system."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from ..errors import UserError
from .files import PathLike

_AS_WRITTEN = Path(os.sep)
"""Among the roots, it stands for an absolute name as it is."""


def image_roots(label_file: Path, images: PathLike | None) -> list[Path]:
    """The folders that image names may be relative to: `images` if given, else none and the usual layouts."""
    if images is not None:
        if not Path(images).is_dir():
            raise UserError(f"{images}: no such folder. Give --images the folder that holds the images.")
        return [Path(os.path.abspath(images))]
    here = Path(os.path.abspath(label_file)).parent
    above = here.parent
    split = label_file.stem.removeprefix("person_keypoints_").removeprefix("instances_")
    return [
        _AS_WRITTEN,
        here,
        here / split,
        here / "images",
        above / "images" / split,
        above / split,
        above / "images",
        above,
        above.parent,
    ]


def locate_images(names: Sequence[str], roots: Sequence[Path]) -> list[Path]:
    """An absolute path for each name; for an image that is not found, the likeliest one.

    Names from one folder are looked up together, in the folder that holds most of them. So a deleted image is
    reported as missing, and is not replaced by a namesake from elsewhere.
    """
    split = [name.strip().replace("\\", "/").rpartition("/") for name in names]
    by_folder: dict[str, set[str]] = defaultdict(set)
    for folder, slash, file in split:
        by_folder[folder + slash].add(file)
    uses = Counter(file for files in by_folder.values() for file in files)
    listing = cache(_listing)

    def actual_name(folder: Path, name: str) -> str | None:
        return listing(folder).get(name) or listing(folder).get(_folded(name))

    def descend(root: Path, parts: Sequence[str]) -> Path:
        for part in parts:
            root = root.parent if part == ".." else root / (actual_name(root, part) or part)
        return root

    def candidates(folder: str, files: set[str]) -> Iterator[Path]:
        parts = [part for part in folder.split("/") if part not in ("", ".")]
        # Without its folder, a name that several folders share could be the wrong image.
        shortest = 1 if parts and any(uses[file] > 1 for file in files) else 0
        if os.path.isabs(folder) and _AS_WRITTEN in roots:
            yield Path(folder)
        for length in range(len(parts), shortest - 1, -1):
            yield from (descend(root, parts[len(parts) - length :]) for root in roots if root is not _AS_WRITTEN)
        if os.path.isabs(folder):
            yield Path(folder)

    homes = {}
    for folder, files in by_folder.items():
        best = -1
        for candidate in candidates(folder, files):
            found = sum(actual_name(candidate, file) is not None for file in files)
            if found > best:
                best, homes[folder] = found, candidate
            if found == len(files):
                break
    located = ((homes[folder + slash], file) for folder, slash, file in split)
    return [home / (actual_name(home, file) or file) for home, file in located]


def _listing(folder: Path) -> dict[str, str]:
    """A folder's entries, by exact name and by the name that Windows and macOS would also accept."""
    try:
        entries = os.listdir(folder)
    except (OSError, ValueError):
        return {}
    return {_folded(entry): entry for entry in entries} | {entry: entry for entry in entries}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
