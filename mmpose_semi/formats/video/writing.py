"""Writing H.264 video, a frame at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from ...drawing import fit_into
from ...errors import UserError
from ..files import DRAWN_BY, PathLike, atomic_path
from .reading import DEFAULT_FPS

_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi")
_LARGE = 1920 * 1200
"""Beyond so many pixels, the encoder's look ahead would take gigabytes, and longer than the network."""


@contextmanager
def video_writer(
    path: PathLike, fps: float | Fraction = DEFAULT_FPS, drawn: bool = False, pixel_aspect: Fraction = Fraction(1)
) -> Iterator[Callable[[np.ndarray | None], None]]:
    """A function that appends a BGR frame, or a black one. The first sets the size, and others are fitted into it.

    The file appears when the block ends without an error. A `drawn` video is marked as our own.
    """
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise UserError(f"{path}: not the name of a video. End it in one of {', '.join(_SUFFIXES)}.")
    with atomic_path(path) as partial, av.open(str(partial.absolute()), "w") as container:
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001))
        stream.codec_context.sample_aspect_ratio = pixel_aspect
        if drawn:
            container.metadata["comment"] = DRAWN_BY
        size: tuple[int, int] | None = None

        lost = 0

        def write(image: np.ndarray | None) -> None:
            nonlocal size, lost
            if image is None and size is None:
                lost += 1
                return
            if image is None:
                image = np.zeros((1, 1, 3), np.uint8)
            if size is None:
                size = (image.shape[1], image.shape[0])
                # The colour format that all players take needs even sides.
                stream.width, stream.height = (side + side % 2 for side in size)
                stream.options = {"preset": "ultrafast" if size[0] * size[1] > _LARGE else "veryfast"}
                for _ in range(lost):
                    write(None)
            padded = cv2.copyMakeBorder(fit_into(image, *size), 0, size[1] % 2, 0, size[0] % 2, cv2.BORDER_REPLICATE)
            planes = cv2.cvtColor(padded, cv2.COLOR_BGR2YUV_I420)  # FFmpeg's conversion takes as long as the encoding
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(planes, np.uint8), format="yuv420p")))

        yield write
        if size is None:
            raise UserError(f"{path}: there are no frames to write. Check the input.")
        container.mux(stream.encode(None))
