"""Poses drawn on images, and contact sheets. Images are uint8 BGR."""

import colorsys
import math
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from .data import Frame, Instance, Skeleton
from .data.instance import individual_number

DRAWN_FROM = 0.3
"""The likelihood from which a predicted keypoint is drawn."""
_SHIFT = 4  # OpenCV takes sub-pixel positions as integers with this many fractional bits
_FAR = 1 << 20  # points are clipped to this, since OpenCV's coordinates have 32 bits
_BACKGROUND = 32
_CAPTION_HEIGHT = 20
_WHITE = (255, 255, 255)


def draw_pose(
    image: np.ndarray,
    keypoints: np.ndarray,
    skeleton: Skeleton,
    threshold: float = 0.0,
    box: Sequence[float] | None = None,
    color: tuple[int, int, int] | None = None,
) -> np.ndarray:
    """Draw on `image` in place, and return it.

    `keypoints` is (K, 2), or (K, 3) with a visibility or score that has to exceed `threshold`. `box` is xywh.
    `color` replaces the skeleton's colours, to tell two poses of one subject apart.
    """
    keypoints = np.asarray(keypoints, float)
    shown = np.isfinite(keypoints).all(axis=1) & (keypoints[:, 2:] > threshold).all(axis=1)
    points = _fixed_point(keypoints[:, :2])
    colors = [color or tuple(rgb[::-1]) for rgb in skeleton.colors]
    width = max(1, round(max(image.shape[:2]) / 500))
    if box is not None:
        corner, opposite = _fixed_point(np.cumsum(np.reshape(box, (2, 2)), axis=0))
        cv2.rectangle(image, corner, opposite, color or _WHITE, width, cv2.LINE_AA, _SHIFT)
    for a, b in skeleton.links:
        if shown[a] and shown[b]:
            cv2.line(image, points[a], points[b], colors[b], width, cv2.LINE_AA, _SHIFT)
    for index in np.flatnonzero(shown):
        for radius, fill in ((2 * width + 2, (0, 0, 0)), (2 * width + 1, colors[index])):
            cv2.circle(image, points[index], radius << _SHIFT, fill, cv2.FILLED, cv2.LINE_AA, _SHIFT)
    return image


def draw_subjects(frame: Frame, skeleton: Skeleton, by_identity: bool) -> np.ndarray:
    """The frame's predictions, drawn on its own pixels: a colour for each subject, or else for each keypoint."""
    for name, subject in frame.named.items():
        red, green, blue = colorsys.hsv_to_rgb((0.08 + 0.382 * (individual_number(name) - 1)) % 1, 0.85, 255)
        colour = (round(blue), round(green), round(red)) if by_identity else None
        draw_pose(frame.picture, subject.scored_xy, skeleton, DRAWN_FROM, color=colour)
    return frame.picture


def close_up_of_all(frame: Frame, skeleton: Skeleton, points: np.ndarray) -> np.ndarray:
    """A square around the points ``(N, 2)``, with the frame's predictions."""
    tile, zoom, shift = _square_around(frame.picture, points)
    moved = [replace(one, keypoints=one.keypoints * (zoom, zoom, 1) + (*shift, 0)) for one in frame.instances]
    return draw_subjects(replace(frame, instances=moved, pixels=tile), skeleton, len(points) > len(skeleton.names))


def _square_around(image: np.ndarray, points: np.ndarray, side: int = 280) -> tuple[np.ndarray, float, np.ndarray]:
    """With the zoom and shift that lead there."""
    extent = max(1.4 * np.ptp(points, axis=0).max(), min(min(image.shape[:2]) / 4, side / 2))
    zoom, centre = side / extent, (points.min(0) + points.max(0)) / 2
    shift = side / 2 - zoom * centre
    return cv2.warpAffine(image, np.column_stack([zoom * np.eye(2), shift]), (side, side)), zoom, shift


def close_up(
    image: np.ndarray, skeleton: Skeleton, coloured: Instance, white: Instance | None = None, side: int = 280
) -> np.ndarray:
    """A square around a subject, with one of its poses in colour over another in white."""
    tile, zoom, shift = _square_around(image, np.vstack([pose.labeled_xy for pose in (coloured, white) if pose]), side)
    for pose, color in ((white, _WHITE), (coloured, None)):
        if pose:
            draw_pose(tile, pose.keypoints * (zoom, zoom, 1) + (*shift, 0), skeleton, color=color)
    return tile


def fit_into(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """The image scaled to fit and centred on a background of that size; itself, if it has that size."""
    if image.shape[:2] == (height, width):
        return image
    scale = min(width / image.shape[1], height / image.shape[0])
    w, h = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
    canvas = np.full((height, width, 3), _BACKGROUND, np.uint8)
    left, top = (width - w) // 2, (height - h) // 2
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    canvas[top : top + h, left : left + w] = cv2.resize(image, (w, h), interpolation=interpolation)
    return canvas


def contact_sheet(
    images: Sequence[np.ndarray], captions: Sequence[str] = (), columns: int = 4, tile: int = 320
) -> np.ndarray:
    """At least one image, in a grid of cells `tile` pixels wide, each above its caption."""
    columns = min(columns, len(images))
    height = max(1, round(tile * min(1.5, float(np.median([image.shape[0] / image.shape[1] for image in images])))))
    pitch = height + _CAPTION_HEIGHT
    sheet = np.full((math.ceil(len(images) / columns) * pitch, columns * tile, 3), _BACKGROUND, np.uint8)
    for index, image in enumerate(images):
        row, column = divmod(index, columns)
        cell = sheet[row * pitch : (row + 1) * pitch, column * tile : (column + 1) * tile]
        cell[:height] = fit_into(image, tile, height)
        if index < len(captions):
            cell[height:] = _caption(captions[index], tile, _WHITE)
    return sheet


def legend(skeleton: Skeleton, width: int) -> np.ndarray:
    """A strip that gives each keypoint's name in its colour."""
    columns = max(1, width // 160)
    strip = np.full((math.ceil(len(skeleton.names) / columns) * _CAPTION_HEIGHT, width, 3), _BACKGROUND, np.uint8)
    for index, (name, rgb) in enumerate(zip(skeleton.names, skeleton.colors, strict=True)):
        top, left = index // columns * _CAPTION_HEIGHT, index % columns * (width // columns)
        strip[top : top + _CAPTION_HEIGHT, left : left + width // columns] = _caption(name, width // columns, rgb[::-1])
    return strip


def _caption(text: str, width: int, color: Sequence[int]) -> np.ndarray:
    strip = np.full((_CAPTION_HEIGHT, width, 3), _BACKGROUND, np.uint8)
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()  # OpenCV 4 draws only ASCII
    cv2.putText(strip, plain, (4, _CAPTION_HEIGHT - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.45, color, 1, cv2.LINE_AA)
    return strip


def _fixed_point(xy: np.ndarray) -> list[list[int]]:
    return (np.nan_to_num(xy).clip(-_FAR, _FAR) * (1 << _SHIFT)).round().astype(int).tolist()
