from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mmpose_semi.data import Box, Frame, Instance, Scoring
from mmpose_semi.evaluation import Matched, Scores

SIGMAS = (0.05, 0.1, 0.03)


def subject(xy, score=None):
    keypoints = np.column_stack([xy, np.full(len(xy), 2)])
    return Instance(keypoints, Box.around(np.array(xy), (999, 999)), scores=score and np.full(len(xy), score))


def test_a_missed_subject_counts_and_a_stranger_is_not_taken_for_it():
    shape = np.array([[10, 10], [110, 10], [60, 60]])
    frame = Frame(Path(), 999, 999, [subject(shape), subject(shape + 300)])
    found = [subject(shape + 700, 0.9), subject(shape + (0, 0.5), 0.8)]
    scores = Scores.of([Matched(frame, found, Scoring(), SIGMAS, located=True)])
    assert (scores.instances, scores.missed, scores.extra, scores.error, scores.pck) == (2, 1, 1, 0.5, 0.5)
    assert scores.ap == pytest.approx(0.5 * 51 / 101)  # half the subjects, at half the precision
    assert Scores.of([Matched(frame, found, Scoring(), SIGMAS, located=True)], keypoint=1) == scores
    assert Scores.of([Matched(frame, [], Scoring(), SIGMAS, located=True)]) == Scores(2, 2, 0, None, None, 0, 0)


@pytest.mark.parametrize("seed", range(4))
def test_ap_is_pycocotools(seed):
    random, pictures, annotations, results = np.random.default_rng(seed), [], [], []
    for image in range(1, 25):
        truths = [subject(random.uniform(0, 100, (3, 2)) + random.uniform(0, 60)) for _ in range(random.integers(1, 4))]
        guesses = [
            one.xy + random.normal(0, random.uniform(0, 9), (3, 2)) for one in truths * 2 if random.random() < 0.6
        ]
        found = [subject(xy, random.random()) for xy in guesses]
        for truth in truths:
            truth.keypoints[2] *= random.random() < 0.7
            own = dict(keypoints=truth.keypoints.ravel().tolist(), bbox=truth.box, area=truth.usable_area((999, 999)))
            annotations.append(
                dict(own, id=len(annotations) + 1, image_id=image, category_id=1, iscrowd=0, num_keypoints=2)
            )
        results += [
            dict(image_id=image, category_id=1, keypoints=one.scored_xy.ravel().tolist(), score=one.score)
            for one in found
        ]
        pictures.append(Matched(Frame(Path(), 999, 999, truths), found, Scoring(), SIGMAS, located=True))
    coco = COCO()
    coco.dataset = dict(
        info={}, images=[dict(id=i) for i in range(1, 25)], annotations=annotations, categories=[dict(id=1)]
    )
    coco.createIndex()
    stock = COCOeval(coco, coco.loadRes(results), "keypoints")
    stock.params.kpt_oks_sigmas = np.array(SIGMAS)
    for step in (stock.evaluate, stock.accumulate, stock.summarize):
        step()
    assert 0.05 < stock.stats[0] == pytest.approx(Scores.of(pictures).ap, abs=1e-9)
