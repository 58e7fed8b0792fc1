"""Images, folders, videos and box files as one stream of frames. Damaged ones are named and passed over here alone."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count, groupby
from pathlib import Path

from ..console import progress, say
from ..data import Frame
from ..errors import UserError
from .boxes import read_boxes
from .files import PathLike, evenly
from .folders import Kind, kind_of, recordings_in
from .images import image_depth, read_image
from .video import DEFAULT_FPS, Frames, VideoInfo, read_frames, sample_frames, video_depth, video_info

_SAMPLING_ROUNDS = 8
"""Later rounds make up for frames that were damaged or not wanted."""


@dataclass
class Sources:
    """What some paths hold. Images of a box file keep its ids; other images count from 1."""

    stills: list[Frame] = field(default_factory=list)
    videos: list[Path] = field(default_factory=list)
    box_files: list[Path] = field(default_factory=list)
    bits: int = 0

    @classmethod
    def find(cls, paths: Sequence[PathLike], images: PathLike | None = None) -> "Sources":
        found = cls()
        for path in map(Path, paths):
            before = len(found)
            if not path.exists():
                raise UserError(f"{path}: no such file or folder. Check the path.")
            for file, kind in recordings_in(path) if path.is_dir() else [(path, kind_of(path))]:
                found._add(file, kind, images)
            if len(found) == before:
                raise UserError(f"{path}: holds no images, videos or boxes. Check the path.")
        return found

    def _add(self, file: Path, kind: Kind | None, images: PathLike | None) -> None:
        if kind == "image":
            self.stills.append(Frame(file, id=len(self.stills) + 1))
        elif kind == "video":
            self.videos.append(file)
        elif file.suffix.lower() == ".json":
            self.stills += read_boxes(file, images)
            self.box_files.append(file)
        else:
            raise UserError(f"{file}: not an image, video, folder or COCO .json with boxes. Give one of those.")

    def __len__(self) -> int:
        return len(self.stills) + len(self.videos)

    @property
    def files(self) -> list[Path]:
        return [*(frame.path for frame in self.stills), *self.videos, *self.box_files]

    @property
    def unboxed(self) -> Path | None:
        """One of the sources that bring no boxes, if there is any."""
        return next(iter([*self.videos, *(frame.path for frame in self.stills if not frame.instances)]), None)

    @property
    def crowded(self) -> Path | None:
        """One of the images with several boxes, if there is any."""
        return next((frame.path for frame in self.stills if len(frame.instances) > 1), None)

    @property
    def only_whole_frames(self) -> bool:
        """Whether there are boxes, and each is its whole image."""
        wholes = [all(frame.size) and one.bounds.covers(frame.size) for frame in self.stills for one in frame.instances]
        return bool(wholes) and all(wholes)

    def depth(self) -> int:
        """The most bits that any of them uses, if it has more than 8."""
        depths = [
            image_depth(file) for file in {(one.path.parent, one.path.suffix): one.path for one in self.stills}.values()
        ]
        for video in self.videos:
            with suppress(UserError):  # it is named when its turn comes
                depths.append(video_depth(video))
        return max(depths, default=0)

    def expecting(self, bits: int) -> "Sources":
        """The same, as part of a data set of this depth."""
        return replace(self, stills=[replace(frame, bits=bits) for frame in self.stills], bits=bits) if bits else self

    def header(self) -> VideoInfo:
        """The last video's, with the number of frames that all promise together."""
        headers = list(filter(None, map(_header, self.videos)))
        frames = len(self.stills) + sum(header.frames for header in headers)
        return replace(headers[-1], frames=frames) if headers else VideoInfo(DEFAULT_FPS, frames)

    def frames(self) -> Iterator[Frame]:
        """Every frame, with its pixels unless it is lost. A lone source that is damaged is an error."""
        alone, ids, empty = len(self) == 1, count(len(self.stills) + 1), True
        parts = [
            *map(_still, self.stills),
            *(video_frames(video, bits=self.bits) for video in self.videos),
        ]
        for frame in parts[0] if alone else _undamaged(parts):
            empty = False
            yield replace(frame, id=next(ids)) if frame.video and not alone else frame
        if empty:
            raise UserError("none of the images or videos could be read. Check the path, or pass --images.")

    def sampled_frames(self, total: int, wanted: Callable[[Frame], bool]) -> Iterator[Frame]:
        """``total`` wanted frames of the videos, in equal shares as far as their lengths allow."""
        tried: dict[Path, set[int]] = {video: set() for video in _sampling_order(self.videos, total)}
        missing = total
        with progress("Sampling videos") as update:
            for _ in range(_SAMPLING_ROUNDS):
                for videos_left, video in zip(range(len(tried), 0, -1), list(tried), strict=True):
                    if not missing:
                        return
                    share, before = math.ceil(missing / videos_left), frozenset(tried[video])
                    for frame in _undamaged([_of_video(video, sample_frames(video, share, before, self.bits))]):
                        tried[video].add(frame.number or 0)
                        if frame.pixels is not None and wanted(frame):
                            missing -= 1
                            yield frame
                            update(total - missing, total)
                    if len(tried[video]) < len(before) + share:  # it has no more
                        del tried[video]


def decoded(frames: Sequence[Frame], title: str, limit: int | None = None) -> Iterator[Frame]:
    """Saved frames with their pixels: all, or ``limit`` that are evenly spread."""
    picks = evenly(len(frames), len(frames) if limit is None else limit)
    with progress(title) as update:
        for done, pick in enumerate(picks, 1):
            yield from _undamaged([_still(frames[pick])])
            update(done, len(picks))


def video_frames(video: Path, numbers: Iterable[int] | None = None, bits: int = 0) -> Iterator[Frame]:
    return _of_video(video, read_frames(video, numbers, bits))


def reread(frames: Iterable[Frame], bits: int = 0) -> Iterator[Frame]:
    """These frames with their pixels again. A video's come from the video, in its order."""
    for video, group in groupby(frames, lambda frame: frame.video):
        if video:
            own = {frame.number or 0: frame for frame in group}
            pictures = read_frames(video, own, bits)
            yield from (own[number].with_pixels(pixels) for number, pixels in pictures if pixels is not None)
        else:
            yield from _undamaged(map(_still, group))


def _undamaged(parts: Iterable[Iterator[Frame]]) -> Iterator[Frame]:
    for part in parts:
        try:
            yield from part
        except UserError as error:
            say(f"Skipping {error}")


def _still(frame: Frame) -> Iterator[Frame]:
    yield frame.with_pixels(read_image(frame.path, frame.bits))


def _of_video(video: Path, frames: Frames) -> Iterator[Frame]:
    for number, pixels in frames:
        frame = Frame(video, id=number, video=video, number=number)
        yield frame if pixels is None else frame.with_pixels(pixels)


def _header(video: Path) -> VideoInfo | None:
    try:
        return video_info(video)
    except UserError:
        return None  # it is named when its turn comes


def _sampling_order(videos: Sequence[Path], total: int) -> list[Path]:
    """Short videos go first, so that long ones make up for them. With more videos than frames, an even pick does."""
    videos = list({video.resolve(): video for video in videos}.values())
    if len(videos) >= total:
        return list(dict.fromkeys([*(videos[pick] for pick in evenly(len(videos), total)), *videos]))
    return sorted(videos, key=lambda video: header.frames if (header := _header(video)) else 0)
