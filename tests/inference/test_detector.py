import shutil
import sys
from pathlib import Path

import pytest
import torch
from mmengine import Config
from support import CPU, options, read_json

import mmpose_semi
from mmpose_semi.data import Frame
from mmpose_semi.errors import UserError
from mmpose_semi.formats.images import read_image
from mmpose_semi.inference.detector import Detector, DetectorFiles

RCNN, RTMDET = "faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py", "rtmdet/rtmdet_tiny_8xb32-300e_coco.py"


@pytest.fixture(autouse=True)
def any_score(monkeypatch):
    monkeypatch.setattr("mmpose_semi.inference.detector.MIN_SCORE", 0)  # the detectors are untrained


def untrained(name, folder):
    from mmdet.apis import init_detector

    config = Config.fromfile(Path(sys.modules["mmdet"].__file__).parent / ".mim/configs" / name)
    head = config.model.roi_head.bbox_head if "rcnn" in name else config.model.bbox_head
    head.num_classes, config.test_dataloader.dataset.pipeline[1].scale = 1, (64, 64)
    config.test_dataloader.dataset.pipeline = [s for s in config.test_dataloader.dataset.pipeline if s.type != "Pad"]
    config.model.test_cfg.get("rcnn", config.model.test_cfg).update(max_per_img=2, score_thr=0)
    if "rcnn" in name:
        config.model.backbone.depth, config.model.neck.in_channels = 18, [64, 128, 256, 512]
        config.model.test_cfg.rpn.max_per_img = 8
    config.dump(folder / "detector.py")
    torch.manual_seed(0)
    torch.save({"state_dict": init_detector(config, device="cpu").state_dict()}, folder / "detector.pth")
    return folder / "detector.py", folder / "detector.pth"


def test_it_gives_boxes_and_refuses_other_weights_and_classes(project, tmp_path):
    config, weights = untrained(RTMDET, tmp_path)
    frame = Frame(Path()).with_pixels(read_image(project / "images/val_1.jpg"))
    found = Detector(DetectorFiles(config, weights), CPU)(frame)
    assert all(0 <= one.box_score <= 1 and min(one.box[2:]) > 0 for one in found) and len(found) <= 2
    with pytest.raises(UserError, match=r"base.pth: only 0 of the \d+ tensors"):
        Detector(DetectorFiles(config, project / "base.pth"), CPU)
    with pytest.raises(UserError, match="classes 0 to 0"):
        Detector(DetectorFiles(config, weights, 1), CPU)


def test_it_boxes_the_pool_and_travels_with_the_export(project, run, tmp_path):
    detector, clip = untrained(RCNN, tmp_path), project / "clip.mp4"
    settings = options(project, labels=project / "annotations/crowd.json")
    mmpose_semi.train(**settings, work_dir=tmp_path / "w", unlabeled=clip, max_frames=3, detector=detector)
    assert len(read_json(tmp_path / "w/data/unlabeled.json")["annotations"]) == 6
    with pytest.raises(UserError, match="trained on whole frames"):
        mmpose_semi.predict(run, clip, tmp_path / "out.csv", detector=detector)

    for file in detector:
        file.unlink()
    mmpose_semi.export(tmp_path / "w/config.py", tmp_path / "w/iter_4.pth", tmp_path / "model")
    shutil.rmtree(tmp_path / "w")
    assert mmpose_semi.predict(tmp_path / "model", project / "images/val_1.jpg", tmp_path / "out.csv") == 2
    scores = mmpose_semi.evaluate(tmp_path / "model", project / "annotations/labeled.json")
    assert "detector's" in str(scores) and scores.overall.extra == 5 + scores.overall.missed
