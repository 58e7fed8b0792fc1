from pathlib import Path

import cv2
import numpy as np
import pytest
from support import tiny_config

from mmpose_semi.data import Box, Frame, Instance
from mmpose_semi.data.box import crop_matrices
from mmpose_semi.data.close_up import FILL, MOST_ZOOM, close_up_matrices
from mmpose_semi.datasets import TwoStreamDataset, two_stream
from mmpose_semi.inference.crops import Cropper

SIZE, CENTRE = (96, 128), (70, 70)


def test_a_close_up_is_centred_on_the_known_keypoints_and_as_near_as_the_limits_allow():
    random = np.random.default_rng(0)
    regions = random.uniform((0, 0, 50, 50, -180), (500, 500, 200, 200, 180), (300, 5))
    matrices = crop_matrices(regions, SIZE, 1.25, CENTRE)
    xy = regions[:, None, :2] + random.normal(0, 1, (300, 6, 2)) * random.uniform(0, 60, (300, 1, 1))
    known = random.random((300, 6)) < 0.6
    closer = close_up_matrices(matrices, np.dstack([xy, known]), SIZE, CENTRE)
    assert not known.any(1).all()
    for before, after, points, own in zip(matrices, closer, xy, known, strict=True):
        if not own.any():
            np.testing.assert_allclose(after, before)
            continue
        zoom, seen = np.hypot(*after[0, :2]) / np.hypot(*before[0, :2]), points[own] @ after[:, :2].T + after[:, 2]
        np.testing.assert_allclose(after[:, :2], zoom * before[:, :2])
        np.testing.assert_allclose((seen.min(0) + seen.max(0)) / 2, CENTRE)
        fill = (np.ptp(seen, axis=0) / SIZE).max()
        assert (zoom if fill > FILL + 1e-6 else MOST_ZOOM / zoom if fill < FILL - 1e-6 else 1) == pytest.approx(1)


@pytest.mark.parametrize("unbiased", [False, True])
def test_what_is_seen_in_a_close_up_maps_back_to_the_image(unbiased):
    picture = cv2.circle(np.zeros((300, 300, 3), np.uint8), (140, 170), 6, (255, 255, 255), -1)
    cropper = Cropper((64, 64), 1.25, unbiased)
    (crop,) = cropper(Frame(Path(), instances=[Instance(box=Box(60, 80, 150, 150), angle=20)]).with_pixels(picture))
    close = cropper.closer(crop, np.array([[30.0, 30], [40, 44]]))
    moments = cv2.moments(close.pixels[..., 0])
    dot = np.array([moments["m10"], moments["m01"]]) / moments["m00"] / cropper.squeeze
    assert close.pixel == pytest.approx(crop.pixel / MOST_ZOOM)
    np.testing.assert_allclose(close.in_image(dot), (140, 170), atol=0.2)


def test_a_small_stream_has_each_instance_at_both_distances_and_a_large_one_alternates(figures, tmp_path, monkeypatch):
    labeled = tiny_config("supervised", figures, tmp_path).train_dataloader.dataset.labeled
    labeled.pipeline[0].padding = 2
    plain, both = (TwoStreamDataset(labeled, (32, 48), close_ups=own) for own in (False, True))
    np.testing.assert_array_equal(both.keypoints[::2], plain.keypoints)
    assert (both.pixel[1::2] < 0.9 * plain.pixel).all()
    monkeypatch.setattr(two_stream, "_TWICE_UP_TO", 1)
    large = TwoStreamDataset(labeled, (32, 48), close_ups=True)
    np.testing.assert_array_equal(large.keypoints[::2], plain.keypoints[::2])
    np.testing.assert_array_equal(large.keypoints[1::2], both.keypoints[3::4])
