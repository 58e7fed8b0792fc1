"""How many frames a video has and where some are missing, from reading it through without decoding it."""

from dataclasses import dataclass, field, replace

import numpy as np
from av.video.stream import VideoStream

from ...console import say
from ..files import PathLike
from .container import damaged, opened, packets

_BROADCAST = ("mpegts", "mpeg")
"""Formats that run at a constant rate, and whose readers pass over damage without a trace."""
_REORDERED = 16
"""A frame is stored at most this many places from where it is shown."""
_LONGEST_HOLE = 100_000
"""In frames. A longer jump is a clock that was set."""


@dataclass(frozen=True)
class Index:
    """Packets count in the order in which they are stored.

    Attributes:
        frames: Lost ones included.
        numbers: Each packet's frame number if ``stamps`` identify frames; else it holds only for key frames.
        stamps: Each packet's time stamp, or ``None`` where they can't identify frames.
        keys: The packets that decoding can start from.
        holes: The packets at the edge of each damaged stretch. After one of ``unknown`` length, frames have no numbers.
    """

    frames: int
    numbers: np.ndarray
    stamps: np.ndarray | None
    keys: np.ndarray
    holes: frozenset[int] = frozenset()
    unknown: int | None = None
    steps: np.ndarray = field(default_factory=lambda: np.ones(1))

    @property
    def has_constant_rate(self) -> bool:
        return bool(_regular(self.steps).all())


def read_index(path: PathLike) -> Index:
    with opened(path) as (container, stream):
        rows = [(p.pts, p.pos, p.size, p.is_keyframe) for p in packets(container, stream) if not p.is_discard]
        if not rows:
            raise damaged(path, "no frames")
        stamps, places, sizes, is_key = np.array(rows, float).T
        keys, times = np.flatnonzero(is_key), np.unique(stamps)
        is_stamped = len(times) == len(rows) and np.isfinite(times).all() and len(keys) and stamps[keys[0]] == times[0]
        is_avi, is_broadcast = container.format.name == "avi", container.format.name in _BROADCAST
        if is_avi and (listed := _listed_numbers(stream, places)) is not None:
            index = Index(int(listed[-1]) + 1, listed, stamps, keys, _before_jumps(listed), steps=np.diff(times))
        elif is_stamped and not is_avi:
            skipped = _before_skipped_bytes(places, sizes) if not stream.frames else []
            index = _by_stamps(stamps, places, keys, skipped, is_broadcast)
        else:  # a hole can be seen, but not measured
            skipped = _before_skipped_bytes(places, sizes)[:1] if len(rows) < stream.frames else []
            steps = np.diff(np.fmax.accumulate(stamps)) / np.nanmedian(np.diff(times)) if is_broadcast else np.zeros(0)
            for jump in np.flatnonzero((steps > _REORDERED / 2) & (steps < _LONGEST_HOLE))[:1]:
                skipped = [_around_hole(int(jump), places).start]
            index = Index(len(rows), np.arange(len(rows)), None, keys, frozenset(skipped), next(iter(skipped), None))
        # AVI, and files made from raw streams, stamp frames in the order they are stored, not as they are shown.
        stored_order = stream.codec_context.has_b_frames and np.array_equal(stamps, times) and not is_broadcast
        if stored_order or not is_stamped:
            index = replace(index, stamps=None)
        if index.frames < stream.frames and index.unknown is None:
            say(f"{path}: has {index.frames} frames, though its header says {stream.frames}. Those it has are used.")
    return index


def _listed_numbers(stream: VideoStream, places: np.ndarray) -> np.ndarray | None:
    """Each packet's place in AVI's own list of frames, which is at the file's end and may be missing."""
    listed = np.array([entry.pos for entry in stream.index_entries])
    numbers = np.searchsorted(listed, places) - 1
    fits = len(listed) >= max(len(places), stream.frames / 2) and (np.diff(numbers, prepend=-1) > 0).all()
    return numbers if fits and (len(listed) > len(places) or len(places) >= stream.frames) else None


def _before_jumps(numbers: np.ndarray) -> frozenset[int]:
    return frozenset(max(0, place - 1) for place in np.flatnonzero(np.diff(numbers, prepend=-1) > 1).tolist())


def _before_skipped_bytes(places: np.ndarray, sizes: np.ndarray) -> list[int]:
    """The packets after which far more of the file was passed over than headers and sound explain."""
    slack = np.diff(places) - sizes[:-1]
    if not np.isfinite(slack).any():
        return []
    return np.flatnonzero(slack > 4 * abs(np.nanquantile(slack, 0.98)) + 64).tolist()


def _by_stamps(
    stamps: np.ndarray, places: np.ndarray, keys: np.ndarray, skipped: list[int], is_broadcast: bool
) -> Index:
    """A jump in time is a camera's pause, unless the file shows damage there."""
    order = np.argsort(stamps)
    steps, lost = np.diff(stamps[order]), np.zeros(len(stamps), int)
    regular, holes, unknown = _regular(steps), set(), None
    is_steady = len(steps) > 0 and regular.mean() > 0.9
    for place in np.flatnonzero(~regular).tolist():
        near = [packet for packet in skipped if abs(packet - place) <= _REORDERED]
        missing = round(steps[place] / np.median(steps)) - 1
        if is_steady and 0 < missing < _LONGEST_HOLE and (near or is_broadcast):
            lost[place + 1] = round(steps[place] / steps[regular].mean()) - 1
            holes |= set(near or _around_hole(int(order[place : place + 2].min()), places))
        elif near and missing > _REORDERED and unknown is None:
            holes.add(unknown := near[0])
    numbers = np.empty_like(order)
    numbers[order] = np.arange(len(order)) + np.cumsum(lost)
    return Index(len(order) + int(lost.sum()), numbers, stamps, keys, frozenset(holes), unknown, steps)


def _around_hole(before: int, places: np.ndarray) -> range:
    """Small frames share a block of the file and its time stamp, so the damage may lie anywhere in the last block."""
    with_place = np.flatnonzero(np.isfinite(places[: before + 1]))
    return range(with_place[-1] if len(with_place) else 0, before + 1)


def _regular(steps: np.ndarray) -> np.ndarray:
    return np.abs(steps - np.median(steps)) < np.median(steps) / 2 if len(steps) else np.ones(0, bool)
