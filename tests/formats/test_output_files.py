import csv
import json
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from format_samples import NAMES, POINTS, make_image
from support import ROOT, disk_full_at, finish, start_python

from mmpose_semi.data import Box, Frame, Instance
from mmpose_semi.data.skeleton import Skeleton
from mmpose_semi.errors import UserError
from mmpose_semi.formats import predictions
from mmpose_semi.formats.deeplabcut import hdf
from mmpose_semi.formats.deeplabcut.table import Column

SKELETON = Skeleton.from_names(NAMES)
XY = np.array(POINTS, np.float32)
SUBJECT = Instance(XY, scores=np.array([0.25, 0.5, 0.75]))


@contextmanager
def prediction_writer(*arguments):
    """Takes an image's name or a frame's number, its id and its subjects."""

    def frame(name, id, subjects):
        origin = (
            dict(path=Path(name))
            if isinstance(name, str)
            else dict(path=Path("v.mp4"), video=Path("v.mp4"), number=name)
        )
        return Frame(**origin, id=id, instances=subjects)

    with predictions.prediction_writer(*arguments) as write:
        yield lambda *row: write(frame(*row))


def table(path, header_rows):
    if path.suffix == ".h5":
        return pd.read_hdf(path)
    return pd.read_csv(path, header=list(range(header_rows)), index_col=0)


def test_coco_results(tmp_path):
    with prediction_writer(tmp_path / "out.json", SKELETON) as write:
        write("a.png", "Lunch_1", [SUBJECT])
        write(
            np.int64(4),
            np.int64(4),
            [Instance(XY, Box(1, 2, 3, 4), box_score=0.5, scores=SUBJECT.scores, uncertainty=np.ones(3))],
        )
    first, second = json.loads((tmp_path / "out.json").read_text())
    assert (first["image_id"], first["keypoints"][:3], first["score"]) == ("Lunch_1", [10.5, 20.25, 0.25], 0.5)
    assert (second["image_id"], second["score"], second["uncertainty"]) == (4, 0.25, [1, 1, 1])


@pytest.mark.parametrize("suffix", [".csv", ".h5"])
@pytest.mark.parametrize("frames", [[0, 1, 2], ["a.png", "b.png", "a much longer é.png"]])
def test_table_of_one_subject(tmp_path, monkeypatch, suffix, frames):
    monkeypatch.setattr(hdf, "_CHUNK_ROWS", 2)
    with prediction_writer(tmp_path / f"out{suffix}", SKELETON, "net") as write:
        for number, frame in enumerate(frames):
            write(frame, number, [] if number == 1 else [SUBJECT])
    result = table(tmp_path / f"out{suffix}", 3)
    assert result.index.tolist() == frames and result.columns.names == ["scorer", "bodyparts", "coords"]
    assert result["net"]["left_ear"].iloc[2].to_dict() == dict(x=30, y=12, likelihood=0.5)
    assert result.iloc[1].isna().all()


@pytest.mark.parametrize("suffix", [".csv", ".h5"])
@pytest.mark.parametrize("subjects", [2, 90])
def test_table_of_several_subjects(tmp_path, suffix, subjects):
    with prediction_writer(tmp_path / f"out{suffix}", SKELETON, "net") as write:
        write(0, 0, [SUBJECT])
        write(1, 1, [Instance(XY, scores=SUBJECT.scores, uncertainty=np.full(3, number)) for number in range(subjects)])
    result = table(tmp_path / f"out{suffix}", 4)
    assert result.shape == (2, subjects * 9) and result["net", "individual2", "nose", "x"][1] == 10.5
    assert table(tmp_path / f"out_uncertainty{suffix}", 4)["net", "individual2", "nose", "uncertainty"][1] == 1


@pytest.mark.parametrize("suffix", [".json", ".csv", ".h5"])
def test_a_failure_keeps_the_earlier_file(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt), prediction_writer(path, SKELETON) as write:
        write(0, 0, [SUBJECT])
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "earlier"


@pytest.mark.parametrize("suffix", [".json", ".csv", ".h5"])
def test_a_full_disk_is_an_error_that_names_the_file_and_leaves_none(tmp_path, suffix):
    def write_to(path):
        with prediction_writer(path, SKELETON) as write:
            for number in range(40):
                write(number, number, [SUBJECT])
        return path

    whole = write_to(tmp_path / f"whole{suffix}")
    for share in (0.1, 0.5, 0.9, 0.99):
        with pytest.raises(OSError, match="out.* disk is full"), disk_full_at(int(share * whole.stat().st_size)):
            write_to(tmp_path / f"out{suffix}")
    assert list(tmp_path.iterdir()) == [whole]


def test_unknown_output_format(tmp_path):
    with pytest.raises(UserError, match=r"\.json"):
        predictions.prediction_writer(tmp_path / "out.xlsx", SKELETON)


def test_names_do_not_become_formulas(tmp_path):
    with prediction_writer(tmp_path / "out.csv", Skeleton.from_names(["=1+1", "@b", "c"])) as write:
        write("-a.png", 1, [Instance(-XY, scores=SUBJECT.scores)])
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert (rows[1][1], rows[1][4], rows[3][:2]) == ("'=1+1", "'@b", ["'-a.png", "-10.5"])


def test_pandas_2_opens_every_kind_of_h5(tmp_path):
    if not (older := ROOT / ".venv/pandas2").exists():
        pytest.skip("`make test` installs pandas 2 beside the environment")
    for name, frame, subjects in (("numbered", 3, 1), ("named", "é.png", 2), ("wide", "a.png", 120)):
        with prediction_writer(tmp_path / f"{name}.h5", SKELETON) as write:
            write(frame, 1, [SUBJECT] * subjects)
    hdf.write_hdf(
        tmp_path / "labels.h5", "me", [Column("", "nose", "x")], [(("labeled-data", "v", "a.png"), [10.5])], 3
    )
    script = (
        "import sys, pandas; print(pandas.__version__[0], [float(pandas.read_hdf(p).iloc[0, 0]) for p in sys.argv[1:]])"
    )
    assert f"2 {[10.5] * 4}" in finish(start_python("-c", script, *tmp_path.glob("*.h5"), PYTHONPATH=str(older)))


@pytest.mark.parametrize("suffix", [".csv", ".h5"])
@pytest.mark.parametrize("subjects", [1, 2])
def test_movement_loads_2d_poses(tmp_path, suffix, subjects):
    load_poses = pytest.importorskip("movement.io.load_poses")
    with prediction_writer(tmp_path / f"out{suffix}", SKELETON) as write:
        for number in range(4):
            write(number, number, [Instance(XY, scores=SUBJECT.scores, uncertainty=np.ones(3))] * subjects)
    poses = load_poses.from_dlc_file(tmp_path / f"out{suffix}")
    assert poses.position.shape == (4, 2, 3, subjects) and poses.position[0, :, 0, 0].values.tolist() == POINTS[0][:2]


def test_sleap_io_loads_the_table(tmp_path):
    sio = pytest.importorskip("sleap_io")
    with prediction_writer(tmp_path / "out.csv", SKELETON) as write:
        write(make_image(tmp_path / "img1.png").name, 1, [SUBJECT])
    (instance,) = sio.load_dlc(str(tmp_path / "out.csv"))[0].instances
    assert instance["left_ear"]["xy"].tolist() == POINTS[1][:2]
