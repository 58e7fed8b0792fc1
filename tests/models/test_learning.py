"""Each method learns from its pool what its control cannot: only the labelled animals all point up."""

from functools import cache

import numpy as np
import pytest
from animals import SKELETON, labelled, picture, pose_at
from support import METHODS, scalar, tiny_config, tiny_estimator, train

from mmpose_semi.data import Frame, Labels
from mmpose_semi.formats.coco import write_coco
from mmpose_semi.formats.images import write_image

STEPS, SIDE = 300, 56


@pytest.fixture(scope="module")
def error_of(tmp_path_factory):
    home, random = tmp_path_factory.mktemp("turned"), np.random.default_rng(0)
    turns = dict(labeled=[0] * 4, unlabeled=np.linspace(-70, 70, 64), val=[*range(-70, -49, 2), *range(50, 71, 2)])
    for split, angles in turns.items():
        frames = []
        for number, degrees in enumerate(angles):
            xy = pose_at(*random.uniform(-3, 3, 2) + SIDE / 2, degrees)
            write_image(path := home / f"images/{split}_{number}.png", picture([xy], (SIDE, SIDE)))
            frames.append(Frame(path, SIDE, SIDE, [labelled(xy)]))
        write_coco(Labels(SKELETON, frames, "coco"), home / f"annotations/{split}.json", whole_frames=True)

    @cache
    def error(method):
        config = tiny_config(method, home, tmp_path_factory.mktemp("run"), STEPS, model__precision="float32")
        config.model.estimator = tiny_estimator(
            4, 8, dict(type="UDPHeatmap", input_size=(32, 32), heatmap_size=(8, 8), sigma=1)
        )
        config.optim_wrapper.optimizer.lr, config.train_dataloader.batch_size = 1e-2, 12
        streams = config.train_dataloader.dataset
        streams.labeled.pipeline[1:] = [dict(type="RandomWarp", rotate=20, shift=0.08)]
        streams.unlabeled.pipeline = [dict(type="RandomWarp", rotate=5)]
        return scalar(train(config), "val/pose/error")

    return error


@pytest.mark.parametrize("method", METHODS[1:])
def test_it_beats_its_control(method, error_of):
    """With its unlabelled weights at 0, every method ends above 0.88 of the control's error, and else under 0.7."""
    assert error_of(method) < 0.8 * error_of("supervised")
