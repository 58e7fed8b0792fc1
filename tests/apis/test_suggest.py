import shutil
from pathlib import Path

import numpy as np
from animals import pose_at, write_video
from support import command, contents

import mmpose_semi
from mmpose_semi.data import Box, Frame, Instance
from mmpose_semi.formats.labels import read_labels
from mmpose_semi.runs.suggesting import picking
from mmpose_semi.runs.suggesting.picking import pick_covering


def test_suggestions_are_filled_in_new_and_never_repeated(run, tmp_path, tmp_path_factory):
    run = shutil.copytree(run, tmp_path_factory.mktemp("copy") / "run")
    first = mmpose_semi.suggest(run, 10, tmp_path)
    before = contents(tmp_path)
    sets = [read_labels(first), read_labels(mmpose_semi.suggest(run, 10, tmp_path))]
    assert before.items() <= contents(tmp_path).items()
    names = [image.path.stem for labels in sets for image in labels.images]
    assert len(set(names)) == 20 and not any(name.startswith("val") for name in names)
    assert all((instance.keypoints[:, 2] > 0).all() for labels in sets for instance in labels.instances)


def test_suggestions_prefer_doubt_but_not_twins_or_what_is_labelled():
    looks = [[1, 0, 0], [1, 0.01, 0], [0, 1, 0], [0, 0, 1], [-1, -1, -1]]
    assert pick_covering(np.array([*looks, [0, 0, 1]]), [8, 7, 5, 9, 1], 2) == [0, 2]


def test_a_frame_that_stands_for_many_comes_before_an_odd_one_and_after_a_failure():
    random = np.random.default_rng(0)
    looks = np.vstack([random.normal(0, 0.1, (30, 4)), [[9, 9, 0, 0], [0, 0, 9, 9], [5, 5, 5, 5]]])
    doubts, failed = np.array([*[1.0] * 30, 3, 0.5]), np.arange(32) == 31
    assert pick_covering(looks, doubts, 1)[0] < 30 and pick_covering(looks, doubts, 1, failed) == [31]


def test_many_frames_are_picked_from_in_groups(monkeypatch):
    monkeypatch.setattr(picking, "_AT_ONCE", 10)
    random = np.random.default_rng(0)
    subjects = (
        Instance(random.random((3, 3)), Box(0, 0, 9, 9), uncertainty=random.random(3), features=random.random(5))
        for _ in range(35)
    )
    frames = [Frame(Path(), id=number, instances=[subject]) for number, subject in enumerate(subjects)]
    for count in (1, 7, 32, 99):
        picks = picking.pick_frames(frames[:32], [False] * 32, frames[32:], count)
        assert len({frame.id for frame in picks}) == len(picks) == min(count, 32)


def test_with_no_model_a_first_set_has_the_rare_frames_too(tmp_path):
    resting = [[pose_at(60, 60, 0)]] * 40
    video = write_video(tmp_path / "v.mp4", [*resting, [pose_at(180, 100, 90)], *resting, [pose_at(99, 120, 200)]])
    assert command("suggest", video, "--count", 3, "--out", tmp_path / "first") == 0
    names = {path.name for path in (tmp_path / "first/labeled-data/v").iterdir()}
    assert len(names) == 3 and {"img000040.png", "img000081.png"} < names
