import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmpose_semi.data.skeleton import COCO_SIGMAS, DEFAULT_SIGMA, Skeleton


@pytest.mark.parametrize(
    "pair",
    [
        ("left_ear", "right_ear"),
        ("leftear", "rightear"),
        ("Left Shoulder", "Right Shoulder"),
        ("LEar", "REar"),
        ("ear_L", "ear_R"),
        ("lsho", "rsho"),
        ("earL", "earR"),
        ("forelegL2", "forelegR2"),
        ("paw1LH", "paw1RH"),
        ("front_left_paw", "front_right_paw"),
        ("paw_FL", "paw_FR"),
    ],
)
def test_sides_are_paired(pair):
    skeleton = Skeleton.from_names([pair[1], "tail", pair[0], "spine1"])
    assert (skeleton.flip_pairs, skeleton.mirror) == (((2, 0),), True)


@pytest.mark.parametrize(
    "names",
    [
        ["kp1", "kp2"],
        ["nose", "tail"],
        ["right_shoulder", "right_hip"],
        ["left_eye", "right_eye", "left_paw"],
        ["left_eye", "right_eye", "lwri"],
        ["left_eye", "right_eye", "ear1", "ear2"],
        ["left_eye", "right_eye", "kp1"],
        ["left_eye", "right_eye", "Right Eye"],
    ],
)
def test_doubt_turns_mirroring_off(names):
    skeleton = Skeleton.from_names(names)
    assert not skeleton.mirror and skeleton.mirror_doubt


def test_coco_sigmas_follow_the_names_and_only_cocos():
    assert Skeleton.from_names(reversed(COCO_SIGMAS)).sigmas[::16] == (0.089, 0.026)
    assert set(Skeleton.from_names(f"kp{i}" for i in range(17)).sigmas) == {DEFAULT_SIGMA}


def test_metainfo_is_plain_and_names_swaps():
    info = Skeleton.from_names(["nose", "ear_l", "ear_r"], [(0, 1)], [0.1, 0.2, 0.2]).metainfo("mice")
    assert [point["swap"] for point in info["keypoint_info"].values()] == ["", "ear_r", "ear_l"]
    assert info["skeleton_info"][0]["link"] == ("nose", "ear_l")
    assert json.loads(json.dumps(info))["sigmas"] == [0.1, 0.2, 0.2]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.text("lrLR_ae1é", max_size=3), min_size=1, max_size=8, unique=True))
def test_mirroring_twice_changes_nothing(names):
    flips = Skeleton.from_names(names).flip_indices
    assert [flips[index] for index in flips] == list(range(len(names)))
