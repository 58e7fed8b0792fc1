import cv2
import numpy as np
import pytest

from mmpose_semi.data import Skeleton
from mmpose_semi.data.mirroring import with_mirroring_decided, with_stated_pairs
from mmpose_semi.errors import Fault
from mmpose_semi.formats.labels import read_labels

BODY = dict(snout=(0, -50), left_ear=(-10, -35), right_ear=(10, -35), tail=(0, 50))


def labelled(parts, scene=None, count=20, seed=0):
    """An animal that is anywhere and points any way, and points that stay where they are."""
    random, body, scene = np.random.default_rng(seed), BODY | parts, scene or {}
    rows = []
    for _ in range(count):
        turn = cv2.getRotationMatrix2D((0, 0), random.uniform(0, 360), 1)[:, :2]
        animal = np.array(list(body.values())) @ turn + random.uniform(100, 400, 2)
        rows.append(np.vstack([animal, *scene.values()]) + random.normal(0, 1.5, (len(body) + len(scene), 2)))
    return Skeleton.from_names([*body, *scene]), np.insert(rows, 2, 2, axis=2)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("parts", "scene", "named"),
    [
        (dict(pupil1=(-6, -42), pupil2=(6, -42)), None, "'pupil1' lies on one side"),
        (dict(patte_gauche=(-18, 20), patte_droite=(18, 20)), None, "'patte_gauche' lies on one side"),
        (dict(implant=(9, -20)), None, "'implant' lies on one side"),
        ({}, dict(corner1=(10, 10), corner2=(490, 10)), "'corner1' is part of the scene"),
        (dict(left_paw=(0, 0)), None, "'left_paw' names a side"),
    ],
)
def test_a_point_without_a_partner_off_the_midline_turns_it_off(parts, scene, named, seed):
    skeleton = with_mirroring_decided(*labelled(parts, scene, seed=seed))
    assert not skeleton.mirror and named in skeleton.mirror_doubt


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("parts", [{}, dict(kp7=(0, 0), hip=(0, 30)), dict(left_paw=(-18, 20), right_paw=(18, 20))])
def test_points_on_the_midline_leave_it_on_whatever_they_are_called(parts, seed):
    assert with_mirroring_decided(*labelled(parts, seed=seed)).mirror


def test_the_user_can_state_pairs_in_either_order():
    skeleton, keypoints = labelled(dict(ipsi=(-18, 20), contra=(18, 20)), dict(a=(10, 10), b=(490, 10)))
    assert not with_stated_pairs(skeleton, ["ipsi:contra"], keypoints).mirror
    animal = Skeleton.from_names(skeleton.names[:6]), keypoints[:, :6]
    for pair in ("ipsi:contra", "contra:ipsi"):
        stated = with_stated_pairs(animal[0], [pair], animal[1])
        assert stated.mirror and stated.flip_indices == [0, 2, 1, 3, 5, 4]
    assert with_stated_pairs(skeleton, ["ipsi:contra", "a:b"], keypoints).mirror
    assert not with_stated_pairs(skeleton, ["none"], keypoints).mirror
    with pytest.raises(Fault, match="'ipsi:paw' is not LEFT:RIGHT"):
        with_stated_pairs(skeleton, ["ipsi:paw"], keypoints)


@pytest.mark.parametrize(
    "path",
    [
        "mouse/annotations/labeled.json",
        "pranav/annotations/labeled.json",
        "flic/annotations/labeled_100.json",
        "flies/labeled_20.slp",
    ],
)
def test_real_symmetric_skeletons_are_mirrored(path, real_data, tmp_path):
    assert read_labels(real_data / path, frames_dir=tmp_path).skeleton.mirror
