"""Reading COCO keypoint JSON."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...data import Box, Instance, Labels, Problem, Scoring
from ...data.skeleton import Skeleton, unnamed_keypoints
from ...errors import Fault, UserError
from ..assemble import Draft, assemble, leaving_out
from ..fields import REQUIRED, Entry, list_of, number_of, numbers_of, pairs_of, text_of, value_of, within, wrong
from ..files import PathLike, expecting
from ..locate import image_roots, locate_images


def coco_id(entry: Entry, key: str, default: Any = REQUIRED) -> int | str:
    """An id in the form in which it is compared: 7, 7.0 and "7" are the same."""
    value = value_of(entry, key, default)
    if isinstance(value, int | str):
        return int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 20 else value
    return int(number_of(entry, key))


def keypoint_categories(document: Entry) -> list[Entry]:
    """The category with the most keypoint annotations, then any others that have the same keypoints."""
    sizes, counts = {}, Counter[int | str]()
    for entry in list_of(document, "annotations", []):
        if isinstance(entry, dict) and isinstance(points := entry.get("keypoints"), list) and points:
            with suppress(Fault):  # it is named when it is read
                key = coco_id(entry, "category_id", 0)
                sizes[key] = len(points) if isinstance(points[0], list) else len(points) // 3
                counts[key] += any(points)
    categories = []
    for place, category in enumerate(list_of(document, "categories", []), 1):
        with within(f"category {place}"):
            key, named = coco_id(category, "id"), list_of(category, "keypoints", [])
            # Some exporters give coordinates but no names.
            if names := named or unnamed_keypoints(sizes[key] if counts[key] else 0):
                categories.append(((-counts[key], not named), category | dict(keypoints=names, id=key)))
    categories.sort(key=lambda ranked: ranked[0])
    return [category for _, category in categories if category["keypoints"] == categories[0][1]["keypoints"]]


def in_categories(annotation: Entry, ids: set[int | str]) -> bool:
    return value_of(annotation, "category_id", None) is None or coco_id(annotation, "category_id") in ids


def is_crowd(annotation: Entry) -> bool:
    return str(annotation.get("iscrowd")).lower() in ("1", "1.0", "true")


def coco_skeleton(document: Entry, path: PathLike = "the COCO file") -> Skeleton:
    """By the file's names and stated pairs alone."""
    with expecting("COCO keypoint JSON", path):
        return _skeleton(_categories(document, path)[0], Path(path), [])


def _categories(document: Entry, path: PathLike) -> list[Entry]:
    if categories := keypoint_categories(document):
        return categories
    images, annotations = (len(list_of(document, key, [])) for key in ("images", "annotations"))
    cure = "Export the labels in the COCO Keypoints format."
    if not annotations:
        cure = "CVAT writes only skeletons to this format: export single points as 'CVAT for images 1.1'."
    raise UserError(
        f"{path}: has {images} image{'s' * (images != 1)} and {annotations} annotations, and no category names its "
        f"keypoints, so it holds no coordinates. {cure}"
    )


def _skeleton(category: Entry, path: Path, problems: list[Problem]) -> Skeleton:
    names, links = category["keypoints"], []
    for place, link in enumerate(list_of(category, "skeleton", []), 1):
        with leaving_out(problems, path, f"skeleton entry {place}"):
            links += pairs_of(dict(skeleton=[link]), "skeleton")
    # COCO counts from 1, but some exporters count from 0.
    first = 0 if any(0 in link for link in links) else 1
    inside = [(a - first, b - first) for a, b in links if min(a, b) >= 0 and max(a, b) - first < len(names)]
    if len(inside) < len(links):
        problems.append(
            Problem(path, "", f"links to keypoints that do not exist are left out: {len(links) - len(inside)}.")
        )
    sigmas = numbers_of(category, "sigmas", []).tolist() or None
    skeleton = Skeleton.from_names(names, inside, sigmas, pairs_of(category, "flip_pairs"))
    return (
        replace(skeleton, mirror=False, mirror_doubt="as the file says")
        if category.get("mirror") is False
        else skeleton
    )


def read_coco(path: Path, document: Entry, images: PathLike | None = None) -> Labels:
    problems: list[Problem] = []
    with expecting("COCO keypoint JSON", path):
        categories = _categories(document, path)
        skeleton, wanted = _skeleton(categories[0], path, problems), {category["id"] for category in categories}
        drafts, left_out = _image_drafts(path, list_of(document, "images"), images, problems), Counter[str]()
        for row, annotation in enumerate(list_of(document, "annotations"), 1):
            try:
                if not in_categories(annotation, wanted):
                    left_out[f"with other keypoints than '{categories[0].get('name')}'"] += bool(
                        annotation.get("keypoints")
                    )
                elif (image_id := coco_id(annotation, "image_id")) not in drafts:
                    raise Fault(f"its image_id {image_id} is not among the images")
                elif is_crowd(annotation):
                    left_out["of crowds"] += 1
                else:
                    drafts[image_id].instances.append(_instance(annotation, len(skeleton.names)))
            except Fault as fault:
                known_as = f" (id {annotation['id']})" if isinstance(annotation, dict) and "id" in annotation else ""
                problems.append(Problem(path, f"annotation {row}{known_as}", f"{fault}; left out."))
        problems += [
            Problem(path, "", f"annotations {kind} are left out: {count}.") for kind, count in left_out.items() if count
        ]
        points = np.reshape([one.keypoints for draft in drafts.values() for one in draft.instances], (-1, 3))
        if blank := ((points[:, 2] > 0) & ~np.isfinite(points).all(1)).sum():
            problems.append(Problem(path, "", f"visible points whose x or y is not a number are left out: {blank}."))
        scoring = _scoring(document, len(skeleton.names))
    schema = dict(categories=document["categories"], category=categories[0]["id"])
    labels = replace(assemble(path, "coco", skeleton, list(drafts.values()), problems, schema), scoring=scoring)
    return replace(labels, skeleton=skeleton) if categories[0].get("mirror") is False else labels


def _scoring(document: Entry, count: int) -> Scoring:
    info = document.get("info")
    stated = (info.get("scoring") if isinstance(info, dict) else None) or {}
    with within("info.scoring"):
        scale, reference = numbers_of(stated, "scale", (1, 1)).tolist(), numbers_of(stated, "reference", []).tolist()
        if len(scale) != 2 or min(scale) <= 0:
            raise wrong("scale", scale, "a factor for x and one for y")
        if len(reference) not in (0, 2) or not all(0 <= index < count for index in reference):
            raise wrong("reference", reference, f"a pair of keypoints from 0 to {count - 1}")
    return Scoring((int(reference[0]), int(reference[1])) if reference else None, (scale[0], scale[1]))


def listed_images(
    path: Path, entries: list[Entry], problems: list[Problem]
) -> list[tuple[int, int | str, str, tuple[int, int]]]:
    """Each sound entry's row, id, file name and size, which is 0 where it is not given."""
    listed = []
    for row, entry in enumerate(entries, 1):
        try:
            size = int(number_of(entry, "width", 0)), int(number_of(entry, "height", 0))
            listed.append((row, coco_id(entry, "id"), text_of(entry, "file_name"), size))
        except Fault as fault:
            problems.append(Problem(path, f"image {row}", f"{fault}; left out."))
    return listed


def _image_drafts(
    path: Path, entries: list[Entry], images: PathLike | None, problems: list[Problem]
) -> dict[int | str, Draft]:
    listed = listed_images(path, entries, problems)
    files = locate_images([name for _, _, name, _ in listed], image_roots(path, images))
    drafts: dict[int | str, Draft] = {}
    for (row, image_id, _, size), file in zip(listed, files, strict=True):
        if image_id in drafts and drafts[image_id].image != file:
            raise UserError(f"{path}: two images have the id {image_id}. Give each image an id of its own.")
        drafts[image_id] = Draft(path, f"image {row}", file, id=image_id, stated_size=size if all(size) else None)
    return drafts


def _instance(annotation: Entry, count: int) -> Instance:
    values = numbers_of(annotation, "keypoints", finite=False) if annotation.get("keypoints") else np.zeros(3 * count)
    if values.size != 3 * count:
        raise Fault(f"'keypoints' has {values.size} numbers, where {count} keypoints need {3 * count}")
    area = annotation.get("area")
    instance = Instance(
        values.reshape(count, 3), area=area if isinstance(area, int | float) and 0 < area < 1e14 else None
    )
    if annotation.get("bbox"):
        if len(box := numbers_of(annotation, "bbox", finite=False).tolist()) != 4 or not sum(map(abs, box)) < 1e9:
            raise wrong("bbox", annotation["bbox"], "x, y, width, height")
        instance.box = Box(*box)
    return instance
