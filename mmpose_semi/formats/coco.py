"""COCO keypoint JSON, as COCO, CVAT and Roboflow write it."""

import json
import os
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..data import Box, Frame, Instance, Labels, Problem, Scoring
from ..data.skeleton import Skeleton, unnamed_keypoints
from ..errors import UserError
from .assemble import Draft, assemble
from .files import SHAPE_ERRORS, PathLike, describe_fault, expecting, write_text
from .locate import image_roots, locate_images

_NO_KEYPOINTS = "no category names its keypoints. Export the labels in the COCO Keypoints format."


def coco_id(value: Any) -> int | str:
    """An id in the form in which it is compared: 7, 7.0 and "7" are the same."""
    if isinstance(value, str):
        return int(value) if value.isdecimal() else value
    return int(value)


def keypoint_categories(document: dict[str, Any]) -> list[dict[str, Any]]:
    """The category with the most keypoint annotations, then any others that have the same keypoints."""
    sizes, counts = {}, Counter[int | str]()
    for entry in document.get("annotations") or ():
        if isinstance(entry, dict) and entry.get("keypoints"):
            key = coco_id(entry.get("category_id") or 0)
            sizes[key] = len(entry["keypoints"]) // 3
            counts[key] += any(entry["keypoints"])
    categories = []
    for category in sorted(
        document.get("categories") or (), key=lambda c: (-counts[coco_id(c["id"])], not c.get("keypoints"))
    ):
        key = coco_id(category["id"])
        # Some exporters give coordinates but no names.
        if names := category.get("keypoints") or unnamed_keypoints(sizes[key] if counts[key] else 0):
            categories.append(category | dict(keypoints=names))
    return [category for category in categories if category["keypoints"] == categories[0]["keypoints"]]


def in_categories(annotation: dict[str, Any], ids: set[int | str]) -> bool:
    return "category_id" not in annotation or coco_id(annotation["category_id"]) in ids


def coco_skeleton(document: dict[str, Any]) -> Skeleton:
    categories = keypoint_categories(document)
    if not categories:
        raise UserError(f"In the COCO file, {_NO_KEYPOINTS}")
    return _skeleton(categories[0])


def _skeleton(category: dict[str, Any]) -> Skeleton:
    names = category["keypoints"]
    links = [(int(a), int(b)) for a, b in category.get("skeleton") or ()]
    # COCO counts from 1, but some exporters count from 0.
    first = 0 if any(0 in link for link in links) else 1
    links = [(a - first, b - first) for a, b in links if min(a, b) >= 0 and max(a, b) - first < len(names)]
    return Skeleton.from_names(names, links, category.get("sigmas") or None, category.get("flip_pairs") or ())


def read_coco(path: Path, document: dict[str, Any], images: PathLike | None = None) -> Labels:
    problems: list[Problem] = []
    with expecting("COCO keypoint JSON", path):
        categories = keypoint_categories(document)
        if not categories:
            raise UserError(f"{path}: {_NO_KEYPOINTS}")
        skeleton, wanted = _skeleton(categories[0]), {coco_id(category["id"]) for category in categories}
        drafts = _image_drafts(path, document["images"], images)
        others = 0
        for row, annotation in enumerate(document["annotations"], 1):
            try:
                if not in_categories(annotation, wanted):
                    others += bool(annotation.get("keypoints"))
                elif (image_id := coco_id(annotation["image_id"])) not in drafts:
                    raise ValueError(f"its image_id {image_id} is not among the images")
                elif not int(annotation.get("iscrowd") or 0):
                    drafts[image_id].instances.append(_instance(annotation, len(skeleton.names)))
            except SHAPE_ERRORS as error:
                known_as = f" (id {annotation['id']})" if isinstance(annotation, dict) and "id" in annotation else ""
                problems.append(Problem(path, f"annotation {row}{known_as}", f"{describe_fault(error)}; left out."))
        if others:
            message = f"annotations with other keypoints than '{categories[0].get('name')}' are left out: {others}."
            problems.append(Problem(path, "", message))
        scoring = _scoring(document, len(skeleton.names))
    return replace(assemble(path, "coco", skeleton, list(drafts.values()), problems), scoring=scoring)


def _scoring(document: dict[str, Any], count: int) -> Scoring:
    info = document.get("info")
    stated = (info.get("scoring") if isinstance(info, dict) else None) or {}
    across, down = map(float, stated.get("scale") or (1, 1))
    if not stated.get("reference"):
        return Scoring(scale=(across, down))
    first, second = map(int, stated["reference"])
    if not (0 <= first < count and 0 <= second < count):
        raise ValueError(f"info.scoring.reference must be two keypoints from 0 to {count - 1}")
    return Scoring((first, second), (across, down))


def _image_drafts(path: Path, entries: list[dict[str, Any]], images: PathLike | None) -> dict[int | str, Draft]:
    files = locate_images([entry["file_name"] for entry in entries], image_roots(path, images))
    drafts: dict[int | str, Draft] = {}
    for row, (entry, file) in enumerate(zip(entries, files, strict=True), 1):
        image_id = coco_id(entry["id"])
        if image_id in drafts and drafts[image_id].image != file:
            raise UserError(f"{path}: two images have the id {image_id}. Give each image an id of its own.")
        size = (int(entry.get("width") or 0), int(entry.get("height") or 0))
        drafts[image_id] = Draft(path, f"image {row}", file, id=image_id, stated_size=size if all(size) else None)
    return drafts


def _instance(annotation: dict[str, Any], count: int) -> Instance:
    values = np.array(annotation.get("keypoints") or [0] * 3 * count, float)
    if values.size != 3 * count:
        raise ValueError(f"it has {values.size} keypoint numbers, where {count} keypoints need {3 * count}")
    area = float(annotation.get("area") or 0)
    instance = Instance(values.reshape(count, 3), area=area if 0 < area < np.inf else None)
    if bbox := annotation.get("bbox"):
        if len(bbox) != 4 or not np.isfinite(np.array(bbox, float)).all():
            raise ValueError(f"its bbox {bbox} is not x, y, width, height")
        instance.box = Box(*map(float, bbox))
    return instance


def image_entry(frame: Frame, image_root: PathLike | None = None) -> dict[str, Any]:
    name = os.path.abspath(frame.path) if image_root is None else os.path.relpath(frame.path, image_root)
    origin = dict(video=os.path.abspath(frame.video), frame=frame.number) if frame.video else {}
    return dict(id=frame.id, file_name=Path(name).as_posix(), width=frame.width, height=frame.height, **origin)


def write_coco(
    labels: Labels,
    path: PathLike,
    image_root: PathLike | None = None,
    whole_frames: bool = False,
    home: Path | None = None,
) -> None:
    """Write JSON that mmpose's `CocoDataset` and `CocoMetric` take as it is.

    File names are relative to `image_root`. Without one they are absolute, except inside `home`, which may move with
    the file. Image ids are kept if they are all distinct integers, and else count from 1. With `whole_frames` each
    box is the image, while `area` stays the subject's.
    """
    ids: list[Any] = [image.id for image in labels.images]
    if not all(isinstance(image_id, int) for image_id in ids) or len(set(ids)) < len(ids):
        ids = list(range(1, len(ids) + 1))
    images, annotations = [], list[dict[str, Any]]()
    for image_id, image in zip(ids, labels.images, strict=True):
        root = home if home and image.path.is_relative_to(home) else image_root
        images.append(image_entry(replace(image, id=image_id), root))
        for instance in image.instances:
            box = instance.usable_box(image.size)
            annotations.append(
                dict(
                    id=len(annotations) + 1,
                    image_id=image_id,
                    category_id=1,
                    iscrowd=0,
                    bbox=[float(side) for side in ((0, 0, image.width, image.height) if whole_frames else box)],
                    area=float(instance.usable_area(image.size)),
                    num_keypoints=len(instance.labeled_xy),
                    keypoints=[
                        number
                        for x, y, v in instance.keypoints.tolist()
                        for number in ((x, y, int(v)) if v else (0, 0, 0))
                    ],
                )
            )
    skeleton = labels.skeleton
    links = [[a + 1, b + 1] for a, b in skeleton.links]
    category = dict(id=1, name="subject", keypoints=skeleton.names, skeleton=links, sigmas=skeleton.sigmas)
    if skeleton.mirror:
        category["flip_pairs"] = skeleton.flip_pairs  # names such as kp1 would not bring them back
    # pycocotools' `loadRes` needs `info`.
    document = dict(
        info=dict(scoring=asdict(labels.scoring)), categories=[category], images=images, annotations=annotations
    )
    write_text(path, json.dumps(document))
