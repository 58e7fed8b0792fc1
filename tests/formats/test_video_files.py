import numpy as np
import pytest
from format_samples import frame_number, make_video, numbered_frame, save

from mmpose_semi.errors import UserError
from mmpose_semi.formats import video
from mmpose_semi.formats.video import read_frames, sample_frames, video_info
from mmpose_semi.formats.video_writer import video_writer


def true_indices(frames):
    pairs = [(index, frame_number(image)) for index, image in frames]
    assert all(index == drawn for index, drawn in pairs), pairs
    return [index for index, _ in pairs]


@pytest.mark.parametrize(
    "name, options",
    [
        ("a.mp4", dict(variable_rate=True)),
        ("a.mkv", dict(variable_rate=True, x264=":open-gop=1")),
        ("a.mp4", dict(x264=":open-gop=1")),
        ("a.avi", {}),
        ("a.avi", dict(codec="mpeg4")),
        ("a.h264", {}),
        ("a.ts", {}),
    ],
)
def test_frame_i_is_frame_i(tmp_path, name, options):
    path = make_video(tmp_path / name, 60, **options)
    assert true_indices(read_frames(path)) == list(range(60))
    assert true_indices(sample_frames(path, 6)) == [4, 14, 24, 34, 44, 54]
    assert true_indices(sample_frames(path, 99)) == list(range(60))
    for seed in range(5):
        chosen = sorted(np.random.default_rng(seed).choice(60, 9, replace=False).tolist())
        assert true_indices(read_frames(path, [*chosen, 500])) == chosen


def test_long_videos_are_sampled_at_key_frames(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "_LONG_VIDEO", 10)
    frames = sample_frames(make_video(tmp_path / "a.mp4", 60), 3)
    assert true_indices(frames) == [0, 24, 48]


def test_a_video_that_overstates_its_length(tmp_path, caplog):
    path = make_video(tmp_path / "cut.mp4", 120, x264=":bframes=0")
    path.write_bytes(path.read_bytes()[:-700])
    indices = true_indices(read_frames(path))
    assert 20 < len(indices) < video_info(path).frames == 120 and "cut.mp4" in caplog.text
    assert len(true_indices(sample_frames(path, 10))) == 10


def test_one_broken_video_among_three(tmp_path):
    paths = [
        make_video(tmp_path / "a.mp4", 5),
        save(tmp_path / "b.mp4", "junk" * 99),
        make_video(tmp_path / "c.mp4", 5),
    ]
    with pytest.raises(UserError, match="b.mp4"):
        list(sample_frames(paths[1], 2))
    assert [len(list(sample_frames(path, 2))) for path in paths[::2]] == [2, 2]


def test_rotation_metadata_is_applied(tmp_path):
    if not hasattr(video.VideoStream, "set_display_rotation"):
        pytest.skip("this PyAV cannot write rotation metadata")
    path = make_video(tmp_path / "phone.mp4", 4, rotation=90)
    assert (video_info(path).width, video_info(path).height) == (32, 80)
    assert true_indices((index, np.rot90(image, -1)) for index, image in read_frames(path)) == [0, 1, 2, 3]


def test_written_video_reads_back(tmp_path):
    with video_writer(tmp_path / "é 1.mp4", 29.97) as write:
        for number in range(8):
            write(numbered_frame(number)[:31, :79])
    assert true_indices(read_frames(tmp_path / "é 1.mp4")) == list(range(8))
    assert float(video_info(tmp_path / "é 1.mp4").fps) == pytest.approx(29.97, abs=0.01)
