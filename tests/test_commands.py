"""The commands as a user runs them, on generated figures and a tiny network."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
import torch
from mmengine import Config
from mmpose.apis import inference_topdown, init_model
from mmpose.registry import MODELS
from support import build_runner, edited_copy, finish, start_python, tiny_estimator

import mmpose_semi
from mmpose_semi.apis.assessment import Case, Comparison
from mmpose_semi.apis.config_text import config_text
from mmpose_semi.apis.detector import Detector
from mmpose_semi.apis.predictor import Predictor, Subject
from mmpose_semi.apis.settings import derive_input_size, derive_rotation
from mmpose_semi.apis.sources import Frame
from mmpose_semi.apis.suggest import pick_uncertain_and_unlike
from mmpose_semi.cli import main
from mmpose_semi.errors import UserError
from mmpose_semi.formats.boxes import Box
from mmpose_semi.formats.images import read_image, write_image
from mmpose_semi.formats.labels import read_labels
from mmpose_semi.formats.video import video_info
from mmpose_semi.formats.video_writer import video_writer

ODD = "é {{$HOME:x}} <b>'s"


@pytest.fixture(scope="module")
def project(figures, tmp_path_factory):
    """A user's folder: labels, images, a video of the unlabelled ones, and a small model of their own."""
    folder = shutil.copytree(figures, tmp_path_factory.mktemp("user") / ODD)
    with video_writer(folder / "clip.mp4") as append:
        for number in range(1, 14):
            append(read_image(folder / f"images/unlabeled_{number}.jpg"))
    estimator = tiny_estimator(17, decoder=dict(type="UDPHeatmap", input_size=(64, 64), heatmap_size=(16, 16), sigma=1))
    (folder / "base.py").write_text(config_text(dict(model=estimator)))
    torch.save({"state_dict": MODELS.build(estimator).state_dict()}, folder / "base.pth")
    return folder


def options(project, **changes):
    return dict(labels=project / "annotations/val.json", base=project / "base.py", steps=4) | changes


def contents(folder):
    return {path: hashlib.md5(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def run(project, tmp_path_factory):
    before, folder = contents(project), tmp_path_factory.mktemp("work") / ODD
    arguments = ["--labels", project / "annotations/val.json", "--unlabeled", project / "clip.mp4", project / "images"]
    arguments += ["--work-dir", folder, "--base", project / "base.py", "--checkpoint", project / "base.pth"]
    assert main(["train", *map(str, arguments), "--steps", "20", "--val-share", "0.34", "--compare"]) == 0
    assert contents(project) == before
    return folder


def test_help_and_check_do_not_import_torch(project):
    for arguments in (["--help"], ["train", "--help"], ["check", "--labels", project / "annotations/val.json"]):
        imports = finish(start_python("-X", "importtime", "-m", "mmpose_semi", *arguments))
        assert "mmpose_semi.cli" in imports and " torch" not in imports


def test_validation_images_are_whole_and_stay_out_of_the_pool(run):
    names = {
        part: {Path(image["file_name"]).name for image in json.loads((run / f"data/{part}.json").read_text())["images"]}
        for part in ("labeled", "val", "unlabeled")
    }
    assert len(names["val"]) == 2 and len(names["labeled"]) == 4 and len(names["unlabeled"]) == 13 + 24 - 2
    assert not names["val"] & (names["labeled"] | names["unlabeled"])


def test_a_validation_image_is_recognised_in_a_video(project, tmp_path):
    labels = project / "annotations/unlabeled.json"
    mmpose_semi.train(**options(project, labels=labels), work_dir=tmp_path, unlabeled=project / "clip.mp4")
    held = {int(image["file_name"].split("_")[-1][:-4]) - 1 for image in read(tmp_path / "data/val.json")["images"]}
    assert (
        held and {image["frame"] for image in read(tmp_path / "data/unlabeled.json")["images"]} == {*range(13)} - held
    )


def read(path):
    return json.loads(path.read_text())


def test_the_written_config_is_an_ordinary_one(run, tmp_path):
    config = Config.fromfile(run / "config.py")
    assert config.train_dataloader.dataset.labeled.data_root == str(run / "data")
    config.work_dir, config.train_cfg.max_iters = str(tmp_path), 2
    build_runner(config).train()
    assert (tmp_path / "iter_2.pth").exists()


def test_the_report_is_self_contained_and_renders(run, tmp_path):
    page = (run / "report.html").read_text(encoding="utf-8")
    assert "<b>" not in page and "&lt;b&gt;" in page and "http" not in page.replace("data:", "")[:3000]
    for part in ("too few validation images", "Error per keypoint", "Worst validation", "Least certain", "accepted"):
        assert part in page
    assert page.count("<img") == page.count('<img src="data:') == 3 + 2 + 8
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("the page is rendered only where Chromium is installed")
    probe = "<script>onload = () => document.title = [...document.images].filter(i => i.naturalWidth).length</script>"
    (tmp_path / "page.html").write_text(page + probe, encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    shown = subprocess.run([browser, *flags, (tmp_path / "page.html").as_uri()], capture_output=True, timeout=120)
    assert b"<title>13</title>" in shown.stdout


def test_an_earlier_run_is_never_overwritten_and_resumes_only_as_it_began(project, tmp_path, monkeypatch):
    settings = options(project, work_dir=tmp_path / "run", method="supervised", unlabeled="nowhere", val_share=0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("mmpose_semi.apis.fit.export", lambda *_: signal_interrupt())
        mmpose_semi.train(**settings)
    with pytest.raises(UserError, match="has not finished"):
        mmpose_semi.predict(tmp_path / "run", project / "clip.mp4", tmp_path / "out.csv")
    before = contents(tmp_path)
    for changes, cause in [({}, "holds an earlier run"), (dict(resume=True, seed=1), "other --seed")]:
        with pytest.raises(UserError, match=cause):
            mmpose_semi.train(**settings | changes)
    assert contents(tmp_path) == before
    result = mmpose_semi.train(**settings, resume=True)
    assert result.model.checkpoint.exists() and result.error is None and "not known" in result.report.read_text()


def signal_interrupt():
    raise KeyboardInterrupt


def crowded_labels(project, tmp_path):
    def crowd(document):
        for row in document["annotations"]:
            row["bbox"] = [10, 5, 75, 88]
        document["annotations"].append(dict(document["annotations"][0], id=99, bbox=[0, 0, 60, 90]))

    return edited_copy(project / "annotations/val.json", tmp_path / "crowd.json", crowd)


def test_a_mistake_gets_one_line_and_leaves_nothing(project, run, tmp_path, capsys):
    (tmp_path / "broken.mp4").write_bytes(b"no video")
    train = ["train", "--work-dir", tmp_path / "w", "--images", project / "images", "--labels"]
    good = [*train, project / "annotations/val.json"]
    for arguments, cause in [
        ([*train, tmp_path / "missing.json"], "missing.json: no such file"),
        ([*train, crowded_labels(project, tmp_path), "--unlabeled", project / "clip.mp4"], "Pass --detector"),
        ([*good, "--unlabeled", tmp_path / "gone"], "gone: no such file or folder"),
        ([*good, "--method", "best"], "Choose one of: cons, default"),
        ([*good, "--steps", "0"], "at least 1"),
        ([*good, "--compare"], "--compare needs"),
        ([*good, "--base", project / "clip.mp4"], "clip.mp4: not a config"),
        ([*good, "--work-dir", project], "is not an empty folder"),
        (["predict", tmp_path, project / "clip.mp4", "--out", tmp_path / "a.csv"], "not a work folder"),
        (["predict", run, project / "clip.mp4", "--out", tmp_path / "a.txt"], "unknown output format"),
        (["predict", run, tmp_path / "broken.mp4", "--out", tmp_path / "a.csv"], "broken.mp4: not a video"),
        (["predict", run, project / "clip.mp4", "--out", project / "annotations/val.json"], "--overwrite"),
        (["export", run / "config.py", project / "clip.mp4", "--out", tmp_path / "e"], "clip.mp4: not a checkpoint"),
        (["export", project / "clip.mp4", run / "iter_20.pth", "--out", tmp_path / "e"], "clip.mp4: not a config"),
    ]:
        assert main(list(map(str, arguments))) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken.mp4", "crowd.json"]


def test_a_broken_video_among_others_is_named_and_passed_over(project, run, tmp_path, capsys):
    videos = tmp_path / "videos"
    videos.mkdir()
    (videos / "b.mp4").write_bytes(b"no video")
    for name in ("a.mp4", "c.MP4"):
        shutil.copy(project / "clip.mp4", videos / name)
    mmpose_semi.train(**options(project), work_dir=tmp_path / "w", unlabeled=videos, max_frames=12)
    assert len(read(tmp_path / "w/data/unlabeled.json")["images"]) == 8
    assert mmpose_semi.predict(run, videos, tmp_path / "out.json") == 26
    assert capsys.readouterr().err.count("b.mp4: not a video") == 2


def test_predict_writes_each_format_with_mmposes_keypoints(project, run, tmp_path):
    boxes = project / "annotations/val.json"
    mmpose_semi.predict(run, boxes, tmp_path / "a.json", precision="float32", uncertainty=True)
    results, exported = read(tmp_path / "a.json"), run / "export"
    assert [row["image_id"] for row in results] == [1, 2, 3, 4, 5, 6] and min(results[0]["uncertainty"]) >= 0
    model = init_model(str(exported / "config.py"), str(exported / "model.pth"), "cpu")
    (stock,) = inference_topdown(model, read_image(project / "images/val_1.jpg"), np.array([[0, 0, 95, 95]]))
    expected = stock.pred_instances.keypoints[0].clip(0, 95)
    np.testing.assert_allclose(np.reshape(results[0]["keypoints"], (10, 3))[:, :2], expected, atol=0.1)

    mmpose_semi.predict(run, project / "clip.mp4", tmp_path / "b.csv", render=tmp_path / "b.mp4")
    table = pd.read_csv(tmp_path / "b.csv", header=[0, 1, 2], index_col=0)
    assert (
        table.shape == (13, 30) and list(table.index) == list(range(13)) and video_info(tmp_path / "b.mp4").frames == 13
    )
    mmpose_semi.predict(exported, project / "images", tmp_path / "c.h5")
    assert pd.read_hdf(tmp_path / "c.h5").index[0] == str(project / "images/labeled_1.jpg")


def test_a_rotated_box_gives_the_turned_keypoints(project, run, tmp_path):
    upright = read_image(project / "images/val_1.jpg")
    write_image(tmp_path / "turned.png", np.rot90(upright, -1))
    frames = [
        Frame(path, 1, [Box(path, 1, (15.5, 15.5, 64, 64), angle)])
        for path, angle in ((project / "images/val_1.jpg", 0), (tmp_path / "turned.png", 90))
    ]
    (_, (first,)), (_, (second,)) = Predictor(mmpose_semi.apis.work_folder.WorkFolder(run).model, "float32")(frames)
    assert np.median(np.abs(second.xy - np.column_stack([95 - first.xy[:, 1], first.xy[:, 0]]))) < 0.1


def test_odd_images_of_mixed_sizes_train_and_predict(project, tmp_path):
    pixels, folder = read_image(project / "images/val_1.jpg"), tmp_path / "odd"
    write_image(folder / "grey.png", pixels[:50, :, 0])
    write_image(folder / "deep.TIF", pixels.astype(np.uint16) * 257)
    write_image(folder / "alpha é.png", cv2.cvtColor(cv2.resize(pixels, (200, 120)), cv2.COLOR_BGR2BGRA))
    mmpose_semi.train(**options(project), work_dir=tmp_path / "w", unlabeled=folder, method="mdss")
    assert mmpose_semi.predict(tmp_path / "w", folder, tmp_path / "out.csv") == 3


def test_onnx_gives_the_same_keypoints(project, run, tmp_path):
    import onnxruntime

    exported = mmpose_semi.export(run / "config.py", run / "iter_20.pth", tmp_path, onnx=True)
    predictor, image = Predictor(exported, "float32"), project / "images/val_1.jpg"
    crop = predictor._cut(read_image(image), box := Box(image, 1, (0, 0, 95, 95)))
    ((_, (expected,)),) = predictor([Frame(image, 1, [box])])
    batch = np.repeat(crop.pixels[None, ..., ::-1], 3, 0).transpose(0, 3, 1, 2).astype(np.float32)
    (heatmaps,) = onnxruntime.InferenceSession(exported.onnx).run(None, {"images": batch})
    xy = predictor.estimator.head.decoder.decode(heatmaps[2])[0][0].clip(0, 64)
    np.testing.assert_allclose(xy @ crop.to_image[:, :2].T + crop.to_image[:, 2], expected.xy, atol=0.1)


def test_suggestions_are_filled_in_new_and_never_repeated(run, tmp_path):
    first = mmpose_semi.suggest(run, 10, tmp_path)
    before = contents(tmp_path)
    sets = [read_labels(first), read_labels(mmpose_semi.suggest(run, 10, tmp_path))]
    assert before.items() <= contents(tmp_path).items()
    names = [image.path.stem for labels in sets for image in labels.images]
    assert len(set(names)) == 20 and not any(name.startswith("val") for name in names)
    assert all((instance.keypoints[:, 2] > 0).all() for labels in sets for instance in labels.instances)


def test_suggestions_prefer_doubt_but_not_twins_or_what_is_labelled():
    looks = [[1, 0, 0], [1, 0.01, 0], [0, 1, 0], [0, 0, 1], [-1, -1, -1]]
    assert pick_uncertain_and_unlike(looks, [8, 7, 5, 9, 1], [[0, 0, 1]], 2) == [0, 2]


def test_the_comparison_says_plainly_what_its_interval_shows():
    def cases(errors):
        subjects = (Subject(np.array([[error, 0.0]]), np.ones(1)) for error in errors)
        return [Case(Frame(Path(), i), subject, np.array([[0, 0, 2]])) for i, subject in enumerate(subjects)]

    steady, worse, mixed = cases([2] * 20), cases([3, 5] * 10), cases([1, 3] * 10)
    gain = Comparison.of(steady, worse)
    assert (gain.error, gain.control_error) == (2, 4) and 1.4 < gain.interval[0] < 2 < gain.interval[1] < 2.6
    assert "helped" in str(gain) and "hurt" in str(Comparison.of(worse, steady))
    assert "no clear difference" in str(Comparison.of(steady, mixed))


@pytest.mark.parametrize(
    "name", ["faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py", "rtmdet/rtmdet_tiny_8xb32-300e_coco.py"]
)
def test_an_mmdet_detector_boxes_the_pool_and_the_predictions(name, project, tmp_path, monkeypatch):
    from mmdet.apis import init_detector

    config = Config.fromfile(Path(sys.modules["mmdet"].__file__).parent / ".mim/configs" / name)
    head = config.model.roi_head.bbox_head if "rcnn" in name else config.model.bbox_head
    head.num_classes, config.test_dataloader.dataset.pipeline[1].scale = 1, (64, 64)
    config.test_dataloader.dataset.pipeline = [s for s in config.test_dataloader.dataset.pipeline if s.type != "Pad"]
    config.model.test_cfg.get("rcnn", config.model.test_cfg).update(max_per_img=2, score_thr=0)
    if "rcnn" in name:
        config.model.backbone.depth, config.model.neck.in_channels = 18, [64, 128, 256, 512]
        config.model.test_cfg.rpn.max_per_img = 8
    config.dump(tmp_path / "detector.py")
    torch.manual_seed(0)
    torch.save({"state_dict": init_detector(config, device="cpu").state_dict()}, tmp_path / "detector.pth")
    monkeypatch.setattr("mmpose_semi.apis.detector.MIN_SCORE", 0)  # it is untrained
    detector = tmp_path / "detector.py", tmp_path / "detector.pth"
    found = Detector(*detector)(read_image(project / "images/val_1.jpg"), Path(), 1)
    assert all(0 <= box.score <= 1 and min(box.xywh[2:]) > 0 for box in found) and len(found) <= 2
    if "rcnn" in name:
        settings = options(project, labels=crowded_labels(project, tmp_path), images=project / "images")
        mmpose_semi.train(**settings, work_dir=tmp_path / "w", unlabeled=project / "clip.mp4", detector=detector)
        assert len(read(tmp_path / "w/data/unlabeled.json")["annotations"]) == 26
        assert mmpose_semi.predict(tmp_path / "w", project / "clip.mp4", tmp_path / "out.csv") == 26


def test_a_model_of_boxed_subjects_asks_for_boxes(project, tmp_path):
    labels = crowded_labels(project, tmp_path)
    settings = options(project, labels=labels, images=project / "images", work_dir=tmp_path / "w")
    mmpose_semi.train(**settings, unlabeled=labels)
    assert mmpose_semi.predict(tmp_path / "w", labels, tmp_path / "out.json", images=project / "images") == 7
    with pytest.raises(UserError, match="Pass --detector"):
        mmpose_semi.predict(tmp_path / "w", project / "clip.mp4", tmp_path / "out.csv")


@pytest.mark.parametrize(
    ("path", "rotation"),
    [
        ("mouse/annotations/labeled.json", 180),
        ("pranav/annotations/labeled.json", 180),
        ("openfield-dlc", 180),
        ("flic/annotations/labeled_100.json", 30),
        ("flic/annotations/paper_labeled.json", 30),
        ("coco-tiny/annotations/person_keypoints_val2017.json", 30),
    ],
)
def test_an_overhead_camera_is_told_from_the_labels(path, rotation, real_data):
    labels = read_labels(real_data / path, real_data / "coco-tiny/val2017" if "coco" in path else None)
    width, height = derive_input_size(labels, not labels.has_boxes)
    assert derive_rotation(labels) == rotation and width % 32 == height % 32 == 0


def test_the_demo_shows_both_scores_and_a_picture(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("mmpose_semi.apis.demo.COUNTS", dict(labeled=4, unlabeled=8, val=6))
    assert main(["demo", "--out", str(tmp_path), "--steps", "3"]) == 0
    assert "px with it and" in capsys.readouterr().out
    assert read_image(tmp_path / "demo-1/predictions.png").shape[1] == 1200
