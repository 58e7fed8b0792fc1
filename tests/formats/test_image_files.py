import cv2
import numpy as np
import pytest
from format_samples import make_image, save
from PIL import Image

from mmpose_semi.errors import UserError
from mmpose_semi.formats import files, images
from mmpose_semi.formats.images import image_size, list_images, read_image
from mmpose_semi.formats.locate import locate_images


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
