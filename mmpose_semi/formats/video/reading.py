"""Upright 8-bit BGR frames of a video or a stack."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import islice

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from ...console import say
from ...errors import UserError
from ..depth import SAMPLED, bits_used, to_8_bits
from ..files import DRAWN_BY, PathLike, evenly
from ..images import image_size
from .container import damaged, opened
from .decoding import Decoder
from .index import read_index
from .stack import is_stack, stack_length, stack_pages

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".ts", ".wmv", ".flv", ".h264", ".gif"}
)
"""A file with another suffix is a video too if it decodes. One of these that does not is damaged."""
DEFAULT_FPS = Fraction(30)

_LONG_VIDEO = 10_000  # frames
_ROWS_A_THREAD = 720  # on fewer, the threads that convert colours cost more than they save

Frames = Iterator[tuple[int, np.ndarray | None]]
"""Each frame's number and pixels, or ``None`` for a frame that is lost to damage."""
_Pictures = Iterator[tuple[int, np.ndarray]]


@dataclass(frozen=True)
class VideoInfo:
    """What the header claims: `frames` (or 0) is good for a progress bar. `pixel_aspect` is of the upright frames."""

    fps: Fraction
    frames: int
    pixel_aspect: Fraction = Fraction(1)


@dataclass(frozen=True)
class _Reader:
    """`read` gives the chosen frames or all, in the file's own depth. `quick` ones decode without any other."""

    path: PathLike
    length: int
    read: Callable[[Sequence[int] | None], _Pictures]
    is_deep: bool
    quick: Sequence[int] = ()
    met_damage: Callable[[], bool] = lambda: True

    @classmethod
    def of(cls, path: PathLike) -> "_Reader":
        if is_stack(path):
            length = stack_length(path)
            return cls(
                path, length, lambda chosen: stack_pages(path, range(length) if chosen is None else chosen), True
            )
        decoder = Decoder(path, index := read_index(path))

        def read(chosen: Sequence[int] | None) -> _Pictures:
            converter = VideoReformatter()  # or each frame would set one up, which takes longer than decoding it
            return ((number, _upright(frame, converter)) for number, frame in decoder.frames(chosen))

        keys = np.sort(index.numbers[index.keys]).tolist()
        return cls(path, index.frames, read, _is_deep(path), keys, lambda: decoder.met_damage)

    def depth(self) -> int:
        return bits_used(pixels for _, pixels in self.read(evenly(self.length, SAMPLED))) if self.is_deep else 0

    def frames(self, chosen: Sequence[int] | None, bits: int) -> Frames:
        scaled = partial(to_8_bits, recording=self.depth(), expected=bits)
        if chosen is None:
            following = 0
            for number, pixels in self.read(None):
                if number >= following:
                    yield from self._lost(range(following, number))
                    yield number, scaled(pixels)
                    following = number + 1
            # Some packets give no frame: those before the first key frame, or each second field of an interlaced video.
            yield from self._lost(range(following, self.length) if self.met_damage() else ())
        else:
            waiting = set(chosen)
            for number, pixels in self.read(chosen):
                waiting.discard(number)
                yield number, scaled(pixels)
            yield from self._lost(sorted(waiting))

    def _lost(self, numbers: Sequence[int]) -> Frames:
        if numbers:
            say(f"{self.path}: {len(numbers)} frames from {numbers[0]} to {numbers[-1]} are damaged, and not used.")
        return ((number, None) for number in numbers)


def is_video(path: PathLike) -> bool:
    """Whether its content is moving pictures, whatever its name."""
    try:
        with opened(path) as (container, stream):
            is_still = container.format.name.endswith("_pipe") and container.format.name != "jpeg_pipe"
            return not is_still and not stream.disposition & stream.disposition.attached_pic
    except UserError:
        return False


def is_drawn_video(path: PathLike) -> bool:
    try:
        with opened(path) as (container, _):
            return DRAWN_BY in container.metadata.values()
    except UserError:
        return False


def has_variable_rate(path: PathLike) -> bool:
    return not is_stack(path) and not read_index(path).has_constant_rate


def video_info(path: PathLike) -> VideoInfo:
    if is_stack(path):
        return VideoInfo(DEFAULT_FPS, stack_length(path))
    with opened(path) as (container, stream):
        rate, aspect = stream.average_rate or stream.guessed_rate or DEFAULT_FPS, stream.sample_aspect_ratio or 1
        fps, pixel_aspect = (Fraction(ratio.numerator, ratio.denominator) for ratio in (rate, aspect))
        frames = stream.frames or round((container.duration or 0) / av.time_base * fps)
        if pixel_aspect != 1 and any(round(frame.rotation / 90) % 2 for frame in islice(container.decode(stream), 1)):
            pixel_aspect = 1 / pixel_aspect
    return VideoInfo(fps, frames, pixel_aspect)


def frame_size(path: PathLike) -> tuple[int, int]:
    """Of the upright frames."""
    if is_stack(path):
        return image_size(path)
    with opened(path) as (container, stream):
        for frame in container.decode(stream):
            return (frame.height, frame.width) if round(frame.rotation / 90) % 2 else (frame.width, frame.height)
    raise damaged(path, "no frames")


def video_depth(path: PathLike) -> int:
    """The bits that a video of more than 8 uses, else 0."""
    return _Reader.of(path).depth() if is_stack(path) or _is_deep(path) else 0


def read_frames(path: PathLike, indices: Iterable[int] | None = None, bits: int = 0) -> Frames:
    """All frames in order, or those among `indices` that exist. `bits` is the depth expected of the data set.

    A video that ends before its header says is read to its real end.
    """
    reader = _Reader.of(path)
    chosen = None if indices is None else [number for number in sorted(set(indices)) if 0 <= number < reader.length]
    yield from reader.frames(chosen, bits)


def sample_frames(path: PathLike, count: int, without: Collection[int] = (), bits: int = 0) -> Frames:
    """At most `count` frames, one from each of as many equal stretches of those that are not in `without`."""
    reader = _Reader.of(path)
    numbers = np.setdiff1d(np.arange(reader.length), list(without))
    count = min(count, len(numbers))
    if count < 1:
        return
    edges = np.arange(count + 1) * len(numbers) // count
    chosen = numbers[(edges[:-1] + edges[1:] - 1) // 2]
    if reader.length > _LONG_VIDEO and reader.quick and not without:
        stretches, first = np.unique(np.searchsorted(edges, reader.quick, "right") - 1, return_index=True)
        chosen[stretches] = np.array(reader.quick)[first]
    yield from reader.frames(chosen.tolist(), bits)


def _is_deep(path: PathLike) -> bool:
    with opened(path) as (_, stream):
        return _has_16_bits(stream.codec_context.format)


def _has_16_bits(format: av.VideoFormat | None) -> bool:
    """Formats of 10 or 12 bits say so, and FFmpeg scales those."""
    return format is not None and format.components[0].bits == 16 and (format.is_rgb or len(format.components) == 1)


def _upright(frame: av.VideoFrame, converter: VideoReformatter) -> np.ndarray:
    pixels: np.ndarray
    if not _has_16_bits(frame.format):
        threads = max(1, frame.height // _ROWS_A_THREAD)
        pixels = converter.reformat(frame, format="bgr24", threads=threads).to_ndarray()
    elif frame.format.is_rgb:
        pixels = frame.to_ndarray(format="rgb48le")[..., ::-1]
    else:
        pixels = np.dstack([frame.to_ndarray(format="gray16le")] * 3)
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
