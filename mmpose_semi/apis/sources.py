"""Images, folders, videos and box files as one stream of frames."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..formats.boxes import Box, read_boxes
from ..formats.files import PathLike
from ..formats.images import IMAGE_SUFFIXES, list_images, read_image
from ..formats.video import VIDEO_SUFFIXES, list_videos


@dataclass(eq=False)
class Frame:
    """An image file, or frame ``number`` of the video at ``path``. Without ``boxes``, none are known."""

    path: Path
    image_id: int | str
    boxes: list[Box] | None = None
    number: int | None = None
    read: Callable[[], np.ndarray] | None = None

    @cached_property
    def pixels(self) -> np.ndarray:
        return self.read() if self.read else read_image(self.path)

    @property
    def name(self) -> str:
        return self.path.stem if self.number is None else f"{self.path.stem}_{self.number:06}"

    def copy(self) -> "Frame":
        """Without the decoded pixels, which a long list of frames must not keep."""
        return Frame(self.path, self.image_id, self.boxes, self.number, self.read)


def video_frames(video: Path, frames: Iterator[tuple[int, np.ndarray]]) -> Iterator[Frame]:
    for number, pixels in frames:
        yield Frame(video, number, number=number, read=pixels.view)


def whole_frame(frame: Frame, size: Sequence[float]) -> Box:
    return Box(frame.path, frame.image_id, (0, 0, size[0], size[1]), image_size=(size[0], size[1]))


@dataclass
class Sources:
    """What some paths hold. Images of a box file keep its ids; other images count from 1."""

    stills: list[Frame] = field(default_factory=list)
    videos: list[Path] = field(default_factory=list)

    @classmethod
    def find(cls, paths: Sequence[PathLike], images: PathLike | None = None) -> "Sources":
        found = cls()
        for path in map(Path, paths):
            suffix, before = path.suffix.lower(), len(found.stills) + len(found.videos)
            if not path.exists():
                raise UserError(f"{path}: no such file or folder. Check the path.")
            if path.is_dir() or suffix in IMAGE_SUFFIXES:
                files = list_images(path) if path.is_dir() else [path]
                found.stills += [Frame(file, number) for number, file in enumerate(files, len(found.stills) + 1)]
                found.videos += list_videos(path) if path.is_dir() else []
            elif suffix in VIDEO_SUFFIXES:
                found.videos.append(path)
            elif suffix == ".json":
                groups = groupby(read_boxes(path, images), lambda box: (box.image, box.image_id))
                found.stills += [Frame(image, image_id, list(boxes)) for (image, image_id), boxes in groups]
            else:
                raise UserError(f"{path}: not an image, video, folder or COCO .json with boxes. Give one of those.")
            if len(found.stills) + len(found.videos) == before:
                raise UserError(f"{path}: holds no images, videos or boxes. Check the path.")
        return found

    @property
    def unboxed(self) -> Path | None:
        """One of the sources that bring no boxes, if there is any."""
        return next(iter([*self.videos, *(frame.path for frame in self.stills if frame.boxes is None)]), None)

    @property
    def only_whole_frames(self) -> bool:
        """Whether there are boxes, and each is its whole image."""
        boxes = [box for frame in self.stills for box in frame.boxes or ()]
        return bool(boxes) and all(
            box.image_size and min(np.subtract(box.xywh[2:], box.image_size)) >= -1 for box in boxes
        )

    @property
    def crowded(self) -> Path | None:
        """One of the images with several boxes, if there is any."""
        return next((frame.path for frame in self.stills if len(frame.boxes or ()) > 1), None)
