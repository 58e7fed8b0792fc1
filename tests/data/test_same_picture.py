import cv2
import numpy as np
import pytest

from mmpose_semi.data.same_picture import KnownPictures, Look


def arena(position, animal=(16, 7), contrast=120, size=(1920, 1080)):
    floor = cv2.resize(
        np.random.default_rng(0).integers(150, 190, (9, 16), np.uint8), size, interpolation=cv2.INTER_CUBIC
    )
    x, y = 200 + 37 * position, 300 + 11 * position
    floor[y : y + animal[1], x : x + animal[0]] -= contrast
    noise = np.random.default_rng(position).normal(0, 2, floor.shape)
    return np.dstack([(floor + noise).clip(0, 255).astype(np.uint8)] * 3)


@pytest.mark.parametrize("subject", [dict(animal=(16, 7)), dict(animal=(90, 40), contrast=25), dict(contrast=25)])
def test_a_small_or_faint_animal_that_has_moved_makes_another_picture(subject):
    known = KnownPictures([Look(arena(0, **subject)), Look(arena(1, **subject))])
    again = cv2.imdecode(cv2.imencode(".jpg", arena(1, **subject))[1], cv2.IMREAD_COLOR)
    assert known.find(again) == [1] and known.find(arena(2, **subject)) == []


def test_a_scaled_copy_is_the_same_picture():
    half = cv2.resize(arena(0, (90, 40)), (960, 540), interpolation=cv2.INTER_AREA)
    assert KnownPictures([Look(arena(0, (90, 40))), Look(arena(1, (90, 40)))]).find(half) == [0]
