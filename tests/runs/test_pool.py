from pathlib import Path

import pytest
from format_samples import make_video
from support import images_of, names_of, options, prepared

from mmpose_semi.formats.images import read_image, write_image


def test_validation_images_stay_out(run):
    held = names_of(run, "val")
    assert held and len(names_of(run, "unlabeled")) == 13 + 24 - len(held)
    assert not held & (names_of(run, "labeled") | names_of(run, "unlabeled"))


def test_a_validation_image_is_recognised_in_a_video_and_under_another_name(project, tmp_path):
    for number in range(1, 14):
        write_image(tmp_path / f"again/x{number - 1}.jpg", read_image(project / f"images/unlabeled_{number}.jpg"))
    labels = project / "annotations/unlabeled.json"
    folder = prepared(
        tmp_path / "w", labels=labels, unlabeled=[project / "clip.mp4", tmp_path / "again"], val_share=0.3
    )
    free, pool = {image["id"] - 1 for image in images_of(folder, "labeled")}, images_of(folder, "unlabeled")
    assert len(free) < 13 and {image["frame"] for image in pool if "video" in image} == free
    assert {int(Path(image["file_name"]).stem[1:]) for image in pool if "video" not in image} == free


@pytest.mark.parametrize(
    ("lengths", "asked", "shares"),
    [
        ([200, 5, 7, 3], 100, [85, 5, 7, 3]),
        ([20] * 3, 20, [7, 7, 6]),
        ([4] * 9, 3, [1, 0, 0, 0, 1, 0, 0, 0, 1]),
        ([20, 0, 20], 12, [6, 0, 6]),
        ([3, 4], 50, [3, 4]),
    ],
)
def test_max_frames_is_the_number_sampled(lengths, asked, shares, project, tmp_path):
    videos = [tmp_path / f"{number}.mp4" for number in range(len(lengths))]
    for video, length in zip(videos, lengths, strict=True):
        make_video(video, length) if length else video.write_bytes(b"no video")
    pool = images_of(prepared(tmp_path / "w", **options(project), unlabeled=videos, max_frames=asked), "unlabeled")
    assert [len({image["frame"] for image in pool if image["video"] == str(video)}) for video in videos] == shares


def test_frames_that_are_left_out_are_made_up_for(project, tmp_path):
    labels = project / "annotations/unlabeled.json"
    folder = prepared(tmp_path, labels=labels, unlabeled=project / "clip.mp4", val_share=0.3, max_frames=6)
    assert len({image["frame"] for image in images_of(folder, "unlabeled")}) == 6
