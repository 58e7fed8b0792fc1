import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from format_samples import NAMES, POINTS
from hypothesis import given, settings
from hypothesis import strategies as st
from support import disk_full_at

from mmpose_semi.data import Box, Frame, Instance
from mmpose_semi.data.skeleton import Skeleton
from mmpose_semi.errors import UserError
from mmpose_semi.formats import dlc_hdf
from mmpose_semi.formats.labels import read_labels
from mmpose_semi.formats.predictions import prediction_writer
from mmpose_semi.formats.suggestions import write_suggestions

SKELETON = Skeleton.from_names(NAMES)
XY = np.array(POINTS, np.float32)
SUBJECT = Instance(XY, scores=np.array([0.25, 0.5, 0.75]))
PIXELS = np.zeros((48, 64, 3), np.uint8)
WRITABLE = ["deeplabcut", "yolo", "coco"]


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
    monkeypatch.setattr(dlc_hdf, "_CHUNK_ROWS", 2)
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
        for number in range(subjects):
            write(1, 1, [Instance(XY, scores=SUBJECT.scores, uncertainty=np.full(3, number))])
    result = table(tmp_path / f"out{suffix}", 4)
    assert result.shape == (2, subjects * 12) and result["net", "individual2", "nose", "uncertainty"][1] == 1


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
        prediction_writer(tmp_path / "out.xlsx", SKELETON)


def test_names_do_not_become_formulas(tmp_path):
    with prediction_writer(tmp_path / "out.csv", Skeleton.from_names(["=1+1", "@b", "c"])) as write:
        write("-a.png", 1, [Instance(-XY, scores=SUBJECT.scores)])
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert (rows[1][1], rows[1][4], rows[3][:2]) == ("'=1+1", "'@b", ["'-a.png", "-10.5"])


@pytest.mark.parametrize("format", [*WRITABLE, "sleap"])
def test_suggesting_twice_leaves_earlier_labels_untouched(tmp_path, format):
    frames = [Frame(Path("clip:1.png"), instances=[Instance(np.array(POINTS))]).with_pixels(PIXELS)] * 2
    first = write_suggestions(frames, SKELETON, tmp_path, format)
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    second = write_suggestions(frames, SKELETON, tmp_path, format)
    assert all(file.read_bytes() == content for file, content in before.items())
    earlier, later = read_labels(first), read_labels(second)
    assert len({image.path for image in earlier.images + later.images}) == 4
    assert all(instance.keypoints[:, 2].all() for instance in later.instances) and not later.problems


@pytest.mark.parametrize("format", WRITABLE)
@settings(derandomize=True, max_examples=10, deadline=None, database=None)
@given(
    names=st.lists(st.text("no1é=',;\"-", min_size=1, max_size=4), min_size=1, max_size=4, unique=True),
    subjects=st.lists(st.integers(1, 3), min_size=1, max_size=3),
    seed=st.integers(0, 99),
)
def test_labels_round_trip(tmp_path_factory, format, names, subjects, seed):
    random = np.random.default_rng(seed)

    def instance():
        shown = (random.random(len(names)) < 0.7) | (np.arange(len(names)) == 0)
        return Instance(random.uniform((0, 0, 2), (64, 48, 2), (len(names), 3)) * shown[:, None])

    frames = [
        Frame(Path(f"é {i}.png"), instances=[instance() for _ in range(count)]).with_pixels(PIXELS)
        for i, count in enumerate(subjects)
    ]
    path = write_suggestions(frames, Skeleton.from_names(names), tmp_path_factory.mktemp("set"), format)
    for file in [path, *path.parent.glob("*.h5")]:
        labels = read_labels(file)
        assert list(labels.skeleton.names) == names
        written = [one.keypoints for frame in frames for one in frame.instances]
        np.testing.assert_allclose([one.keypoints for one in labels.instances], written, atol=1e-4)
