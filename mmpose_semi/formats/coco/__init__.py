"""COCO keypoint JSON, as COCO, CVAT and Roboflow write it."""

from .reading import coco_id, coco_skeleton, in_categories, is_crowd, keypoint_categories, listed_images, read_coco
from .writing import image_entry, write_coco

__all__ = [
    "coco_id",
    "coco_skeleton",
    "image_entry",
    "in_categories",
    "is_crowd",
    "keypoint_categories",
    "listed_images",
    "read_coco",
    "write_coco",
]
