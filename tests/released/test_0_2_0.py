"""Work folders, exports and checkpoints that commit 4364167 wrote, in another place than they were written."""

import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
import torch
from support import names_of, prepared, read_json

import mmpose_semi
from mmpose_semi.errors import UserError
from mmpose_semi.formats.labels import read_labels


@pytest.fixture
def home(tmp_path):
    with tarfile.open(Path(__file__).with_name("0.2.0.tar.xz")) as archive:
        archive.extractall(tmp_path, **(dict(filter="data") if hasattr(tarfile, "data_filter") else {}))
    return tmp_path / "project"


def keypoints_in(path):
    return np.array([row["keypoints"] for row in read_json(path)]).reshape(-1, 3)


@pytest.mark.parametrize("form", ["run", "export", "moved export", "checkpoint"])
@pytest.mark.parametrize(("run", "source"), [("whole", "clip.mp4"), ("boxed", "annotations/boxed_unlabeled.json")])
def test_it_predicts_the_same(home, tmp_path, run, source, form):
    model = {"run": home / run, "export": home / run / "export"}.get(form, tmp_path / "model")
    if form == "checkpoint" and run == "whole":
        mmpose_semi.export(home / "whole/config.py", home / "whole/iter_300.pth", model)
    elif not model.exists():
        shutil.copytree(home / run / "export", model)
    mmpose_semi.predict(model, home / source, tmp_path / "out.json", precision="float32")
    found, expected = keypoints_in(tmp_path / "out.json"), keypoints_in(home / f"{run}.json")
    np.testing.assert_allclose(found, expected, atol=0.1)
    assert mmpose_semi.load(model).description.framing == dict(whole="frames", boxed="boxes")[run]


def test_a_stopped_run_resumes(home):
    files = home / "annotations/boxed_labeled.json", home / "annotations/boxed_unlabeled.json"
    settings = dict(unlabeled=files[1], base=home / "base.py", steps=300, resume=True)
    with pytest.raises(UserError, match="--seed"):
        mmpose_semi.train(files[0], home / "stopped", **settings, seed=1)
    with open(home / "stopped/config.py", "a") as config:
        config.write("model['precision'] = 'float32'\n")  # as on the machine that wrote it
    result = mmpose_semi.train(files[0], home / "stopped", **settings)
    ours, theirs = (
        torch.load(path)["state_dict"] for path in (result.model.checkpoint, home / "boxed/export/model.pth")
    )
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-3)


def test_a_finished_run_opens_whole(home, tmp_path):
    labels, run = home / "annotations/labeled.json", home / "whole"
    assert mmpose_semi.evaluate(run, labels).trained_on == 6
    assert len(read_labels(mmpose_semi.suggest(run, 9, tmp_path / "next")).images) == 3  # one of 4 was suggested then
    later = prepared(tmp_path / "later", labels=labels, start_from=run)
    assert names_of(later, "val") == names_of(run, "val")
    settings = dict(unlabeled=home / "clip.mp4", base=home / "base.py", steps=300, compare=True, resume=True)
    result = mmpose_semi.train(labels, run, **settings)
    assert result.comparison.images == 1 and "Validation error (px)" in result.report.read_text()
