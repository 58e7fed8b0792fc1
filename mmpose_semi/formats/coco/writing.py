"""Writing COCO keypoint JSON."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ...data import Frame, Labels
from ..files import PathLike, write_text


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
                    category_id=labels.schema.get("category", 1),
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
    elif skeleton.flip_pairs:
        category["mirror"] = False  # whatever the names say
    # pycocotools' `loadRes` needs `info`.
    document = dict(
        info=dict(scoring=asdict(labels.scoring)),
        categories=labels.schema.get("categories", [category]),
        images=images,
        annotations=annotations,
    )
    write_text(path, json.dumps(document))
