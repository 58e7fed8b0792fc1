"""Convert the MDSs authors' release (github.com/Qi2019KB/MDSs) to the layout that the configs read."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mmpose_semi.data import Frame, Instance, Labels, Skeleton
from mmpose_semi.errors import UserError
from mmpose_semi.formats.coco import write_coco
from mmpose_semi.formats.files import read_json
from mmpose_semi.formats.folders import list_images
from mmpose_semi.formats.images import read_image, write_image

VAL_SIZE = 100
Points = dict[str, list[list[float]]]


@dataclass(frozen=True)
class Source:
    """``pool`` gives every labelled frame, unrounded, from the release's ``data/pose`` folder."""

    splits: str
    folder: str
    skeleton: Skeleton
    pool: Callable[[Path], Points]
    size: tuple[int, int] = (256, 256)
    zoom: float = 1.0
    prefix: str = ""


SOURCES = {
    "mouse": Source(
        "Mouse_100_500_0.3.json",
        "Mouse (Sniffing)/croppeds_bbox",
        Skeleton.from_names(
            ["nose", "left_eye", "right_eye", "left_ear", "right_ear", "head", "tail_root", "tail_middle", "tail_tip"],
            [(0, 1), (0, 2), (1, 3), (2, 4), (0, 5), (5, 6), (6, 7), (7, 8)],
        ),
        lambda folder: {row["imageID"]: row["kps"] for row in read_json(folder / "labels_normal.json")},
    ),
    "pranav": Source(
        "PRANAV_100_500_0.3.json",
        "Openfield-Pranav/box_train",
        Skeleton.from_names(["snout", "left_ear", "right_ear", "tail_base"], [(0, 1), (0, 2), (0, 3)]),
        lambda folder: {Path(name).stem: xy for name, xy in read_json(folder / "data.json").items()},
    ),
    "flic": Source(
        "FLIC_1000_500_0.5.json",
        "FLIC",
        Skeleton.from_names(["right_shoulder", "right_hip"], [(0, 1)]),
        lambda folder: {},
        size=(384, 256),
        zoom=384 / 720,
        prefix="paper_",
    ),
}


def convert(release: Path, out: Path, source: Source, with_images: bool) -> None:
    folder = release / "data" / "pose" / source.folder
    _, test, labeled, unlabeled = read_json(release / "datasources" / "temp_data" / source.splits)
    in_splits = {row["imageID"]: [xy[:2] for xy in row["kps_test"]] for row in test + labeled + unlabeled}
    points = {**in_splits, **source.pool(folder)}
    spare = sorted(points.keys() - in_splits.keys())
    splits = dict(labeled=labeled, unlabeled=unlabeled, unlabeled_truth=unlabeled, test=test)
    names = {split: [row["imageID"] for row in rows] for split, rows in splits.items()}
    if spare:  # the paper has no validation set
        names["val"] = np.random.default_rng(0).permutation(spare)[:VAL_SIZE].tolist()

    originals = {path.stem: path for path in list_images(folder)} if with_images else {}
    for split, stems in names.items():
        images = []
        for stem in stems:
            xy = ((np.array(points[stem], float) + 0.5) * source.zoom - 0.5).round(2)
            keypoints = np.column_stack([xy, np.full(len(xy), 2)]) * (split != "unlabeled")
            images.append(Frame(out / "images" / f"{stem}.jpg", *source.size, [Instance(keypoints)]))
            if with_images and not images[-1].path.exists():
                if stem not in originals:
                    raise UserError(f"{folder}: has no image named {stem}. Add the images, or pass --no-images.")
                pixels = cv2.resize(read_image(originals[stem]), source.size, interpolation=cv2.INTER_AREA)
                write_image(images[-1].path, pixels)
        file = out / "annotations" / f"{source.prefix}{split}.json"
        write_coco(Labels(source.skeleton, images, "coco"), file, out / "images", whole_frames=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="a checkout of the release")
    parser.add_argument("out", type=Path, help="gets a new folder for each data set")
    parser.add_argument("--sets", nargs="+", choices=SOURCES, default=list(SOURCES))
    parser.add_argument("--no-images", action="store_true", help="write the annotations alone")
    args = parser.parse_args()
    try:
        for name in args.sets:
            if (args.out / name / "annotations" / f"{SOURCES[name].prefix}labeled.json").exists():
                raise UserError(f"{args.out / name}: already holds this data set. Choose another folder, or --sets.")
            convert(args.release, args.out / name, SOURCES[name], not args.no_images)
    except UserError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
