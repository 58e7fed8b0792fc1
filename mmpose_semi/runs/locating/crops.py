"""Labelled subjects as upright pictures of their own, which is the form in which mmpose's data sets take them."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ...data import Box, Frame, Labels
from ...data.body import Body
from ...data.box import crop_matrices
from ...formats.coco import write_coco
from ...formats.images import write_image
from ...formats.sources import decoded
from ...structures.framing import CONTEXT
from ..settings import BOX_PADDING


def write_crops(labels: Labels, body: Body, file: Path) -> None:
    """At the frames' own scale, so that errors are in their pixels. The pictures go to a folder named as the file."""
    crops: list[Frame] = []
    for frame in decoded(labels.images, "Cutting out the labelled subjects"):
        for subject in frame.instances:
            region = body.boxed(body.place_of(subject)).region(frame.size)
            width, height = region[2:4]
            side = round(max(width, height) * BOX_PADDING * CONTEXT) + 2
            (matrix,) = crop_matrices(np.array([region]), (width, height), 1, [side / 2] * 2)
            path = file.with_suffix("") / f"{len(crops) + 1}.png"
            write_image(path, cv2.warpAffine(frame.picture, matrix, (side, side), flags=cv2.INTER_CUBIC))
            keypoints = np.column_stack([subject.xy @ matrix[:, :2].T + matrix[:, 2], subject.keypoints[:, 2]])
            box = Box((side - width) / 2, (side - height) / 2, width, height)
            turned = replace(subject, keypoints=keypoints, box=box, area=subject.usable_area(frame.size))
            crops.append(Frame(path, side, side, [turned]))
    write_coco(replace(labels, images=crops, schema={}), file, home=file.parent)
