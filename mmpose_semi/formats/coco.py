"""COCO keypoint JSON, as COCO, CVAT and Roboflow write it."""

from collections import Counter
from typing import Any

from ..errors import UserError
from .skeleton import Skeleton


def coco_id(value: Any) -> int | str:
    """An id in the form in which it is compared: 7, 7.0 and "7" are the same."""
    if isinstance(value, str):
        return int(value) if value.isdecimal() else value
    return int(value)


def keypoint_category(document: dict[str, Any]) -> dict[str, Any] | None:
    """Of the categories that name keypoints, the one with the most annotations."""
    categories = [category for category in document.get("categories") or () if category.get("keypoints")]
    if len(categories) < 2:
        return categories[0] if categories else None
    counts = Counter(coco_id(entry.get("category_id", 1)) for entry in document.get("annotations") or ())
    return max(categories, key=lambda category: counts[coco_id(category["id"])])


def coco_skeleton(document: dict[str, Any]) -> Skeleton:
    category = keypoint_category(document)
    if category is None:
        raise UserError("No category of the COCO file names its keypoints. Export it as COCO Keypoints.")
    names = category["keypoints"]
    links = [(int(a), int(b)) for a, b in category.get("skeleton") or ()]
    # COCO counts from 1, but some exporters count from 0.
    first = 0 if any(0 in link for link in links) else 1
    links = [(a - first, b - first) for a, b in links if min(a, b) >= 0 and max(a, b) - first < len(names)]
    return Skeleton.from_names(names, links, category.get("sigmas") or None)
