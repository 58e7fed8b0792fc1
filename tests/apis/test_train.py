import cv2
import numpy as np
import pytest
import torch
from mmengine import Config
from support import build_runner, command, disk_full_at, options

import mmpose_semi
from mmpose_semi.errors import UserError
from mmpose_semi.formats.images import read_image, write_image


def test_the_written_config_is_an_ordinary_one(run, tmp_path):
    config = Config.fromfile(run / "config.py")
    assert config.train_dataloader.dataset.labeled.data_root == str(run / "data")
    config.work_dir, config.train_cfg.max_iters = str(tmp_path), 2
    build_runner(config).train()
    assert (tmp_path / "iter_2.pth").exists()


def test_odd_images_of_mixed_sizes_train_and_predict(project, tmp_path):
    pixels, folder = read_image(project / "images/val_1.jpg"), tmp_path / "odd"
    write_image(folder / "grey.png", pixels[:50, :, 0])
    write_image(folder / "deep.TIF", pixels.astype(np.uint16) * 257)
    write_image(folder / "alpha é.png", cv2.cvtColor(cv2.resize(pixels, (200, 120)), cv2.COLOR_BGR2BGRA))
    mmpose_semi.train(**options(project), work_dir=tmp_path / "w", unlabeled=folder, method="mdss")
    assert mmpose_semi.predict(tmp_path / "w", folder, tmp_path / "out.csv") == 3


def test_cfg_options_reach_the_config_and_the_control(project, tmp_path):
    settings = options(project, unlabeled=project / "clip.mp4", cfg_options={"optim_wrapper.optimizer.lr": 0.125})
    mmpose_semi.train(**settings, work_dir=tmp_path, compare=True)
    configs = [Config.fromfile(path / "config.py") for path in (tmp_path, tmp_path / "control")]
    assert [(one.model.type, one.optim_wrapper.optimizer.lr) for one in configs] == [
        ("Default", 0.125),
        ("Supervised", 0.125),
    ]


def test_another_networks_weights_are_refused_with_the_count(project, tmp_path):
    torch.save({"encoder.layer.0.weight": torch.zeros(3)}, tmp_path / "other.pth")
    weights = {"model.estimator.backbone.init_cfg": dict(type="Pretrained", checkpoint=str(tmp_path / "other.pth"))}
    with pytest.raises(UserError, match=r"only 0 of the \d+ tensors"):
        mmpose_semi.train(**options(project), work_dir=tmp_path / "w", cfg_options=weights)


def test_a_short_runs_warning_is_true_and_names_the_commands_options(project, tmp_path, capsys):
    settings = options(project, unlabeled=project / "clip.mp4", steps=10)
    mmpose_semi.train(**settings, work_dir=tmp_path / "never", cfg_options={"model.min_confidence": 99})
    (warning,) = (line for line in capsys.readouterr().err.splitlines() if "no pseudo-label" in line)
    assert "steps 3 to 8" in warning and "--steps" in warning and "model." not in warning
    always = {"model.min_confidence": -99, "model.max_disagreement": 1e9}
    mmpose_semi.train(**settings, work_dir=tmp_path / "always", cfg_options=always)
    assert "no pseudo-label" not in capsys.readouterr().err


def test_a_full_disk_during_a_checkpoint_is_one_line(project, tmp_path, capsys):
    arguments = ["train", "--labels", project / "annotations/val.json", "--base", project / "base.py", "--steps", 2]
    with disk_full_at(60_000):
        assert command(*arguments, "--work-dir", tmp_path) == 2
    err = capsys.readouterr().err
    assert "iter_2.pth: could not be written" in err.splitlines()[-1] and "Traceback" not in err
    assert not list(tmp_path.rglob("*.pth")) and command(*arguments, "--work-dir", tmp_path, "--resume") == 0
