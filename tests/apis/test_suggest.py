import shutil

import numpy as np
from animals import pose_at, write_video
from support import command, contents

import mmpose_semi
from mmpose_semi.formats.labels import read_labels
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


def test_with_no_model_a_first_set_has_the_rare_frames_too(tmp_path):
    resting = [[pose_at(60, 60, 0)]] * 40
    video = write_video(tmp_path / "v.mp4", [*resting, [pose_at(180, 100, 90)], *resting, [pose_at(99, 120, 200)]])
    assert command("suggest", video, "--count", 3, "--out", tmp_path / "first") == 0
    names = {path.name for path in (tmp_path / "first/labeled-data/v").iterdir()}
    assert len(names) == 3 and {"img000040.png", "img000081.png"} < names
