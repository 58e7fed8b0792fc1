"""The unlabelled pool of a work folder: gathering it from the user's sources, and reading it back."""

import json
import os
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..errors import UserError
from ..formats.boxes import Box, read_boxes
from ..formats.files import read_json, write_text
from ..formats.images import image_size, read_image, write_image
from ..formats.video import sample_frames
from .console import progress, say
from .detector import Detector
from .sources import Frame, Sources, video_frames, whole_frame
from .work_folder import WorkFolder

SAME_PICTURE = {32: 24, 128: 80}
"""By side, the most that two thumbnails of one picture differ after recompression. The larger shows a small animal."""


class KnownImages:
    """Recognises some images again: by path, as a copy of the same size or name, or as a frame of a video."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = {path.resolve() for path in paths}
        self._hints = {hint for path in paths for hint in (path.stem, path.stat().st_size)}
        self._thumbnails = [_thumbnails(read_image(path)) for path in paths]

    def __contains__(self, frame: Frame) -> bool:
        if frame.number is None:
            if frame.path.resolve() in self._paths:
                return True
            if not self._hints & {frame.path.stem, frame.path.stat().st_size}:
                return False
        own, limits = _thumbnails(frame.pixels), SAME_PICTURE.values()
        return any(
            all(cv2.norm(a, b, cv2.NORM_INF) <= limit for a, b, limit in zip(own, known, limits, strict=True))
            for known in self._thumbnails
        )


def _thumbnails(pixels: np.ndarray) -> list[np.ndarray]:
    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    return [cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA) for side in SAME_PICTURE]


def write_pool(
    folder: WorkFolder,
    sources: Sources,
    held_out: KnownImages,
    whole_frames: bool,
    detector: Detector | None,
    max_frames: int,
) -> int:
    """Write the pool as COCO boxes, with sampled video frames as JPEGs beside it. Returns the number of boxes."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    seen, recognised = set(), 0
    for frame in _frames(sources, max_frames):
        if (key := (frame.path.resolve(), frame.number)) in seen:
            continue
        seen.add(key)
        try:
            size = image_size(frame.path) if frame.number is None else frame.pixels.shape[1::-1]
            if frame in held_out:
                recognised += 1
                continue
            boxes = [whole_frame(frame, size)] if whole_frames else frame.boxes
            if boxes is None and detector:
                boxes = detector(frame.pixels, frame.path, frame.image_id)
        except UserError as error:
            say(f"Skipping {error}")
            continue
        if not boxes:
            continue
        entry = dict(id=len(images) + 1, file_name=os.path.abspath(frame.path), width=size[0], height=size[1])
        if frame.number is not None:
            entry.update(video=entry["file_name"], frame=frame.number, file_name=f"frames/{entry['id']}.jpg")
            write_image(folder.data / str(entry["file_name"]), frame.pixels)
        images.append(entry)
        annotations += [dict(image_id=entry["id"], category_id=1, bbox=_bbox(box)) for box in boxes]
    if recognised:
        say(f"{recognised} unlabelled images are also validation images, and are left out.")
    if not annotations:
        raise UserError("--unlabeled gave no usable image or box. Check the paths, or pass --images or a --detector.")
    write_text(folder.pool, json.dumps(dict(images=images, annotations=annotations, categories=[])))
    return len(annotations)


def _bbox(box: Box) -> list[float]:
    x, y, width, height = box.xywh
    return [x + width / 2, y + height / 2, width, height, box.angle] if box.angle else [x, y, width, height]


def _frames(sources: Sources, max_frames: int) -> Iterator[Frame]:
    with progress("Reading images") as update:
        for done, frame in enumerate(sources.stills, 1):
            yield frame.copy()
            update(done, len(sources.stills))
    for video in sources.videos:
        try:
            with progress(f"Sampling {video.name}") as update:
                yield from video_frames(video, sample_frames(video, max(1, max_frames // len(sources.videos)), update))
        except UserError as error:
            say(f"Skipping {error}")


def read_frames_of(folder: WorkFolder, file: Path) -> list[Frame]:
    """The boxed frames of the pool or of a label file. A video's frame is named by its video, but read as saved."""
    entries = {entry["id"]: entry for entry in read_json(file)["images"]}
    frames = []
    for image_id, boxes in groupby(read_boxes(file, folder.data), lambda box: box.image_id):
        entry = entries[image_id]
        saved = folder.data / entry["file_name"]
        read = partial(read_image, saved)
        frames.append(Frame(Path(entry.get("video", saved)), image_id, list(boxes), entry.get("frame"), read))
    return frames


def readable(frames: Sequence[Frame], limit: int, title: str) -> Iterator[Frame]:
    """At most ``limit`` of the frames, evenly spread, less those that can no longer be read."""
    picks = np.unique(np.linspace(0, len(frames) - 1, min(limit, len(frames))).round().astype(int))
    with progress(title) as update:
        for done, frame in enumerate((frames[pick].copy() for pick in picks), 1):
            try:
                _ = frame.pixels
            except UserError as error:
                say(f"Skipping {error}")
            else:
                yield frame
            update(done, len(picks))
