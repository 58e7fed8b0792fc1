import os
import shutil
import signal

import pytest
import torch
from format_samples import make_video
from mmengine import Config
from support import assert_identical, checkpoint_tensors, contents, edited_copy, options, prepared

import mmpose_semi
from mmpose_semi.engine import SemiTrainLoop
from mmpose_semi.errors import UserError
from mmpose_semi.formats.labels import read_labels
from mmpose_semi.models.config_files import config_text


@pytest.fixture
def stopped(project, tmp_path, monkeypatch, capsys):
    """The settings of a run inside its project, which Ctrl-C stopped after step 3 of 6."""
    home, run_iter = shutil.copytree(project, tmp_path / "project"), SemiTrainLoop._run_iter

    def interrupt(loop, *arguments):
        if loop.iter == 2:
            os.kill(os.getpid(), signal.SIGINT)
        return run_iter(loop, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(SemiTrainLoop, "_run_iter", interrupt)
        mmpose_semi.train(**settings_in(home))
    assert "step 3 saved. To go on, repeat the command with --resume" in capsys.readouterr().err
    return home


def settings_in(home, **changes):
    unlabeled = [home / "clip.mp4", home / "annotations/labeled.json"]
    return options(home, work_dir=home / "run", unlabeled=unlabeled, checkpoint=home / "base.pth", steps=6) | changes


def test_a_project_that_moved_with_its_run_ends_as_an_uninterrupted_one(stopped, tmp_path):
    mmpose_semi.train(**settings_in(stopped, work_dir=tmp_path / "whole"))
    with pytest.raises(UserError, match="has not finished"):
        mmpose_semi.load(stopped / "run")
    home = stopped.rename(tmp_path / "moved")
    (home / "run/iter_3_backup.pth").write_text("a user's own file")
    result = mmpose_semi.train(**settings_in(home), resume=True, compare=True)
    assert_identical(*(checkpoint_tensors(run / "iter_6.pth") for run in (home / "run", tmp_path / "whole")))
    assert result.comparison and (home / "run/iter_3_backup.pth").exists()
    assert mmpose_semi.suggest(home.rename(tmp_path / "moved again") / "run", 18, tmp_path / "next")
    assert len(read_labels(tmp_path / "next").images) == 18


def test_every_change_is_refused_by_name(stopped, tmp_path):
    def edited(name, edit):
        return edited_copy(stopped / "annotations/val.json", stopped / f"annotations/{name}.json", edit)

    def swap_names(document):
        names = document["categories"][0]["keypoints"]
        names[2], names[3] = names[3], names[2]

    other_base = Config.fromfile(stopped / "base.py").to_dict()
    other_base["model"]["head"]["decoder"]["sigma"] = 2
    (tmp_path / "base.py").write_text(config_text(other_base))
    other_weights = {name: value + 1 for name, value in torch.load(stopped / "base.pth")["state_dict"].items()}
    torch.save(other_weights, tmp_path / "base.pth")
    other_clip = [make_video(tmp_path / "clip.mp4", 13), stopped / "annotations/labeled.json"]
    changes = [
        ("--labels (then: other keypoint names)", dict(labels=edited("names", swap_names))),
        (
            "--labels (then: other boxes)",
            dict(labels=edited("boxes", lambda d: d["annotations"][0].update(bbox=[1, 1, 50, 50]))),
        ),
        (
            "--labels (then: other images)",
            dict(labels=edited("images", lambda d: d["images"][0].update(file_name="labeled_1.jpg"))),
        ),
        ("--unlabeled (then: other videos)", dict(unlabeled=other_clip)),
        ("--val (then: not given)", dict(val=stopped / "annotations/labeled.json")),
        ("--base", dict(base=tmp_path / "base.py")),
        ("--checkpoint", dict(checkpoint=tmp_path / "base.pth")),
        ("--detector", dict(detector=(tmp_path / "base.py", tmp_path / "base.pth"))),
        ("--max-frames (then: 1000)", dict(max_frames=5)),
        ("--seed (then: 0)", dict(seed=1)),
        ("--cfg-options", dict(cfg_options={"model.start": 0})),
    ]
    before = contents(stopped / "run")
    for cause, change in changes:
        with pytest.raises(UserError) as refusal:
            mmpose_semi.train(**settings_in(stopped, **change), resume=True)
        assert cause in str(refusal.value)
    with pytest.raises(UserError, match="holds an earlier run"):
        mmpose_semi.train(**settings_in(stopped))
    assert contents(stopped / "run") == before


@pytest.mark.parametrize("resume", [False, True])
def test_a_run_that_failed_before_its_first_step_begins_again(project, tmp_path, resume):
    torch.save({"state_dict": {"other.weight": torch.zeros(1)}}, tmp_path / "wrong.pth")
    settings = options(project, work_dir=tmp_path / "w")
    with pytest.raises(UserError, match="wrong.pth.* 0 of"):
        mmpose_semi.train(**settings, checkpoint=tmp_path / "wrong.pth")
    with pytest.raises(UserError, match="leaves one of them empty"):
        mmpose_semi.train(**settings, cfg_options={"train_dataloader.batch_size": 0})
    (tmp_path / "w/notes.txt").write_text("mine")
    with pytest.raises(UserError, match="would be replaced"):
        mmpose_semi.train(**settings | dict(labels=tmp_path / "w/data/labeled.json"), resume=resume)
    result = mmpose_semi.train(**settings, checkpoint=project / "base.pth", resume=resume)
    assert Config.fromfile(result.config).load_from.endswith("base.pth") and (tmp_path / "w/notes.txt").exists()


@pytest.mark.parametrize("resume", [False, True])
def test_a_second_train_in_the_same_folder_is_refused(project, tmp_path, resume):
    folder = prepared(tmp_path, **options(project))
    with folder.claimed():
        before = contents(tmp_path)
        with pytest.raises(UserError, match="another 'train' is running"):
            mmpose_semi.train(**options(project), work_dir=tmp_path, resume=resume)
        assert contents(tmp_path) == before


def test_a_finished_run_is_not_trained_again(project, tmp_path, monkeypatch):
    settings = options(project, work_dir=tmp_path, method="supervised", unlabeled="nowhere", val_share=0)
    mmpose_semi.train(**settings)
    monkeypatch.delattr(SemiTrainLoop, "run")
    result = mmpose_semi.train(**settings, resume=True)
    assert result.model.checkpoint.exists() and result.error is None and "not known" in result.report.read_text()
