"""Gathering a run's unlabelled pool from the user's sources."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from ..console import say
from ..data import Frame, Instance
from ..data.same_picture import pixel_digest
from ..errors import UserError
from ..formats.coco import image_entry
from ..formats.files import write_text
from ..formats.images import read_image, write_image
from ..formats.sources import Sources, decoded
from ..inference.locators import Locator, located
from ..inference.own_locator import OwnLocator
from .split import HeldOut
from .work_folder import WorkFolder


@dataclass(frozen=True)
class Pool:
    images: int
    instances: int
    digests: set[str]


def write_pool(
    folder: WorkFolder, sources: Sources, held_out: HeldOut, locator: Locator | None, max_frames: int
) -> Pool:
    """Write the pool as COCO boxes, with sampled video frames as JPEGs beside it."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    digests = set()
    frames = _unseen_frames(sources, held_out, max_frames)
    if isinstance(locator, OwnLocator):  # given boxes are not upright
        frames = (replace(frame, instances=[]) for frame in frames)
    for frame in located(frames, locator):
        if not frame.instances:
            continue
        entry = image_entry(replace(frame, id=len(images) + 1))
        if frame.video:
            entry["file_name"] = f"frames/{entry['id']}.jpg"
            write_image(saved := folder.data / entry["file_name"], frame.picture)
            digests.add(pixel_digest(read_image(saved)))  # `suggest` hands out this copy
        digests.add(frame.digest)
        images.append(entry)
        annotations += [dict(image_id=entry["id"], category_id=1, bbox=_bbox(subject)) for subject in frame.instances]
    if not annotations and isinstance(locator, OwnLocator):
        say("The locator finds no subject in the unlabelled data.")
        return Pool(0, 0, set())
    if not annotations:
        raise UserError("--unlabeled gave no usable image or box. Check the paths, or pass --images or a --detector.")
    write_text(folder.file_of("unlabeled"), json.dumps(dict(images=images, annotations=annotations, categories=[])))
    return Pool(len(images), len(annotations), digests)


def _unseen_frames(sources: Sources, held_out: HeldOut, max_frames: int) -> Iterator[Frame]:
    recognised = 0

    def is_wanted(frame: Frame) -> bool:
        nonlocal recognised
        frame.digest = pixel_digest(frame.picture)
        is_held_out = frame in held_out
        recognised += is_held_out
        return not is_held_out

    stills: dict[object, Frame] = {}
    for frame in sources.stills:
        stills.setdefault(frame.path.resolve(), frame)
    wanted_stills = filter(is_wanted, decoded(list(stills.values()), "Reading unlabelled images"))
    yield from chain(wanted_stills, sources.sampled_frames(max_frames, is_wanted))
    if recognised:
        say(f"{recognised} unlabelled images are also validation images, and are left out.")


def _bbox(subject: Instance) -> list[float]:
    box = subject.bounds
    return [*box.centre, box.width, box.height, subject.angle] if subject.angle else list(box)
