"""Image files: pixels as mmpose sees them, and sizes from headers."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from ..errors import UserError
from .depth import SAMPLED, bits_used, to_8_bits
from .files import DRAWN_BY, PathLike, atomic_path, evenly, require_file

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"})
MAX_PIXELS = 150_000_000

_ONLY_8_BITS = (".jpg", ".jpeg", ".bmp", ".webp")
_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"


def read_image(path: PathLike, bits: int = 0) -> np.ndarray:
    """uint8 BGR pixels (H, W, 3) with the EXIF rotation applied. Of 8 bits, they equal those of mmpose's `LoadImage`.

    Deeper ones are scaled alike throughout their folder. `bits` is the depth expected of the data set.
    """
    pixels = _decoded(path)
    return pixels if pixels.dtype == np.uint8 else to_8_bits(pixels, image_depth(path), bits)


def _decoded(path: PathLike) -> np.ndarray:
    data = require_file(path).read_bytes()
    with opened_image(path, io.BytesIO(data)) as header:
        # OpenCV can fill the rest of a cut-off JPEG with grey, where Pillow objects.
        if data.startswith(_JPEG_START) and not data.endswith(_JPEG_END):
            header.load()
        if header.mode in ("I", "F") and header.format == "TIFF":  # which OpenCV cannot turn into colour
            return np.dstack([np.asarray(header)] * 3)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if pixels is None:
        raise _damaged(path)
    return pixels


def image_depth(path: PathLike) -> int:
    """The bits that the images of this one's folder and suffix use, if they have more than 8. Else 0."""
    path = Path(os.path.abspath(path))
    if path.suffix.lower() in _ONLY_8_BITS or not path.exists():
        return 0
    return _folder_depth(path.parent, path.suffix.lower(), path.parent.stat().st_mtime_ns)


@lru_cache(maxsize=4096)
def _folder_depth(folder: Path, suffix: str, changed: int) -> int:
    files = sorted(file for file in folder.iterdir() if file.suffix.lower() == suffix and file.name[0] != ".")

    def pictures() -> Iterator[np.ndarray]:
        for place in evenly(len(files), SAMPLED):
            with suppress(UserError, OSError):
                yield _decoded(files[place])

    return bits_used(pictures())


def image_size(path: PathLike) -> tuple[int, int]:
    """The (width, height) that `read_image` gives, without decoding the pixels."""
    return image_header(path)[0]


def image_header(path: PathLike) -> tuple[tuple[int, int], str | None]:
    """Its size, and the note that `write_image` was given."""
    with opened_image(require_file(path)) as header:
        width, height = header.size
        # TIFF sizes come turned.
        turned = header.format != "TIFF" and _tags(header).get(ExifTags.Base.Orientation) in _QUARTER_TURNS
        return (height, width) if turned else (width, height), header.info.get(DRAWN_BY)


def write_image(path: PathLike, image: np.ndarray, note: str | None = None) -> None:
    """Save BGR pixels in the format that the extension names. A PNG can hold a note."""
    with atomic_path(_image_name(path)) as partial:
        if note:
            text = PngImagePlugin.PngInfo()
            text.add_text(DRAWN_BY, note, zip=True)
            Image.fromarray(image[..., ::-1]).save(partial, pnginfo=text, compress_level=1)
        else:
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
        with opened_image(path) as header:
            return _tags(header).get(ExifTags.Base.Software) == DRAWN_BY
    except (UserError, PermissionError):
        return False


def _tags(header: Image.Image) -> Image.Exif:
    return Image.Image.getexif(header)  # the base class reads only the header, where PNG's override decodes the image


def _image_name(path: PathLike) -> Path:
    if Path(path).suffix.lower() not in IMAGE_SUFFIXES:
        raise UserError(f"{path}: not the name of an image. End it in .png or .jpg.")
    return Path(path)


@contextmanager
def opened_image(path: PathLike, content: io.BytesIO | None = None) -> Iterator[Image.Image]:
    too_large = UserError(f"{path}: over the limit of {MAX_PIXELS // 10**6} megapixels. Scale the image down.")
    try:
        with Image.open(content or path) as header:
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
