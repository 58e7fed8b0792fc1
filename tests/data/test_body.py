from pathlib import Path

import numpy as np
import pytest
from animals import SKELETON, labelled, pose_at
from hypothesis import given, settings
from hypothesis import strategies as st

from mmpose_semi.data import Frame, Labels, Skeleton
from mmpose_semi.data.body import Body
from mmpose_semi.data.box import crop_matrices


def body_of(poses, overhead=True, skeleton=SKELETON):
    return Body.of(Labels(skeleton, [Frame(Path(), 400, 300, [labelled(xy)]) for xy in poses], "coco"), overhead)


BODY = body_of([pose_at(100 + turn, 80, turn) for turn in range(20, 380, 45)])


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.floats(-50, 500), st.floats(-50, 500), st.floats(-179, 179), st.sampled_from([None, 0, 1, 2, 3]))
def test_every_pose_gives_the_same_upright_crop_also_with_a_keypoint_missing(x, y, degrees, missing):
    def in_crop(xy, subject):
        (matrix,) = crop_matrices(
            np.array([BODY.boxed(BODY.place_of(subject)).region((400, 300))]), (64, 64), 1, [32, 32]
        )
        return xy @ matrix[:, :2].T + matrix[:, 2]

    subject, upright = labelled(xy := pose_at(x, y, degrees)), pose_at(200, 150, 0)
    if missing is not None:
        subject.keypoints[missing] = 0
    assert BODY.place_of(subject).angle == pytest.approx(degrees, abs=1e-6)
    np.testing.assert_allclose(crop := in_crop(xy, subject), in_crop(upright, labelled(upright)), atol=1e-6)
    assert ((crop > 0) & (crop < 64)).all() and crop[0, 1] < crop[3, 1] and crop[0, 0] == pytest.approx(32)


def test_a_wide_animal_still_stands_on_its_midline():
    wide = [pose_at(0, 0, 0) * (4, 1) @ np.array([[np.cos(a), np.sin(a)], [-np.sin(a), np.cos(a)]]) for a in range(6)]
    np.testing.assert_allclose(body_of(wide).shape.real[[0, 3]], 0, atol=1e-6)


def test_from_the_side_nothing_is_turned_and_sizes_that_differ_are_kept():
    body = body_of([pose_at(100, 100, 10, zoom) for zoom in (1, 2, 3, 4)], overhead=False)
    assert body.place_of(labelled(pose_at(0, 0, 50, 3)))[2:] == pytest.approx((0, 3 * 36))
    assert BODY.place_of(labelled(pose_at(0, 0, 50, 3))).size == pytest.approx(36)


def test_a_single_keypoint_has_a_box_and_all_survives_storing():
    body = body_of([np.array([[5.0, 6]])], skeleton=Skeleton.from_names(["middle"]))
    assert body.boxed(body.place_of(labelled(np.array([[50.0, 60]])))).box.centre == pytest.approx((50, 60))
    subject = labelled(pose_at(9, 9, 70))
    assert Body.restored(BODY.stored()).place_of(subject) == BODY.place_of(subject)
