"""Drawn animals under an overhead camera, with their true keypoints."""

import cv2
import numpy as np

from mmpose_semi.data import Frame, Instance, Labels, Skeleton
from mmpose_semi.formats.coco import write_coco
from mmpose_semi.formats.images import write_image
from mmpose_semi.formats.video import video_writer

SKELETON = Skeleton.from_names(["nose", "left_fin", "right_fin", "tail"], [(0, 3), (1, 2)])
SHAPE = np.array([-16j, -9 - 2j, 9 - 2j, 20j])
SIZE = 240, 176


def pose_at(x, y, degrees, zoom=1):
    points = complex(x, y) + zoom * SHAPE * np.exp(1j * np.radians(degrees))
    return np.column_stack([points.real, points.imag])


def labelled(xy):
    return Instance(np.column_stack([xy, np.full(len(xy), 2)]))


def picture(poses, size=SIZE):
    image = cv2.resize(np.random.default_rng(0).integers(20, 70, (9, 12, 3), np.uint8), size)
    for xy in poses:
        nose, left, right, tail = (16 * xy).round().astype(int).tolist()
        cv2.line(image, nose, tail, (170, 170, 170), 5, cv2.LINE_AA, 4)
        cv2.line(image, left, right, (130, 200, 130), 3, cv2.LINE_AA, 4)
        cv2.circle(image, nose, 16 * 4, (255, 255, 255), -1, cv2.LINE_AA, 4)
    return image


def swimming(frames, animals):
    """``(frames, animals, 4, 2)``: each goes round a circle of its own, and passes close to the others."""
    centres, speeds = [(66, 62), (168, 66), (118, 118)], [7, -5, 6]
    turns = np.arange(frames)[:, None] * speeds + [0, 40, 200]
    return np.array(
        [
            [
                pose_at(
                    x + 30 * np.cos(np.radians(turn)),
                    y + 30 * np.sin(np.radians(turn)),
                    turn + 90 + 90 * np.sign(speed),
                )
                for (x, y), speed, turn in zip(centres[:animals], speeds, own, strict=False)
            ]
            for own in turns
        ]
    )


def write_video(path, poses, size=SIZE):
    with video_writer(path) as append:
        for own in poses:
            append(picture(own, size))
    return path


def write_labels(folder, poses, numbers, video="day1"):
    """Laid out as DeepLabCut does, but as COCO JSON."""
    frames = []
    for number in numbers:
        write_image(path := folder / video / f"img{number:04}.png", picture(poses[number]))
        frames.append(Frame(path, *SIZE, [labelled(xy) for xy in poses[number]]))
    write_coco(Labels(SKELETON, frames, "coco"), folder / "labels.json")
    return folder / "labels.json"
