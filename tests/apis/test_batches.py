"""``predict`` into a folder, and into the formats of other tools."""

import shutil

import numpy as np
import pandas as pd
import pytest
from animals import swimming, write_video
from filelock import FileLock
from support import command, contents

import mmpose_semi
from mmpose_semi.errors import UserError
from mmpose_semi.formats.sources import Sources
from mmpose_semi.predicting.batch import named_recordings
from mmpose_semi.predicting.summary import Summary


def tables_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.csv"))


@pytest.fixture
def recordings(project, tmp_path):
    for name in ("in/a.mp4", "in/day 2/a.mp4", "other/<b>.x.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(project / "clip.mp4", tmp_path / name)
    return [tmp_path / "in", tmp_path / "other/<b>.x.mp4"]


def test_each_video_gets_a_file_once_and_a_damaged_one_is_named(run, recordings, tmp_path, capsys):
    out, broken = tmp_path / "out", tmp_path / "in/broken.mp4"
    broken.write_bytes(b"no video")
    assert command("predict", run, *recordings, "--out", out, "--render", out) == 0
    assert tables_in(out) == ["<b>.x.csv", "a.csv", "day 2/a.csv"] and (out / "day 2/a.mp4").exists()
    assert "broken.mp4: not a video" in capsys.readouterr().err
    page = (out / "summary.html").read_text()
    assert "not a video" in page and "&lt;b&gt;.x" in page and "<b>" not in page and "data:image/jpeg" in page
    mmpose_semi.predict(run, recordings[1], tmp_path / "alone.csv")
    assert (tmp_path / "alone.csv").read_text() == (out / "a.csv").read_text()

    shutil.copy(recordings[1], broken)
    (out / "a.csv").unlink()
    assert [mmpose_semi.predict(run, recordings, out) for _ in range(2)] == [26, 0]
    assert "not a video" not in (out / "summary.html").read_text()


def test_a_kill_loses_only_the_video_at_hand(run, recordings, tmp_path, monkeypatch):
    figures, calls = Summary.figures, []

    def killed_in_the_second(self):
        calls.append(self)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return figures(self)

    monkeypatch.setattr(Summary, "figures", killed_in_the_second)
    assert command("predict", run, *recordings, "--out", tmp_path / "out") == 130
    assert tables_in(tmp_path / "out") == ["a.csv"] and mmpose_semi.predict(run, recordings, tmp_path / "out") == 26


def test_a_file_of_another_origin_is_neither_taken_for_finished_nor_replaced(run, recordings, tmp_path):
    out = tmp_path / "out"
    mmpose_semi.predict(run, recordings[0] / "a.mp4", out)
    before = contents(out)
    write_video(other := tmp_path / "a.mp4", swimming(3, 1))
    for model, video in ((run / "control", recordings[0] / "a.mp4"), (run, other)):
        with pytest.raises(UserError, match="--overwrite"):
            mmpose_semi.predict(model, video, out)
    assert contents(out) == before and mmpose_semi.predict(run, other, out, overwrite=True) == 3
    with pytest.raises(UserError, match="is one of the inputs"):
        mmpose_semi.predict(run, other, out, render=tmp_path, overwrite=True)


def test_a_video_that_another_process_has_is_left_to_it(run, recordings, tmp_path):
    (notes := tmp_path / "out/.notes").mkdir(parents=True)
    with FileLock(notes / "a.csv.lock"):
        assert mmpose_semi.predict(run, recordings, tmp_path / "out") == 26
    assert "a.csv" not in tables_in(tmp_path / "out")


def test_namesakes_get_names_of_their_own(project, tmp_path):
    names = ["x/cam.mp4", "y/cam.mp4", "y/cam.avi", "z/cam.mp4", "z/Top.mp4", "x/top.mp4"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"a")
    given = [*(tmp_path / name for name in names), tmp_path / names[0], project / "images"]
    found = named_recordings([(path, Sources.find([path])) for path in given])
    assert list(found) == ["x/cam", "cam.mp4", "cam.avi", "z/cam", "z/Top", "x/top", "images"]


def test_sleap_io_and_movement_read_the_same_tracks_from_every_format(located_run, tmp_path):
    sio, load_poses = pytest.importorskip("sleap_io"), pytest.importorskip("movement.io.load_poses")
    seen = [[] if number == 5 else poses[: 1 if number == 8 else 2] for number, poses in enumerate(swimming(12, 2))]
    video = write_video(tmp_path / "v.mp4", seen)
    for format in ("csv", "h5", "slp", "nwb"):
        mmpose_semi.predict(located_run, video, tmp_path, format=format)
    table = pd.read_csv(tmp_path / "v.csv", header=[0, 1, 2, 3], index_col=0).to_numpy().reshape(12, 2, 4, 3)
    assert np.isnan(table[..., 0, 0]).sum() == 3
    project = sio.load_slp(str(tmp_path / "v.slp"))
    assert [track.name for track in project.tracks] == ["individual1", "individual2"] and project[0].image.ndim == 3
    np.testing.assert_allclose(project.numpy(return_confidence=True), table, atol=1e-3)
    for poses in (load_poses.from_dlc_file(tmp_path / "v.h5"), load_poses.from_sleap_file(tmp_path / "v.slp")):
        np.testing.assert_allclose(poses.position.values.transpose(0, 3, 2, 1), table[..., :2], atol=1e-3)
    for number in (1, 2):
        poses = load_poses.from_nwb_file(tmp_path / "v.nwb", "SLEAP_VIDEO_000_v", f"track=individual{number}")
        known = table[:, number - 1, 0, :2]
        np.testing.assert_allclose(
            poses.position.sel(keypoints="nose").values[..., 0], known[~np.isnan(known[:, 0])], atol=1e-3
        )
    assert sum(len(frame.instances) for frame in sio.load_nwb(str(tmp_path / "v.nwb"))) >= 21


def test_images_go_into_a_sleap_file_but_not_into_nwb(project, run, tmp_path):
    sio = pytest.importorskip("sleap_io")
    assert mmpose_semi.predict(run, project / "images", tmp_path / "a.slp") == len(
        sio.load_slp(str(tmp_path / "a.slp"))
    )
    with pytest.raises(UserError, match="NWB holds videos"):
        mmpose_semi.predict(run, project / "images", tmp_path / "a.nwb")
