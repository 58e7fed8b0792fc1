import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from format_samples import DLC_CELLS, DLC_HEADER, NAMES, annotation, coco_file, dlc_file, make_image

from mmpose_semi.apis.check import check
from mmpose_semi.cli import main
from mmpose_semi.data.skeleton import Skeleton
from mmpose_semi.drawing import draw_pose
from mmpose_semi.errors import UserError
from mmpose_semi.formats.boxes import read_boxes
from mmpose_semi.formats.images import read_image
from mmpose_semi.formats.sources import Sources


def test_json_is_all_that_is_printed_and_torch_stays_out(tmp_path):
    command = [sys.executable, "-m", "mmpose_semi", "check", "--json", "--labels", coco_file(tmp_path, [annotation()])]
    environment = os.environ | dict(PYTHONPROFILEIMPORTTIME="1")
    run = subprocess.run(
        command, capture_output=True, text=True, check=True, env=environment, cwd=Path(__file__).parents[2]
    )
    result = json.loads(run.stdout)
    assert [result[key] for key in ("images", "instances", "keypoints", "flip_pairs")] == [1, 1, NAMES, [[1, 2]]]
    assert not {"torch", "mmengine", "mmpose"} & set(run.stderr.split())


def test_problems_and_sheet(tmp_path, capsys):
    path = dlc_file(tmp_path, DLC_HEADER + "".join(f"{name}.png,{DLC_CELLS}\n" for name in "abc"))
    cut = path.with_name("b.png")
    cut.write_bytes(cut.read_bytes()[:500])
    assert main(["check", "--labels", str(path), "--sheet", str(tmp_path / "sheet.jpg")]) == 0
    text = capsys.readouterr().out
    assert "CollectedData_me.csv, row 6" in text and "b.png: cut off" in text and "left_ear / right_ear" in text
    assert read_image(tmp_path / "sheet.jpg").shape[1] == 400


@pytest.mark.parametrize(
    "options, named",
    [
        (["--labels", "gone.csv"], "gone.csv"),
        (["--labels", "a.png"], "a.png"),
        (["--labels", "labels.json", "--images", "nowhere"], "nowhere"),
        (["--labels", "labels.json", "--sheet", "a.png"], "a.png"),
        (["--labels", "labels.json", "--sheet", "a.png/sheet.png"], "a.png"),
    ],
)
def test_a_mistake_is_one_line(tmp_path, monkeypatch, capsys, options, named):
    coco_file(tmp_path, [annotation()])
    monkeypatch.chdir(tmp_path)
    assert main(["check", *options]) == 2
    out, err = capsys.readouterr()
    assert not out and err.count("\n") == 1 and named in err


def test_only_confident_points_are_drawn():
    skeleton = Skeleton.from_names(NAMES, [(0, 1), (0, 2)])
    keypoints = np.array([[10, 20, 0.9], [40, 20, 0.1], [np.nan, 5, 0.9]])
    image = draw_pose(np.zeros((48, 64, 3), np.uint8), keypoints, skeleton, threshold=0.5)
    assert image[20, 10].tolist() == skeleton.colors[0][::-1] and not image[:, 20:].any()


@pytest.mark.parametrize(
    "source, expected",
    [
        ("openfield-dlc/labeled-data/m4s1/CollectedData_Pranav.h5", (116, 116, 4, True)),
        ("coco-tiny/annotations/person_keypoints_val2017.json", (17, 46, 17, True)),
        ("formats/aic/test_aic.json", (3, 9, 14, True)),
        ("formats/cvat_coco/annotations/person_keypoints_train.json", (1, 1, 3, False)),
        ("formats/yolov8_pose", (1, 1, 3, False)),
        ("formats/sleap/minimal_instance.pkg.slp", (1, 2, 2, False)),
    ],
)
def test_real_labels(real_data, source, expected):
    if source.endswith(".slp"):
        pytest.importorskip("sleap_io")
    result = check(real_data / source)
    assert (result.images, result.instances, len(result.skeleton.names), result.skeleton.mirror) == expected


def test_real_rotated_boxes(real_data):
    frames = read_boxes(real_data / "cepdof/annotations/video_0.json")
    assert sum(len(frame.instances) for frame in frames) == 21
    assert frames[0].id == "Lunch3_000001" and all(frame.path.is_file() for frame in frames)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_a_sheet_replaces_only_an_earlier_sheet(tmp_path, suffix):
    labels, frame = coco_file(tmp_path, [annotation()]), make_image(tmp_path / f"unlabelled{suffix}")
    before = frame.read_bytes()
    with pytest.raises(UserError, match="not a picture that mmpose-semi drew"):
        check(labels, sheet=frame)
    assert frame.read_bytes() == before
    for _ in range(2):
        check(labels, sheet=tmp_path / f"sheet{suffix}")
    assert {still.path.name for still in Sources.find([tmp_path]).stills} == {"a.png", frame.name}
