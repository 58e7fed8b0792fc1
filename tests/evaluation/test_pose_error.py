import json
import runpy

import numpy as np
import pytest

from mmpose_semi.evaluation import PoseErrorMetric


def measure(metric, rows):
    for image, predicted, truth in rows:
        truth = np.array(truth, float)[None]
        instances = dict(keypoints=truth[..., :2], keypoints_visible=truth[..., 2])
        metric.process(None, [dict(img_id=image, gt_instances=instances, pred_instances=dict(keypoints=[predicted]))])
    return metric.compute_metrics(metric.results)


def test_the_metric_on_a_worked_example():
    truth = [[0, 0, 1], [0, 25, 1], [9, 9, 0], [50, 50, 1]]
    predicted = np.array([[1.5, 4], [0, 26], [99, 99], [50, 50]])
    assert measure(PoseErrorMetric((0, 1), scale=(2, 1)), [(1, predicted, truth)]) == dict(error=2, PCK=2 / 3)


def test_the_metric_agrees_with_the_independent_scorer(real_data):
    if not (scorer := real_data.parent / "tools/score.py").exists():
        pytest.skip("the independent scorer is not beside the data")
    score, noise = runpy.run_path(str(scorer))["score"], np.random.default_rng(0)
    for split in ("test", "paper_test"):
        truth = json.loads((real_data / f"flic/annotations/{split}.json").read_text())
        poses = [(row["image_id"], np.reshape(row["keypoints"], (-1, 3))) for row in truth["annotations"]]
        guesses = [pose + noise.normal(0, 12, pose.shape) for _, pose in poses]
        expected = score(
            truth, [dict(image_id=i, keypoints=guess) for (i, _), guess in zip(poses, guesses, strict=True)]
        )
        rows = [(image, guess[:, :2], pose) for (image, pose), guess in zip(poses, guesses, strict=True)]
        found = measure(PoseErrorMetric(**truth["info"]["scoring"]), rows)
        assert (round(found["error"], 3), round(found["PCK"], 4)) == (expected["error"], expected["pck"])
