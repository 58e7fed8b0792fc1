"""Numbered frames of a video: all in order, or some by way of their key frames."""

from collections.abc import Iterator, Sequence
from itertools import chain

import av
import numpy as np

from ..files import PathLike
from .container import damaged, opened, packets
from .index import Index

Numbered = Iterator[tuple[int, av.VideoFrame]]


class Decoder:
    def __init__(self, path: PathLike, index: Index) -> None:
        self.path, self.index, self.met_damage = path, index, False

    def frames(self, chosen: Sequence[int] | None) -> Numbered:
        """``chosen`` is sorted. Frames that damage has spoilt are left out."""
        waiting = set(chosen or ())
        if chosen is not None and self.index.stamps is not None and not self.index.holes:
            for number, frame in self._from_key_frames(self.index.stamps, chosen):
                if number != chosen[len(chosen) - len(waiting)]:
                    break
                waiting.remove(number)
                yield number, frame
        if chosen is None or waiting:
            last = max(waiting, default=np.inf)
            for number, frame in self._in_order():
                if chosen is None or number in waiting:
                    yield number, frame
                if number >= last:
                    return

    def _in_order(self) -> Numbered:
        """Frames are counted. After damage it goes on from the next key frame, whose number the index knows."""
        by_stamp = (
            dict(zip(self.index.stamps.tolist(), self.index.numbers.tolist(), strict=True))
            if self.index.stamps is not None
            else {}
        )
        number, first_sound, place, is_lost, is_empty, self.met_damage = 0, 0, -1, False, True, False
        with opened(self.path) as (container, stream):
            for packet in chain(packets(container, stream), [None]):
                if packet is not None and not packet.is_discard:
                    place += 1
                    if is_lost and packet.is_keyframe and not packet.is_corrupt:
                        is_lost, number = False, int(self.index.numbers[place])
                        first_sound = number
                if is_lost:
                    continue
                is_lost = packet is not None and (packet.is_corrupt or place in self.index.holes)
                try:
                    # What waits in the decoder is sound, but can be numbered only by its time stamp.
                    frames = (stream.decode(None) if by_stamp else []) if is_lost else stream.decode(packet)
                except av.FFmpegError:
                    frames, is_lost = [], True
                self.met_damage |= is_lost
                for frame in frames:
                    number = by_stamp.get(frame.pts, number) if self.met_damage else number
                    if not frame.is_corrupt and number >= first_sound:  # else it leans on a frame that is lost
                        is_empty = False
                        yield number, frame
                    number += 1
                if is_lost:
                    stream.codec_context.flush_buffers()
                if place == self.index.unknown:
                    raise damaged(self.path, f"an unknown number of frames is lost after frame {number - 1}")
        if is_empty:
            raise damaged(self.path, "no frame decodes")

    def _from_key_frames(self, stamps: np.ndarray, chosen: Sequence[int]) -> Numbered:
        """It ends early where a key frame does not stand alone, as with intra refresh, or where there is damage."""
        times, key_times = np.sort(stamps), np.sort(stamps[self.index.keys])
        waiting = {int(times[number]): number for number in chosen}
        starts = key_times[np.searchsorted(key_times, list(waiting), "right") - 1]
        runs: dict[int, set[int]] = {}
        for start, stamp in zip(starts.astype(int).tolist(), waiting, strict=True):
            runs.setdefault(start, set()).add(stamp)
        with opened(self.path) as (container, stream):
            decoder, sent, unsent = stream.codec_context, set(), set[int]()
            for packet in packets(container, stream):
                unsent |= runs.pop(packet.pts or 0, set())
                if not unsent:
                    continue
                decoder.skip_frame = "DEFAULT" if packet.pts in unsent else "NONREF"
                sent |= unsent
                unsent.discard(packet.pts or 0)
                try:
                    frames = stream.decode(packet) + ([] if unsent else stream.decode(None))
                except av.FFmpegError:
                    return
                yield from ((waiting.pop(one.pts), one) for one in frames if one.pts in waiting and not one.is_corrupt)
                if not unsent:
                    if not waiting or not sent.isdisjoint(waiting):
                        return
                    decoder.flush_buffers()
                    sent.clear()
