"""Image files: pixels as mmpose sees them, sizes from headers, and the images in a folder."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from ..errors import UserError
from .files import DRAWN_BY, WORK_FOLDER_MARKS, PathLike, atomic_path, require_file

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"})
MAX_PIXELS = 150_000_000

_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"


def read_image(path: PathLike) -> np.ndarray:
    """uint8 BGR pixels (H, W, 3) with the EXIF rotation applied, equal to those of mmpose's `LoadImage`."""
    data = require_file(path).read_bytes()
    with _opened(path, io.BytesIO(data)) as header:
        # OpenCV can fill the rest of a cut-off JPEG with grey, where Pillow objects.
        if data.startswith(_JPEG_START) and not data.endswith(_JPEG_END):
            header.load()
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    if image is None:
        raise _damaged(path)
    return image


def image_size(path: PathLike) -> tuple[int, int]:
    """The (width, height) that `read_image` gives, without decoding the pixels."""
    with _opened(path, require_file(path)) as header:
        width, height = header.size
        # TIFF sizes come turned.
        turned = header.format != "TIFF" and _tags(header).get(ExifTags.Base.Orientation) in _QUARTER_TURNS
    return (height, width) if turned else (width, height)


def write_image(path: PathLike, image: np.ndarray) -> None:
    """Save BGR pixels in the format that the extension names."""
    with atomic_path(_image_name(path)) as partial:
        partial.write_bytes(cv2.imencode(partial.suffix.lower(), image)[1].tobytes())


def write_drawn_image(path: PathLike, image: np.ndarray) -> None:
    """As `write_image`, but marked as our own. It replaces no other file."""
    if _image_name(path).is_file() and not is_drawn_image(path):
        raise UserError(f"{path}: exists, and is not a picture that mmpose-semi drew. Choose another name.")
    tags = Image.Exif()
    tags[ExifTags.Base.Software] = DRAWN_BY
    with atomic_path(path) as partial:
        Image.fromarray(image[..., ::-1]).save(partial, exif=tags)


def is_drawn_image(path: PathLike) -> bool:
    try:
        with _opened(path, Path(path)) as header:
            return _tags(header).get(ExifTags.Base.Software) == DRAWN_BY
    except (UserError, PermissionError):
        return False


def _tags(header: Image.Image) -> Image.Exif:
    return Image.Image.getexif(header)  # the base class reads only the header, where PNG's override decodes the image


def _image_name(path: PathLike) -> Path:
    if Path(path).suffix.lower() not in IMAGE_SUFFIXES:
        raise UserError(f"{path}: not the name of an image. End it in .png or .jpg.")
    return Path(path)


def list_images(folder: PathLike) -> list[Path]:
    """The images in and below a folder, in natural order, without hidden files and folders and without work folders."""
    return list_files(folder, IMAGE_SUFFIXES)


def list_files(folder: PathLike, suffixes: frozenset[str]) -> list[Path]:
    if not Path(folder).is_dir():
        raise UserError(f"{folder}: no such folder. Check the path.")
    found: list[Path] = []
    visited = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        visited.add(os.path.realpath(parent))  # a link back up would otherwise loop
        if parent != os.fspath(folder) and "data" in folders and any(mark in files for mark in WORK_FOLDER_MARKS):
            folders.clear()
            continue
        folders[:] = [f for f in folders if f[0] != "." and os.path.realpath(Path(parent, f)) not in visited]
        found += [Path(parent, f) for f in files if f[0] != "." and os.path.splitext(f)[1].lower() in suffixes]
    return sorted(found, key=_natural_order)


def _natural_order(path: Path) -> tuple[list[list[str | int]], str]:
    pieces = (re.split(r"([0-9]+)", part.casefold()) for part in path.parts)
    return [[int(text) if i % 2 else text for i, text in enumerate(piece)] for piece in pieces], str(path)


@contextmanager
def _opened(path: PathLike, source: Path | io.BytesIO) -> Iterator[Image.Image]:
    too_large = UserError(f"{path}: over the limit of {MAX_PIXELS // 10**6} megapixels. Scale the image down.")
    try:
        with Image.open(source) as header:
            if header.width * header.height > MAX_PIXELS:
                raise too_large
            yield header
    except (UserError, PermissionError):
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        raise _damaged(path) from None


def _damaged(path: PathLike) -> UserError:
    return UserError(f"{path}: not an image, or cut off or damaged. Replace or remove it.")
