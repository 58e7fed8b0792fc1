import av
import numpy as np
import pytest
from format_samples import frame_number, make_video, numbered_frame, save
from PIL import Image

from mmpose_semi.errors import UserError
from mmpose_semi.formats.video import frame_size, read_frames, reading, sample_frames, video_info, video_writer


def true_indices(frames):
    pairs = [(index, frame_number(image)) for index, image in frames if image is not None]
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
        ("a.ts", dict(variable_rate=True)),
        ("a.mp4", dict(x264=":intra-refresh=1:bframes=0")),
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
    monkeypatch.setattr(reading, "_LONG_VIDEO", 10)
    frames = sample_frames(make_video(tmp_path / "a.mp4", 60), 3)
    assert true_indices(frames) == [0, 24, 48]


def test_a_video_that_overstates_its_length(tmp_path, capsys):
    path = make_video(tmp_path / "cut.mp4", 120, x264=":bframes=0")
    path.write_bytes(path.read_bytes()[:-700])
    indices = true_indices(read_frames(path))
    assert 20 < len(indices) < video_info(path).frames == 120 and "cut.mp4" in capsys.readouterr().err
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
    if not hasattr(av.VideoStream, "set_display_rotation"):
        pytest.skip("this PyAV cannot write rotation metadata")
    path = make_video(tmp_path / "phone.mp4", 4, rotation=90)
    assert frame_size(path) == (32, 80)
    assert true_indices((index, np.rot90(image, -1)) for index, image in read_frames(path)) == [0, 1, 2, 3]


def test_written_video_reads_back(tmp_path):
    with video_writer(tmp_path / "é 1.mp4", 29.97) as write:
        for number in range(8):
            write(numbered_frame(number)[:31, :79])
    assert true_indices(read_frames(tmp_path / "é 1.mp4")) == list(range(8))
    assert float(video_info(tmp_path / "é 1.mp4").fps) == pytest.approx(29.97, abs=0.01)


@pytest.mark.parametrize("filler", ["zeros", "noise"])
@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.ts", "libx264"),
        ("a.ts", "mpeg2video"),
        ("a.avi", "mpeg4"),
        ("a.avi", "libx264"),
        ("a.mkv", "libx264"),
        ("a.mp4", "libx264"),
    ],
)
def test_frame_i_is_frame_i_after_damage(tmp_path, capsys, name, codec, filler):
    path = make_video(tmp_path / name, 300, codec=codec)
    content = bytearray(path.read_bytes())
    start, length = len(content) * 55 // 100, len(content) // 20
    content[start : start + length] = bytes(length) if filler == "zeros" else np.random.default_rng(0).bytes(length)
    path.write_bytes(content)
    frames = list(read_frames(path))
    sound = true_indices(frames)
    assert [number for number, _ in frames] == list(range(300)) and 120 < len(sound) < 300 and sound[-1] == 299
    assert f"{name}: " in capsys.readouterr().err
    assert set(true_indices(sample_frames(path, 50))) == set(sound) & set(range(2, 300, 6))


def test_after_damage_of_unknown_length_no_frame_gets_a_wrong_number(tmp_path):
    path = make_video(tmp_path / "a.mpg", 300, codec="mpeg2video")  # dozens of these small frames share a time stamp
    path.write_bytes(path.read_bytes()[:9000] + bytes(800) + path.read_bytes()[9800:])
    frames = []
    with pytest.raises(UserError, match="an unknown number of frames is lost"):
        frames.extend(read_frames(path))
    assert len(true_indices(frames)) > 100


def test_a_cameras_pause_is_not_damage(tmp_path):
    with (
        av.open(str(make_video(tmp_path / "a.mkv", 60, x264=":bframes=0"))) as source,
        av.open(str(tmp_path / "b.mkv"), "w") as target,
    ):
        stream = target.add_stream_from_template(source.streams.video[0])
        for number, packet in enumerate(packet for packet in source.demux() if packet.size):
            packet.pts = packet.dts = packet.pts + 400 * (number >= 30)
            packet.stream = stream
            target.mux(packet)
    assert true_indices(read_frames(tmp_path / "b.mkv")) == list(range(60))


@pytest.mark.parametrize("factor", [1, 16, 257])
def test_a_stack_is_a_video_with_one_scale(tmp_path, factor):
    pages = [numbered_frame(number)[..., 0] for number in range(9)] + [np.full((32, 80), 9, np.uint8)]
    first, *rest = (Image.fromarray(page if factor == 1 else page.astype(np.uint16) * factor) for page in pages)
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest)
    assert [pixels[..., 1].tolist() for _, pixels in read_frames(tmp_path / "a.tif")] == [
        page.tolist() for page in pages
    ]
    assert true_indices(sample_frames(tmp_path / "a.tif", 2)) == [2, 7] and video_info(tmp_path / "a.tif").frames == 10


def test_a_12_bit_video_in_16_bits_has_its_8_bit_picture(tmp_path):
    pictures = [np.full((32, 80), 9, np.uint8), np.tile(np.arange(80, dtype=np.uint8) * 3, (32, 1))]
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 25, width=80, height=32, pix_fmt="gray16le")
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture.astype(np.uint16) * 16, "gray16le")))
        container.mux(stream.encode(None))
    assert [pixels[..., 0].tolist() for _, pixels in read_frames(tmp_path / "a.mkv")] == [
        one.tolist() for one in pictures
    ]
