"""A generated data set of articulated figures, for the demo and the tests."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..formats.images import write_image

SIDE = 96
NAMES = ["head", "pelvis"] + [
    f"{side}_{part}" for part in ("elbow", "hand", "knee", "foot") for side in ("left", "right")
]
LINKS = [(0, 1), (0, 2), (0, 3), (2, 4), (3, 5), (1, 6), (1, 7), (6, 8), (7, 9)]


def write_figures(folder: Path, counts: dict[str, int], seed: int = 0) -> None:
    """For each split, ``annotations/<split>.json`` with one labelled figure an image, and the images in ``images/``."""
    generator = np.random.default_rng(seed)
    category = dict(id=1, name="figure", keypoints=NAMES, skeleton=[[a + 1, b + 1] for a, b in LINKS])
    (folder / "annotations").mkdir(parents=True, exist_ok=True)
    for split, count in counts.items():
        images, annotations = [], []
        for number in range(1, count + 1):
            image, xy = _figure(generator)
            name = f"{split}_{number}.jpg"
            write_image(folder / "images" / name, image)
            images.append(dict(id=number, file_name=name, width=SIDE, height=SIDE))
            keypoints = [value for x, y in xy.round(2).tolist() for value in (x, y, 2)]
            box = dict(bbox=[0, 0, SIDE, SIDE], area=SIDE**2, iscrowd=0, num_keypoints=len(NAMES))
            annotations.append(dict(box, id=number, image_id=number, category_id=1, keypoints=keypoints))
        document = dict(info={}, images=images, annotations=annotations, categories=[category])
        (folder / "annotations" / f"{split}.json").write_text(json.dumps(document))


def _figure(generator: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    size, lean = generator.uniform(0.75, 0.95), generator.uniform(-20, 20)

    def reach(start: np.ndarray, length: float, degrees: float) -> np.ndarray:
        radians = np.deg2rad(degrees + lean)  # 0 points down
        return start + size * length * np.array([np.sin(radians), np.cos(radians)])

    hip = np.array([SIDE / 2, SIDE / 2 + 4]) + generator.uniform(-6, 6, 2)
    neck, points = reach(hip, 21, 180), {"pelvis": hip, "head": reach(hip, 30, 180)}
    bones = [(neck, hip)]
    for side, sign in (("left", 1), ("right", -1)):
        for root, joint, tip, length, swing in (
            (neck, "elbow", "hand", 15, (20, 130)),
            (hip, "knee", "foot", 17, (5, 60)),
        ):
            upper = generator.uniform(*swing)
            middle = points[f"{side}_{joint}"] = reach(root, length, sign * upper)
            end = points[f"{side}_{tip}"] = reach(middle, length, sign * (upper + generator.uniform(-60, 60)))
            bones += [(root, middle), (middle, end)]

    def colour(low: int, high: int) -> list[int]:
        return generator.integers(low, high, 3).tolist()

    def place(xy: np.ndarray) -> Any:
        return (16 * xy).round().astype(int).tolist()  # OpenCV's fixed point, with shift=4

    image = cv2.resize(generator.integers(0, 150, (4, 4, 3), np.uint8), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    for start in generator.uniform(0, SIDE, (8, 2)):  # clutter that looks like limbs
        end = reach(start, 16, generator.uniform(0, 360))
        cv2.line(image, place(start), place(end), colour(60, 256), int(generator.integers(1, 4)), cv2.LINE_AA, 4)
    skin, thickness = colour(110, 256), int(generator.integers(2, 5))
    for start, end in bones:
        cv2.line(image, place(start), place(end), skin, thickness, cv2.LINE_AA, 4)
    cv2.circle(image, place(points["head"]), round(16 * 6 * size), skin, -1, cv2.LINE_AA, 4)
    return image, np.array([points[name] for name in NAMES])
