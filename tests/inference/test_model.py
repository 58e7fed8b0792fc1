import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from mmpose.datasets.transforms import GetBBoxCenterScale, TopdownAffine

import mmpose_semi
from mmpose_semi.data import Box, Frame, Instance
from mmpose_semi.errors import UserError
from mmpose_semi.formats.images import read_image
from mmpose_semi.formats.video import read_frames
from mmpose_semi.inference.crops import Cropper


def points(frames):
    return np.array([subject.xy for frame in frames for subject in frame.instances])


def test_it_describes_itself(run, boxed_run):
    model = mmpose_semi.load(run)
    assert model.skeleton.names[:2] == ("head", "pelvis") and model.input_size == (64, 64)
    assert "whole frames" in repr(model) and mmpose_semi.load(boxed_run / "export").description.framing == "boxes"


def test_a_path_an_array_and_a_video_give_the_same(project, run):
    model, image = mmpose_semi.load(run, precision="float32"), project / "images/val_1.jpg"
    np.testing.assert_array_equal(points(model.predict(image)), points(model.predict(read_image(image))))
    frames, stack = (
        model.predict(str(project / "clip.mp4")),
        np.array([one for _, one in read_frames(project / "clip.mp4")]),
    )
    np.testing.assert_array_equal(points(frames), points(model.predict(stack)))
    assert [frame.number for frame in frames] == list(range(13)) and frames[0].pixels is None
    grey = stack[0, ..., 0]
    np.testing.assert_array_equal(points(model.predict(grey)), points(model.predict(np.dstack([grey] * 3))))
    assert len(model.predict([image, image])) == 2


@pytest.mark.parametrize("array", [np.zeros((8, 8, 3)), np.zeros((3, 8, 8), np.uint8), np.zeros((0, 0), np.uint8)])
def test_an_array_that_is_no_picture_is_refused(run, array):
    with pytest.raises(UserError, match="Give uint8"):
        mmpose_semi.load(run).predict(array)


def test_an_array_takes_boxes(project, boxed_run):
    model, pixels = mmpose_semi.load(boxed_run, precision="float32"), read_image(project / "images/val_1.jpg")
    expected = model.predict(project / "annotations/crowd.json")[:1]
    np.testing.assert_allclose(
        points(model.predict(pixels, boxes=[[10, 5, 75, 88], [0, 0, 60, 90]])), points(expected), atol=0.01
    )
    assert model.predict(pixels, boxes=[])[0].instances == []
    with pytest.raises(UserError, match="has no boxes"):
        model.predict(pixels)


def test_a_rotated_box_gives_the_turned_keypoints(project, run):
    upright, box = read_image(project / "images/val_1.jpg"), Box(15.5, 15.5, 64, 64)
    frames = [
        Frame(Path(), instances=[Instance(box=box, angle=angle)]).with_pixels(pixels)
        for pixels, angle in ((upright, 0), (np.rot90(upright, -1).copy(), 90))
    ]
    first, second = points(mmpose_semi.load(run, precision="float32").estimate(frames))
    assert np.median(np.abs(second - np.column_stack([95 - first[:, 1], first[:, 0]]))) < 0.1


@pytest.mark.parametrize("unbiased", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_crops_are_mmposes(unbiased, seed):
    random = np.random.default_rng(seed)
    pixels = cv2.resize(random.integers(0, 256, (12, 16, 3), np.uint8), (160, 120))
    box, padding = Box(*random.uniform(5, 55, 4)), random.uniform(1, 1.5)
    (crop,) = Cropper((48, 64), padding, unbiased)(Frame(Path(), instances=[Instance(box=box)]).with_pixels(pixels))
    corners = np.array([[box.x, box.y, box.x + box.width, box.y + box.height]], np.float32)
    stock = TopdownAffine((48, 64), unbiased)(GetBBoxCenterScale(padding)(dict(img=pixels, bbox=corners)))
    assert np.abs(crop.pixels - stock["img"].astype(int)).mean() < 0.05
    np.testing.assert_allclose(crop.to_image @ (48, 64, 1), stock["input_center"] + stock["input_scale"] / 2, atol=1e-3)


def test_another_models_weights_and_a_newer_format_are_refused(run, tmp_path):
    folder = shutil.copytree(run / "export", tmp_path / "model")
    saved = torch.load(folder / "model.pth")
    torch.save(dict(saved, state_dict=dict(list(saved["state_dict"].items())[:-1])), folder / "model.pth")
    with pytest.raises(UserError, match=r"only \d+ of the \d+ tensors"):
        mmpose_semi.load(folder)
    saved["meta"]["description"]["format"] += 1
    torch.save(saved, folder / "model.pth")
    with pytest.raises(UserError, match="newer mmpose_semi"):
        mmpose_semi.load(folder)
