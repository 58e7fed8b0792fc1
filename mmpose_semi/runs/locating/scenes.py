"""Shrunk frames with their subjects, and the random tiles that the locator learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ...data import Frame
from ...data.body import Body
from ...inference.own_locator import shrunk
from ...models.locator_network import GREY, SUBJECT_PIXELS

TILE = 96
_WITH_SUBJECT, _WITH_NEIGHBOUR = 0.7, 0.5
_NEIGHBOUR_DISTANCE = 0.3, 1.0
"""In sizes. Labels seldom show animals that touch, so a second one is pasted beside the first."""
_ZOOM, _TILT = 1.3, 20
_OUTLINE = 0.12
"""How far a body reaches beyond its keypoints, in sizes."""


@dataclass(frozen=True, eq=False)
class Scene:
    """``places`` are ``(n, 4)``, each with its keypoints in ``outlines``. If not ``complete``, there may be more."""

    pixels: np.ndarray
    places: np.ndarray
    outlines: list[np.ndarray]
    complete: bool

    @classmethod
    def of(cls, frame: Frame, body: Body, complete: bool) -> "Scene":
        zoom = SUBJECT_PIXELS / body.size
        shift = (zoom - 1) / 2  # of pixel centres
        places = np.reshape([body.place_of(one) for one in frame.instances], (-1, 4)) * (zoom, zoom, 1, zoom)
        outlines = [one.labeled_xy * zoom + shift for one in frame.instances]
        return cls(shrunk(frame.picture, zoom), places + (shift, shift, 0, 0), outlines, complete)


class Tiles:
    """Half of them come from each group of scenes, if there are two."""

    def __init__(self, groups: Sequence[Sequence[Scene]], turns: bool, seed: int) -> None:
        self.groups, self.turns = [group for group in groups if group], turns
        self.random = np.random.default_rng(seed)

    def draw(self) -> tuple[np.ndarray, np.ndarray, bool]:
        """Its pixels, the places in it, and whether those are all."""
        scene, random = self._scene(), self.random
        if scene.complete and random.random() > _WITH_SUBJECT:
            anywhere = random.uniform(0, scene.pixels.shape[1::-1])
            pixels, places, _ = self._cut(scene, anywhere, np.full(2, TILE / 2))
            return self._lit(pixels), places, True
        host, at = random.integers(len(scene.places)), random.uniform(0.05, 0.95, 2) * TILE
        pixels, places, matrix = self._cut(scene, scene.places[host, :2], at)
        if random.random() < _WITH_NEIGHBOUR:
            other = self._scene()
            guest, way = random.integers(len(other.places)), random.normal(size=2)
            beside = at + way / np.linalg.norm(way) * random.uniform(*_NEIGHBOUR_DISTANCE) * places[host, 3]
            pasted, guests, guest_matrix = self._cut(other, other.places[guest, :2], beside)
            cover = _mask(other.outlines[guest], guest_matrix, guests[guest, 3])
            if random.random() < 0.5:  # it lies under the first
                cover *= 1 - _mask(scene.outlines[host], matrix, places[host, 3])
            pixels, places = cv2.blendLinear(pasted, pixels, cover, 1 - cover), np.vstack([places, guests[guest]])
        return self._lit(pixels), places, scene.complete

    def _scene(self) -> Scene:
        group = self.groups[self.random.integers(len(self.groups))]
        return group[int(self.random.integers(len(group)))]

    def _cut(self, scene: Scene, point: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A random view that shows ``point`` of the scene ``at`` this place of the tile."""
        degrees = self.random.uniform(-1, 1) * (180 if self.turns else _TILT)
        zoom, side = _ZOOM ** self.random.uniform(-1, 1), int(self.random.choice([-1, 1]))
        linear = cv2.getRotationMatrix2D((0, 0), -degrees, zoom)[:, :2] * (side, 1)
        matrix = np.column_stack([linear, at - linear @ point])
        pixels = cv2.warpAffine(scene.pixels, matrix, (TILE, TILE), borderValue=(GREY,) * 3)
        angles = (side * scene.places[:, 2] + degrees) * self.turns
        places = np.column_stack([scene.places[:, :2] @ linear.T + matrix[:, 2], angles, zoom * scene.places[:, 3]])
        return pixels, places, matrix

    def _lit(self, pixels: np.ndarray) -> np.ndarray:
        gamma, gain, tint = (
            1.5 ** self.random.uniform(-1, 1),
            1.4 ** self.random.uniform(-1, 1),
            self.random.normal(1, 0.04, 3),
        )
        levels = 255 * gain * tint * np.linspace(0, 1, 256)[:, None, None] ** gamma + self.random.uniform(-20, 20)
        return cv2.LUT(pixels, levels.clip(0, 255).astype(np.uint8))


def _mask(outline: np.ndarray, matrix: np.ndarray, size: float) -> np.ndarray:
    mask = np.zeros((TILE, TILE), np.float32)
    hull = cv2.convexHull((outline @ matrix[:, :2].T + matrix[:, 2]).round().astype(np.int32))
    cv2.fillConvexPoly(mask, hull, 1)
    cv2.polylines(mask, [hull], True, 1, max(1, round(_OUTLINE * size)))
    return cv2.GaussianBlur(mask, (3, 3), 0)
