"""A .points file has the keypoints' names on its first line. Each further line is an image, then x y of each."""

import numpy as np

from mmpose_semi.data import Instance, Skeleton
from mmpose_semi.formats.assemble import Draft, assemble
from mmpose_semi.formats.files import expecting, read_text
from mmpose_semi.formats.labels import ADDED_FORMATS
from mmpose_semi.formats.locate import image_roots, locate_images


def read_points(path, images):
    with expecting("points", path):  # a malformed file becomes one line that names it
        names, *rows = (line.split() for line in read_text(path).splitlines())
        drafts = []
        for number, file in enumerate(locate_images([row[0] for row in rows], image_roots(path, images))):
            xy = np.array(rows[number][1:], float).reshape(len(names), 2)
            drafts.append(Draft(path, f"line {number + 2}", file, [Instance(np.insert(xy, 2, 2, axis=1))]))
        return assemble(path, "points", Skeleton.from_names(names), drafts, problems=[])


ADDED_FORMATS[".points"] = read_points
