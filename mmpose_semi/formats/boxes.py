"""Boxes around subjects: COCO JSON, CEPDOF's rotated boxes and COCO detection results."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from ..data import Box, Frame, Instance
from ..errors import UserError
from .coco import coco_id, in_categories, keypoint_categories
from .files import PathLike, expecting, read_json
from .locate import image_roots, locate_images

_PERSON = 1


def read_boxes(
    path: PathLike, images: PathLike | None = None, min_score: float = 0.0, image_list: PathLike | None = None
) -> list[Frame]:
    """The images with boxes other than crowds, in the file's order. No image is opened, nor required to exist.

    A list of detection results has no file names: they come from the COCO file `image_list`, or else are the
    ids in COCO's 12-digit form.
    """
    return boxed_frames(Path(path), read_json(path), images, min_score, image_list)


def boxed_frames(
    path: Path, document: Any, images: PathLike | None, min_score: float = 0.0, image_list: PathLike | None = None
) -> list[Frame]:
    wanted: set[int | str]
    with expecting("COCO JSON with boxes", path):
        if isinstance(document, list):
            annotations, wanted = document, {_PERSON}
            entries = _result_images(path, document, image_list)
        else:
            annotations, entries = document["annotations"], document["images"]
            wanted = {coco_id(category["id"]) for category in keypoint_categories(document)}
        by_image = defaultdict(list)
        known = {coco_id(entry["id"]) for entry in entries}
        for row, annotation in enumerate(annotations, 1):
            score = float(annotation.get("score", 1))
            other_category = wanted and not in_categories(annotation, wanted)
            if other_category or int(annotation.get("iscrowd") or 0) or score < min_score:
                continue
            image_id = coco_id(annotation["image_id"])
            if image_id not in known:
                raise UserError(
                    f"{path}: annotation {row} is of image {image_id}, which {image_list or 'the file'} does not "
                    "list. Remove the annotation or list the image."
                )
            box, angle = _shape(annotation.get("bbox"), f"{path}: annotation {row}")
            by_image[image_id].append(Instance(box=box, angle=angle, box_score=score))
        roots = image_roots(Path(image_list or path), images)
        files = locate_images([entry["file_name"] for entry in entries], roots)
        return [
            Frame(file, int(entry.get("width") or 0), int(entry.get("height") or 0), instances, entry["id"])
            for entry, file in zip(entries, files, strict=True)
            if (instances := by_image.pop(coco_id(entry["id"]), None))
        ]


def _result_images(path: Path, results: list[dict[str, Any]], image_list: PathLike | None) -> list[dict[str, Any]]:
    if image_list is not None:
        with expecting("COCO JSON", image_list):
            return [dict(id=entry["id"], file_name=entry["file_name"]) for entry in read_json(image_list)["images"]]
    ids = dict.fromkeys(result["image_id"] for result in results)
    return [dict(id=i, file_name=f"{i}.jpg" if isinstance(i, str) else f"{int(i):012d}.jpg") for i in ids]


def _shape(bbox: Any, place: str) -> tuple[Box, float]:
    numbers = [float(number) for number in bbox or ()]
    if len(numbers) not in (4, 5) or not all(map(math.isfinite, numbers)) or min(numbers[2:4]) < 0:
        raise UserError(f"{place} has the bbox {bbox}. Give x, y, width, height, or cx, cy, width, height, degrees.")
    x, y, width, height, *angle = numbers
    if angle:
        x, y = x - width / 2, y - height / 2
    # A box around points on one line has no extent; it still has to give a crop.
    wide, high = width or max(height, 1.0), height or max(width, 1.0)
    return Box(x - (wide - width) / 2, y - (high - height) / 2, wide, high), angle[0] if angle else 0.0
