"""A TIFF file of several pages of one size is a video."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from ...errors import UserError
from ..files import PathLike, require_file
from ..images import opened_image

_SUFFIXES = (".tif", ".tiff")


def is_stack(path: PathLike) -> bool:
    if Path(path).suffix.lower() in _SUFFIXES:
        with suppress(UserError, EOFError, PermissionError), opened_image(path) as pages:
            size = pages.size
            pages.seek(1)
            return pages.size == size  # a smaller page is a preview
    return False


def stack_length(path: PathLike) -> int:
    length = 0
    with opened_image(require_file(path)) as pages, suppress(EOFError, OSError, SyntaxError, ValueError, TypeError):
        while True:  # a cut-off file has the pages before the cut
            pages.seek(length)
            length += 1
    return length


def stack_pages(path: PathLike, chosen: Sequence[int]) -> Iterator[tuple[int, np.ndarray]]:
    """BGR, in the file's own depth. Pages that are damaged are left out."""
    with opened_image(path) as pages:
        for number in chosen:
            with suppress(OSError, SyntaxError, ValueError):
                pages.seek(number)
                yield number, _pixels(pages)


def _pixels(page: Image.Image) -> np.ndarray:
    if page.mode[0] in "IF":
        grey = np.asarray(page)
        return np.dstack([grey.astype(grey.dtype.newbyteorder("="))] * 3)
    return np.ascontiguousarray(np.asarray(page.convert("RGB"))[..., ::-1])
