import cv2
import numpy as np
import pytest
from format_samples import make_image, make_video, save
from PIL import Image

from mmpose_semi.errors import UserError
from mmpose_semi.formats import files, images
from mmpose_semi.formats.folders import list_images, recordings_in
from mmpose_semi.formats.images import image_size, read_image
from mmpose_semi.formats.locate import image_roots, locate_images


@pytest.mark.parametrize(
    "pixels, expected",
    [
        (np.full((4, 6), 7, np.uint8), [7, 7, 7]),
        (np.full((4, 6), 0x8000, np.uint16), [128, 128, 128]),
        (np.full((4, 6, 4), (1, 2, 3, 9), np.uint8), [1, 2, 3]),
    ],
)
def test_any_depth_becomes_bgr(tmp_path, pixels, expected):
    path = tmp_path / "souris é 1.png"
    path.write_bytes(cv2.imencode(".png", pixels)[1].tobytes())
    image = read_image(path)
    assert (image.shape, image.dtype, image[0, 0].tolist()) == ((4, 6, 3), np.uint8, expected)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_size_and_pixels_agree_on_exif_rotation(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"a{suffix}", Image.Exif()
    exif[274] = orientation
    Image.new("RGB", (30, 20)).save(path, exif=exif)
    assert image_size(path) == read_image(path).shape[1::-1] == ((20, 30) if orientation > 4 else (30, 20))


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("share", [0, 0.002, 0.6])
def test_a_cut_off_image_is_named(tmp_path, suffix, share):
    path = make_image(tmp_path / f"cut{suffix}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(UserError, match=path.name):
        read_image(path)


def test_limits_are_enforced(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 100)
    with pytest.raises(UserError, match="megapixels"):
        read_image(make_image(tmp_path / "a.png"))
    with pytest.raises(UserError, match="over the limit"):
        files.read_text(save(tmp_path / "a.csv", "abc"), max_bytes=2)


def test_listing_is_natural_and_skips_hidden_files(tmp_path):
    for name in ["f10.jpg", "f2.JPG", "._f2.JPG", ".cache/x.png", "sub/f1.png", "notes.txt"]:
        save(tmp_path / name, "x")
    assert [path.name for path in list_images(tmp_path)] == ["f2.JPG", "f10.jpg", "f1.png"]


def test_names_from_other_systems_are_found(tmp_path):
    image = save(tmp_path / "Café" / "a.png", "x")
    assert locate_images(["C:\\Users\\me\\cafe\u0301\\A.PNG"], [tmp_path]) == [image]


def test_a_namesake_does_not_replace_a_missing_image(tmp_path):
    save(tmp_path / "one" / "a.png", "x")
    found = locate_images(["one/a.png", "two/a.png"], [tmp_path / "one", tmp_path])
    assert [path.exists() for path in found] == [True, False]


def test_a_path_that_exists_wins_over_a_namesake_nearby(tmp_path):
    far, near = save(tmp_path / "server/day2/cam.png", "x"), save(tmp_path / "project/cam.png", "y")
    assert locate_images([str(far)], image_roots(near, None)) == [far]
    assert locate_images([str(far)], image_roots(near, near.parent)) == [near]  # as --images says


@pytest.mark.parametrize(
    ("suffix", "kind", "factor"),
    [
        (".png", np.uint16, 1),
        (".png", np.uint16, 4),
        (".tif", np.uint16, 16),
        (".tif", np.uint16, 256),
        (".png", np.uint16, 257),
        (".tif", np.int32, 16),
        (".tif", np.float32, 1 / 255),
    ],
)
def test_deep_images_give_their_8_bit_pictures_also_when_dark(tmp_path, suffix, kind, factor):
    bright = np.random.default_rng(0).integers(0, 256, (20, 30), np.uint8)
    for name, picture in dict(bright=bright, dark=bright // 5).items():
        Image.fromarray((picture.astype(float) * factor).astype(kind)).save(tmp_path / f"{name}{suffix}")
    assert np.array_equal(read_image(tmp_path / f"bright{suffix}")[..., 0], bright)
    assert np.array_equal(read_image(tmp_path / f"dark{suffix}")[..., 2], bright // 5)


def test_whatever_decodes_is_read_and_the_rest_is_named(tmp_path, capsys):
    for name in [
        "a.png",
        "mice_labeled/a.png",
        "labeled-data/v_labeled/a.png",
        "videos/plot-poses/v/hist.png",
        "photo.jpg",
    ]:
        make_image(tmp_path / name)
    (tmp_path / "photo.jpg").rename(tmp_path / "photo.jfif")
    for name in ["v.mp4", "vDLC_resnet50_labeled.mp4", "w.3gp"]:
        make_video(tmp_path / "videos" / name, 3)
    for name in ["notes.txt", "raw.bin", "list.dat"]:
        save(tmp_path / name, "ffconcat version 1.0\nfile videos/v.mp4\n" * 9)
    found = {file.relative_to(tmp_path).as_posix(): kind for file, kind in recordings_in(tmp_path)}
    assert found == dict.fromkeys(["a.png", "mice_labeled/a.png", "photo.jfif"], "image") | dict.fromkeys(
        ["videos/v.mp4", "videos/w.3gp"], "video"
    )
    said = capsys.readouterr().err
    assert "3 files that are neither images nor videos: list.dat, notes.txt, raw.bin" in said
    assert "3 files with keypoints or plots that a tool drew: labeled-data/v_labeled/a.png" in said
