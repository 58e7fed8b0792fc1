from pathlib import Path

import cv2
import numpy as np
import pytest

from mmpose_semi.data import Frame, Instance, Scoring, Skeleton
from mmpose_semi.evaluation import Matched
from mmpose_semi.evaluation.suspects import find_suspects

SKELETON = Skeleton.from_names(["snout", "leftear", "rightear", "tailbase"])
MOUSE = np.array([[0, -50], [-10, -35], [10, -35], [0, 50]])


def mice(count=30):
    random = np.random.default_rng(0)
    turns = (cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] for degrees in random.uniform(0, 360, count))
    return np.array([(MOUSE + random.normal(0, 2, (4, 2))) @ turn + 300 for turn in turns])


def reasons(labels, predictions, overhead=True):
    pictures = [
        Matched(
            Frame(Path(), id=place, instances=[Instance(np.insert(truth, 2, 2, axis=1))]),
            [Instance(np.insert(guess + 0.5, 2, 2, axis=1), scores=np.full(4, 0.9))],
            Scoring(),
        )
        for place, (truth, guess) in enumerate(zip(labels, predictions, strict=True))
    ]
    return {suspect.frame.id: suspect.reasons for suspect in find_suspects(pictures, SKELETON, overhead)}


@pytest.mark.parametrize("learnt_by_heart", [False, True])
def test_swapped_sides_and_a_stray_point_are_found_and_nothing_else(learnt_by_heart):
    labels = mice()
    assert reasons(labels, labels) == {}
    labels[3] = labels[3, [0, 2, 1, 3]]
    labels[7, 0] += 200
    assert reasons(labels, labels if learnt_by_heart else mice()) == {
        3: ["left and right may be swapped: leftear / rightear"],
        7: ["far from where it is expected: snout"],
    }


def test_subjects_seen_from_behind_are_no_suspects_unless_the_camera_is_overhead():
    labels = mice()
    labels[:4] = labels[:4, [0, 2, 1, 3]]
    assert len(reasons(labels, labels)) == 4 and reasons(labels, labels, overhead=False) == {}
