import json
import sys

import numpy as np
import pytest
import torch
from mmengine import Config
from mmpose.apis import inference_topdown, init_model
from mmpose.apis.inferencers import Pose2DInferencer
from support import build_runner, contents, disk_full_at, dumped, finish, start_python, tiny_config, train

from mmpose_semi import export, load
from mmpose_semi.errors import UserError
from mmpose_semi.stock_tools import stock_tool


@pytest.fixture
def trained(figures, tmp_path):
    config = tiny_config("sspcm", figures, tmp_path / "run")
    train(config)
    return config, dumped(config), tmp_path / "run/iter_4.pth"


def keypoints_in(path):
    return np.array([row["keypoints"] for row in json.loads(path.read_text())]).reshape(-1, 10, 3)


def test_stock_mmpose_gives_the_same_keypoints_from_the_export(trained, figures, tmp_path):
    config, config_file, checkpoint = trained
    config.load_from = str(checkpoint)
    build_runner(config).test()
    ours = keypoints_in(tmp_path / "run/predictions.keypoints.json")

    exported = export(config_file, checkpoint, tmp_path / "export")
    for name in ("mmpose_semi", "Semi", "SSPCM", "KeypointDataset", "PoseError", "hf://", "nets."):
        assert name not in exported.config.read_text() and name.encode() not in exported.checkpoint.read_bytes()
    model = init_model(str(exported.config), str(exported.checkpoint), device="cpu")
    (sample,) = inference_topdown(model, str(figures / "images/val_1.jpg"), np.array([[0, 0, 95, 95]]))
    np.testing.assert_allclose(sample.pred_instances.keypoints[0], ours[0, :, :2], atol=0.05)

    inferencer = Pose2DInferencer(str(exported.config), str(exported.checkpoint), det_model="whole_image")
    (found,) = next(inferencer(str(figures / "images/val_1.jpg"), return_vis=True))["predictions"][0]
    assert np.shape(found["keypoints"]) == (10, 2)

    plain = Config.fromfile(exported.config)
    plain.update(work_dir=str(tmp_path / "plain"), load_from=str(exported.checkpoint))
    plain.test_evaluator[0].outfile_prefix = str(tmp_path / "stock")
    build_runner(plain).test()
    np.testing.assert_allclose(keypoints_in(tmp_path / "stock.keypoints.json"), ours, atol=0.05)


def test_validation_scores_as_mmposes_own_prediction_does(trained):
    config, _, checkpoint = trained
    config.load_from, config.model.precision = str(checkpoint), "float32"
    runner = build_runner(config)
    assert runner.val()["pose/error"] == pytest.approx(runner.test()["pose/error"], rel=1e-3)


def test_checkpoints_load_safely_without_this_package(trained, tmp_path):
    _, config_file, checkpoint = trained
    exported = export(config_file, checkpoint, tmp_path / "export")
    script = "import sys, torch; print([sorted(torch.load(p, weights_only=True)) for p in sys.argv[1:]])"
    assert "['meta', 'state_dict']" in finish(start_python("-c", script, checkpoint, exported.checkpoint))


def test_export_refuses_to_overwrite_and_the_wrong_config(trained, figures, tmp_path):
    config, config_file, checkpoint = trained
    (tmp_path / "config.py").write_text("mine = 1")
    with pytest.raises(UserError, match="not an earlier export"):
        export(config_file, checkpoint, tmp_path)
    assert (tmp_path / "config.py").read_text() == "mine = 1"
    with pytest.raises(UserError, match="not the method"):
        export(dumped(tiny_config("dual", figures, tmp_path / "dual")), checkpoint, tmp_path / "out")
    config.model.input_size = (64, 96)
    with pytest.raises(UserError, match="not the input size"):
        export(dumped(config), checkpoint, tmp_path / "out")
    saved = torch.load(checkpoint)
    saved["meta"]["mmpose_semi"]["format"] += 1
    torch.save(saved, checkpoint)
    with pytest.raises(UserError, match="upgrade"):
        export(config_file, checkpoint, tmp_path / "out")


def test_mmposes_test_script_takes_a_methods_config(trained):
    _, config_file, checkpoint = trained
    assert "pose/PCK" in finish(start_python(stock_tool("test"), config_file, checkpoint))


def test_a_full_disk_leaves_the_earlier_export_whole(trained, figures, tmp_path):
    _, config_file, checkpoint = trained
    other = tiny_config("cons", figures, tmp_path / "other", model__input_size=(64, 96))
    train(other)
    other_file, size = dumped(other), export(config_file, checkpoint, tmp_path / "out").checkpoint.stat().st_size
    before = contents(tmp_path / "out")
    with pytest.raises(OSError, match="model.pth: could not be written"), disk_full_at(size // 2):
        export(other_file, tmp_path / "other/iter_4.pth", tmp_path / "out")
    assert contents(tmp_path / "out") == before


def test_onnx_gives_the_same_keypoints(project, run, tmp_path):
    was_loaded = "onnxruntime" in sys.modules
    exported = export(run / "config.py", run / "iter_20.pth", tmp_path, onnx=True)
    assert was_loaded or "onnxruntime" not in sys.modules  # it would report to its makers
    import onnxruntime

    model = load(tmp_path, precision="float32")
    (frame,) = model.stream(project / "images/val_1.jpg")
    (crop,) = model.cropper(frame)
    batch = np.repeat(crop.pixels[None, ..., ::-1], 3, 0).transpose(0, 3, 1, 2).astype(np.float32)
    (heatmaps,) = onnxruntime.InferenceSession(exported.onnx).run(None, {"images": batch})
    xy = model.estimate.network.head.decoder.decode(heatmaps[2])[0][0].clip(0, 64)
    np.testing.assert_allclose(xy @ crop.to_image[:, :2].T + crop.to_image[:, 2], frame.instances[0].xy, atol=0.1)
