"""Where the subjects are. Training's pool and every prediction are boxed here, so that both are framed alike."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ..data import Box, Frame, Instance, Region
from ..errors import UserError

Locator = Callable[[Frame], list[Instance]]
"""Gives an instance with a box for each subject in a frame that holds its pixels."""


@dataclass(frozen=True)
class WholeFrames:
    """A locator that frames as the labelled images were: whole, or by the regions that they were cut from."""

    regions: Sequence[Region] = ()

    def __call__(self, frame: Frame) -> list[Instance]:
        return [Instance(box=box) for box in self._regions_of(frame) or [Box(0, 0, *frame.size)]]

    def _regions_of(self, frame: Frame) -> list[Box]:
        if any(region.box[2:] == frame.size for region in self.regions):  # it is cut already
            return []
        by_video: dict[str, list[Box]] = {}
        for video, box, size in self.regions:
            is_own = frame.video is not None and video == frame.video.stem
            if size == frame.size or (is_own and not size):
                by_video.setdefault(video, []).append(box)
        if frame.video and frame.video.stem in by_video:
            return by_video[frame.video.stem]
        if len(set(map(tuple, by_video.values()))) > 1:
            raise UserError(
                f"{frame.recording}: the labelled frames were cut from another part of each video, and this is none of "
                f"those ({', '.join(by_video)}). Name it as one with the same view, or cut it as they were."
            )
        return next(iter(by_video.values()), [])


def located(frames: Iterable[Frame], locator: Locator | None) -> Iterator[Frame]:
    """Boxes that come with a frame are kept, except for a model of whole frames, which has never seen a crop."""
    for frame in frames:
        if locator and frame.pixels is not None and (isinstance(locator, WholeFrames) or not frame.instances):
            frame = replace(frame, instances=locator(frame))
        yield frame
