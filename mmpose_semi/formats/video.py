"""Video through PyAV. Frame i is the i-th frame shown: it is counted, never worked out from a time or a rate."""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from ..errors import UserError
from .files import DRAWN_BY, PathLike, require_file
from .images import list_files

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".ts", ".wmv", ".flv", ".h264"}
)
DEFAULT_FPS = Fraction(30)

_LONG_VIDEO = 10_000  # frames
# Before PyAV 19, a title in another encoding than UTF-8 is an error unless this is passed. From 19 on, this is one.
_ANY_METADATA: dict[str, Any] = dict(metadata_errors="replace") if int(av.__version__.split(".")[0]) < 19 else {}

Frames = Iterator[tuple[int, np.ndarray]]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class VideoInfo:
    """The size is that of the upright frames. `frames` is what the header claims (or 0): good for a progress bar."""

    width: int
    height: int
    fps: Fraction
    frames: int


def list_videos(folder: PathLike) -> list[Path]:
    return list_files(folder, VIDEO_SUFFIXES)


def video_info(path: PathLike) -> VideoInfo:
    with _opened(path) as (container, stream):
        rate = stream.average_rate or stream.guessed_rate or DEFAULT_FPS
        fps = Fraction(rate.numerator, rate.denominator)
        frames = stream.frames or round((container.duration or 0) / av.time_base * fps)
        height, width = _upright(next(_decode(path, container, stream))).shape[:2]
    return VideoInfo(width, height, fps, frames)


def is_drawn_video(path: PathLike) -> bool:
    try:
        with _opened(path) as (container, _):
            return DRAWN_BY in container.metadata.values()
    except UserError:
        return False


def read_frames(path: PathLike, indices: Iterable[int] | None = None) -> Frames:
    """(index, upright uint8 BGR pixels) in order, of all frames or of those among `indices` that exist.

    A video that ends before its header says is read to its real end, with a logged warning. Other damage raises
    `UserError`, after the frames that precede it.
    """
    if indices is None:
        yield from _read_in_order(path, None)
    else:
        yield from _read_chosen(path, _index(path), sorted(set(indices)))


def sample_frames(path: PathLike, count: int, without: Collection[int] = ()) -> Frames:
    """At most `count` frames, one from each of as many equal stretches of those that are not in `without`."""
    index = _index(path)
    numbers = np.setdiff1d(np.arange(index.frames), list(without))
    count = min(count, len(numbers))
    if count < 1:
        return
    edges = np.arange(count + 1) * len(numbers) // count
    chosen = numbers[(edges[:-1] + edges[1:] - 1) // 2]
    if index.frames > _LONG_VIDEO and index.times is not None and not without:
        # A key frame decodes on its own, where any other needs all frames since the last key frame.
        keys = np.searchsorted(index.times, index.key_times)
        stretches, first = np.unique(np.searchsorted(edges, keys, "right") - 1, return_index=True)
        chosen[stretches] = keys[first]
    yield from _read_chosen(path, index, chosen.tolist())


@dataclass(frozen=True)
class _Index:
    """Time stamps, sorted, of all frames and of key frames. `times` is None where they can't identify frames."""

    frames: int
    times: np.ndarray | None
    key_times: np.ndarray


def _index(path: PathLike) -> _Index:
    """Count the frames by reading the file through without decoding it."""
    with _opened(path) as (container, stream):
        packets = [(p.pts, p.is_keyframe) for p in _packets(container, stream) if not p.is_discard]
        reorders = stream.codec_context.has_b_frames
        _check_length(path, stream, len(packets))
    stamps = [stamp for stamp, _ in packets if stamp is not None]
    times = np.unique(stamps)
    keys = np.array(sorted(stamp for stamp, key in packets if key and stamp is not None))
    # AVI stamps frames in the order they are stored, which is not the order they are shown.
    stored_order = reorders and np.array_equal(stamps, times)
    reliable = len(times) == len(packets) and len(keys) and keys[0] == times[0] and not stored_order
    return _Index(len(packets), times if reliable else None, keys)


def _read_chosen(path: PathLike, index: _Index, chosen: list[int]) -> Frames:
    chosen = [number for number in chosen if 0 <= number < index.frames]
    if not chosen:
        return
    if index.times is None:
        yield from _read_in_order(path, set(chosen))
        return
    waiting = {int(index.times[number]): number for number in chosen}
    starts = index.key_times[np.searchsorted(index.key_times, list(waiting), "right") - 1]
    runs: dict[int, set[int]] = {}
    for start, stamp in zip(starts.tolist(), waiting, strict=True):
        runs.setdefault(start, set()).add(stamp)
    with _opened(path) as (container, stream):
        decoder = stream.codec_context
        unsent: set[int] = set()
        for packet in _packets(container, stream):
            unsent |= runs.pop(packet.pts or 0, set())
            if not unsent:
                continue
            decoder.skip_frame = "DEFAULT" if packet.pts in unsent else "NONREF"
            unsent.discard(packet.pts or 0)
            frames = stream.decode(packet)
            if not unsent:
                frames += stream.decode(None)
                decoder.flush_buffers()
            yield from ((waiting.pop(frame.pts), _upright(frame)) for frame in frames if frame.pts in waiting)
            if not waiting:
                return
    raise _damaged(path, f"frame {min(waiting.values())} does not decode")


def _read_in_order(path: PathLike, chosen: set[int] | None) -> Frames:
    last = max(chosen) if chosen else None
    with _opened(path) as (container, stream):
        for number, frame in enumerate(_decode(path, container, stream)):
            if chosen is None or number in chosen:
                yield number, _upright(frame)
            if number == last:
                return
        if chosen is None:
            _check_length(path, stream, number + 1)


@contextmanager
def _opened(path: PathLike) -> Iterator[tuple[InputContainer, VideoStream]]:
    try:
        # FFmpeg would take a relative name with a colon for a network address.
        with av.open(str(require_file(path).absolute()), **_ANY_METADATA) as container:
            if not container.streams.video or container.streams.video[0].codec_context is None:
                raise _damaged(path, "no picture in a known encoding")
            stream = container.streams.video[0]
            stream.thread_type = "AUTO"
            yield container, stream
    except av.FFmpegError as error:
        raise _damaged(path, error.strerror) from None


def _packets(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet]:
    """The stream's packets, but for the partial one that ends a cut-off recording."""
    partial = None
    for packet in container.demux(stream):
        if packet.size:
            if partial is not None:
                yield partial
            partial = packet if packet.is_corrupt else None
            if partial is None:
                yield packet


def _decode(path: PathLike, container: InputContainer, stream: VideoStream) -> Iterator[av.VideoFrame]:
    empty = True
    for packet in chain(_packets(container, stream), [None]):
        for frame in stream.decode(packet):
            empty = False
            yield frame
    if empty:
        raise _damaged(path, "no frames")


def _upright(frame: av.VideoFrame) -> np.ndarray:
    return np.ascontiguousarray(np.rot90(frame.to_ndarray(format="bgr24"), round(frame.rotation / 90)))


def _check_length(path: PathLike, stream: VideoStream, frames: int) -> None:
    if frames == 0:
        raise _damaged(path, "no frames")
    if frames < stream.frames:
        logger.warning(
            "%s: has %d frames, though its header says %d. Those it has are used.", path, frames, stream.frames
        )


def _damaged(path: PathLike, cause: str | None) -> UserError:
    return UserError(f"{path}: not a video, or damaged ({cause}). Copy or convert it again, or leave it out.")
