import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmengine.logging import print_log
from mmpose.datasets import CocoDataset
from mmpose.registry import DATASETS

from ..formats.coco import coco_skeleton
from ..formats.files import read_json


def metainfo_of(ann_file: str, data_root: str | None = None) -> dict[str, Any]:
    """Unless left and right pair up with certainty it has no flip pairs, which turns mirroring off."""
    skeleton = coco_skeleton(read_json(file := Path(data_root or "", ann_file)), file)
    return (skeleton if skeleton.mirror else replace(skeleton, flip_pairs=())).metainfo("keypoints")


@DATASETS.register_module()
class KeypointDataset(CocoDataset):
    """mmpose's ``CocoDataset``, whose skeleton is the annotation file's instead of COCO's unless given."""

    def __init__(self, ann_file: str, metainfo: dict[str, Any] | None = None, **options: Any) -> None:
        super().__init__(ann_file, metainfo=metainfo or metainfo_of(ann_file, options.get("data_root")), **options)

    def _load_annotations(self) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        loaded = super()._load_annotations()
        stray = [number for number, row in self.coco.anns.items() if row["image_id"] not in self.coco.imgs]
        if stray:
            message = (
                f"{self.ann_file}: left out {len(stray)} annotations of images that it does not list: {stray[:10]}"
            )
            print_log(message, "current", logging.WARNING)
        return loaded
