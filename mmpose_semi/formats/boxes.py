"""Boxes around subjects: COCO JSON, CEPDOF's rotated boxes and COCO detection results."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from ..console import say, say_some
from ..data import Box, Frame, Instance, Problem
from ..errors import Fault, UserError
from .coco import coco_id, in_categories, is_crowd, keypoint_categories, listed_images
from .fields import Entry, list_of, number_of, numbers_of, wrong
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
    return boxed_frames(Path(path), read_json(path, any_case=True), images, min_score, image_list)


def boxed_frames(
    path: Path, document: Any, images: PathLike | None, min_score: float = 0.0, image_list: PathLike | None = None
) -> list[Frame]:
    problems: list[Problem] = []
    wanted: set[int | str]
    with expecting("COCO JSON with boxes", path):
        if isinstance(document, list):
            annotations, wanted, entries = document, {_PERSON}, _result_images(document, image_list)
        else:
            annotations, entries = list_of(document, "annotations"), list_of(document, "images")
            wanted = {category["id"] for category in keypoint_categories(document)}
        listed = listed_images(path, entries, problems)
        by_image: dict[int | str, list[Instance]] = {image_id: [] for _, image_id, _, _ in listed}
        for row, annotation in enumerate(annotations, 1):
            try:
                score, image_id = number_of(annotation, "score", 1), coco_id(annotation, "image_id")
                if (wanted and not in_categories(annotation, wanted)) or is_crowd(annotation) or score < min_score:
                    continue
                if image_id not in by_image:
                    raise Fault(f"it is of image {image_id}, which {image_list or 'the file'} does not list")
                box, angle = _shape(annotation)
                by_image[image_id].append(Instance(box=box, angle=angle, box_score=score))
            except Fault as fault:
                problems.append(Problem(path, f"annotation {row}", f"{fault}; left out."))
    files = locate_images([name for _, _, name, _ in listed], image_roots(Path(image_list or path), images))
    frames = [
        Frame(file, *size, instances, entries[row - 1]["id"])
        for (row, image_id, _, size), file in zip(listed, files, strict=True)
        if (instances := by_image.pop(image_id, None))
    ]
    if problems and not frames:
        raise UserError(f"{problems[0]} No box can be read.")
    say_some(problems)
    if unboxed := len(listed) - len(frames) if isinstance(document, dict) and not min_score else 0:
        say(f"{path}: {unboxed} images have no box, and are passed over.")
    return frames


def _result_images(results: list[Entry], image_list: PathLike | None) -> list[Entry]:
    if image_list is not None:
        with expecting("COCO JSON", image_list):
            return list_of(read_json(image_list, any_case=True), "images")
    ids = {}
    for result in results:
        with suppress(Fault):  # it is named when its box is read
            ids[coco_id(result, "image_id")] = result["image_id"]
    return [dict(id=i, file_name=f"{i}.jpg" if isinstance(i, str) else f"{int(i):012d}.jpg") for i in ids.values()]


def _shape(annotation: Entry) -> tuple[Box, float]:
    numbers = numbers_of(annotation, "bbox").tolist()
    if len(numbers) not in (4, 5) or min(numbers[2:4]) < 0:
        raise wrong("bbox", annotation["bbox"], "x, y, width, height, or cx, cy, width, height, degrees")
    x, y, width, height, *angle = numbers
    if angle:
        x, y = x - width / 2, y - height / 2
    # A box around points on one line has no extent; it still has to give a crop.
    wide, high = width or max(height, 1.0), height or max(width, 1.0)
    return Box(x - (wide - width) / 2, y - (high - height) / 2, wide, high), angle[0] if angle else 0.0
