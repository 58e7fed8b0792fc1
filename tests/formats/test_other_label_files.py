import base64
import shutil
import sys

import numpy as np
import pytest
from format_samples import (
    NAMES,
    POINTS,
    frame_number,
    labelme_shape,
    make_image,
    make_video,
    numbered_frame,
    point,
    rectangle,
    sample_projects,
    save,
)
from PIL import Image

from mmpose_semi.errors import UserError
from mmpose_semi.formats.images import read_image
from mmpose_semi.formats.labels import read_labels


def label_studio(folder, regions, key="image", address="/data/upload/1/0a1b2c3d-my%20cat.png"):
    make_image(folder / "my cat.png")
    return read_labels(save(folder / "export.json", [dict(data={key: address}, annotations=[dict(result=regions)])]))


@pytest.mark.parametrize("key", ["img", "image"])
@pytest.mark.parametrize("address", ["/data/upload/1/0a1b2c3d-my%20cat.png", "/data/local-files/?d=cats/my%20cat.png"])
def test_label_studio_percentages_and_boxes(tmp_path, key, address):
    labels = label_studio(tmp_path, [point("nose", 25, 50), rectangle(0, 50)], key, address)
    assert labels.skeleton.names == ("nose",)
    assert (labels.instances[0].keypoints.tolist(), labels.instances[0].box) == ([[16, 24, 2]], (0, 0, 32, 36))


@pytest.mark.parametrize(
    "regions",
    [
        [rectangle(0, 30), rectangle(40, 60), point("nose", 50, 5), point("nose", 25, 5)],
        [point("nose", 25, 5), rectangle(0, 90), point("nose", 50, 5), rectangle(10, 90)],
        [
            rectangle(0, 90, id="a"),
            rectangle(0, 90, id="b"),
            point("nose", 50, 5, parentID="b"),
            point("nose", 25, 5, parentID="a"),
        ],
    ],
)
def test_label_studio_subjects(tmp_path, regions):
    assert [instance.keypoints[0, 0] for instance in label_studio(tmp_path, regions).instances] == [16, 32]


def test_label_studio_does_not_guess_subjects(tmp_path):
    with pytest.raises(UserError, match="task 1: it is unclear whose these points are"):
        label_studio(tmp_path, [point("nose", 5, 5), point("nose", 50, 5)])


def test_yolo_as_roboflow_lays_it_out(tmp_path):
    make_image(tmp_path / "train/images/a.b.png")
    save(tmp_path / "train/labels/a.b.txt", "0 .5 .5 .5 .5 .25 .5 1 .9 .9 0\r\n\r\n0 .5 .5\r\n0 9 9 9 9 9 9 2 9 9 2")
    save(tmp_path / "train/labels/gone.txt", "0")
    save(tmp_path / "data.yaml", "path: /gone\ntrain: ../train/images\nkpt_shape: [2, 3]\nflip_idx: [1, 0]\n")
    labels = read_labels(tmp_path)
    (instance,) = labels.instances
    assert (instance.keypoints.tolist(), instance.box) == ([[16, 24, 1], [0, 0, 0]], (16, 12, 32, 24))
    assert labels.skeleton.mirror and labels.skeleton.flip_pairs == ((0, 1),)
    assert sorted((p.file.name, p.row) for p in labels.problems[:3]) == [
        ("a.b.txt", "row 3"),
        ("a.b.txt", "row 4"),
        ("gone.txt", ""),
    ]


def test_yolos_placeholder_flips_leave_mirroring_off(tmp_path):
    make_image(tmp_path / "images/train/a.png")
    save(tmp_path / "labels/train/a.TXT", "0 .5 .5 .5 .5 .25 .5 0 0")
    labels = read_labels(save(tmp_path / "data.yaml", "train: images/train\nkpt_shape: [2, 2]\nflip_idx: [0, 1]\n"))
    assert not labels.skeleton.mirror and labels.instances[0].keypoints[:, 2].tolist() == [2, 0]


def test_sleap_frames_come_from_a_moved_video(tmp_path):
    sio = pytest.importorskip("sleap_io")
    (tmp_path / "user").mkdir()
    make_video(tmp_path / "user/clip.mp4", 20)
    body = sio.Skeleton(["a", "b"], edges=[("a", "b")], symmetries=[("a", "b")])
    video = sio.Video("C:/old/clip.mp4", open_backend=False)
    instance = sio.Instance.from_numpy(np.array([[3, 4], [np.nan, np.nan]]), body)
    path = tmp_path / "user/labels.slp"
    sio.save_slp(sio.Labels([sio.LabeledFrame(video, 14, [instance])]), str(path))
    labels = read_labels(path, frames_dir=tmp_path / "frames")
    assert frame_number(read_image(labels.images[0].path)) == 14
    assert labels.instances[0].keypoints.tolist() == [[3, 4, 2], [0, 0, 0]] and labels.skeleton.mirror
    assert sorted(file.name for file in path.parent.iterdir()) == ["clip.mp4", "labels.slp"]
    with pytest.raises(UserError, match="frames_dir"):
        read_labels(path)


def test_sleap_without_its_package(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sleap_io", None)
    with pytest.raises(UserError, match="pip install sleap-io"):
        read_labels(save(tmp_path / "a.slp", "x"))


def test_every_format_gives_the_same_labels(tmp_path):
    for format, path in sample_projects(tmp_path).items():
        for source in (path, tmp_path / format):
            labels = read_labels(source)
            assert (labels.format, list(labels.skeleton.names), labels.problems) == (format, NAMES, [])
            np.testing.assert_allclose(labels.instances[0].keypoints, POINTS)


@pytest.mark.parametrize("animals", [1, 2])
def test_label_studio_leaves_out_a_landmark_and_an_odd_region_alone(tmp_path, animals):
    regions = [point("feeder", 95, 95), dict(type="keypointlabels", value=dict(x="left"))]
    for x in (10, 50)[:animals]:
        regions += [rectangle(x, 30), point("nose", x + 5, 50), point("tail", x + 20, 50)]
    labels = label_studio(tmp_path, regions)
    assert labels.skeleton.names == ("nose", "tail") and len(labels.instances) == animals
    assert "region 2: 'x' is 'left'" in str(labels.problems[0]) and "feeder" in labels.problems[1].message


def test_labelme_groups_and_embedded_pictures(tmp_path):
    picture = base64.b64encode(make_image(tmp_path / "a.png").read_bytes()).decode()
    shapes = [
        labelme_shape(name, [[x + 20 * group, 9]], group) for name, x in (("nose", 5), ("tail", 15)) for group in (0, 1)
    ]
    polygon = dict(label="cage", points=[[1, 1], [2, 2], [3, 1]], shape_type="polygon")
    save(tmp_path / "set/a.json", dict(shapes=[*shapes, polygon], imagePath="..\\a.png"))
    save(
        tmp_path / "set/b.json", dict(shapes=[shapes[0] | dict(label="Nose ")], imagePath="gone.png", imageData=picture)
    )
    save(tmp_path / "set/c.json", "{")
    labels = read_labels(tmp_path / "set", frames_dir=tmp_path / "frames")
    assert [one.xy[:, 0].tolist() for one in labels.instances] == [[5, 15], [25, 35], [5, 0]]
    assert [(problem.file.name, problem.row) for problem in labels.problems] == [("a.json", "shape 5"), ("c.json", "")]


def test_a_point_without_a_name_is_no_keypoint(tmp_path):
    make_image(tmp_path / "a.png")
    shapes = [labelme_shape(name, [[5, 9]], None) for name in ("nose", " ")]
    labels = read_labels(save(tmp_path / "a.json", dict(shapes=shapes, imagePath="a.png")))
    assert labels.skeleton.names == ("nose",)
    assert [(problem.row, "no name" in problem.message) for problem in labels.problems] == [("shape 2", True)]


def test_cvat_points_hidden_points_and_tracks(tmp_path):
    for name in ("a.png", "frame_000003.PNG", "frame_000004.PNG"):
        make_image(tmp_path / "images" / name)
    image = """<image name="a.png"><points label="nose" points="10,20"/>
        <points label="tail" occluded="1" points="40,22"/></image>"""
    track = "".join(
        f"""<skeleton frame="{frame}"><points label="nose" keyframe="{key}" points="5,6"/>
        <points label="tail" outside="1" keyframe="{key}" points="1,2"/></skeleton>"""
        for frame, key in ((3, 1), (4, 0))
    )
    labels = read_labels(
        save(tmp_path / "a.xml", f'<annotations>{image}<track label="cat">{track}</track></annotations>')
    )
    assert [one.keypoints.tolist() for one in labels.instances] == [[[10, 20, 2], [40, 22, 1]], [[5, 6, 2], [0, 0, 0]]]


@pytest.mark.parametrize(
    ("points", "second"), [(".25 .5 2 .5 .25 1", [32, 12, 1]), (".25 .5 .5 .25 .1 .1", [32, 12, 2])]
)
def test_yolo_without_its_settings(tmp_path, points, second):
    for split in ("val", "test"):
        make_image(tmp_path / f"images/{split}/a.png")
        save(tmp_path / f"labels/{split}/a.txt", f"0 .5 .5 .9 .9 {points}")
    for source in (tmp_path, tmp_path / "labels"):
        labels = read_labels(source)
        assert [one.keypoints[:2].tolist() for one in labels.instances] == [
            [[16, 24, 2], second]
        ] and labels.test_images


def test_yolo_classes_with_one_skeleton_are_read_together(tmp_path):
    make_image(tmp_path / "images/train/a.png")
    save(tmp_path / "labels/train/a.txt", "0 .5 .5 .2 .2 .5 .5 2\n1 .2 .2 .2 .2 .2 .2 2\n2 .7 .7 .1 .1 0 0 0")
    labels = read_labels(save(tmp_path / "data.yaml", "train: images/train\nkpt_shape: [1, 3]\n"))
    assert len(labels.instances) == 2 and "no keypoints (2)" in labels.problems[0].message


def sleap_file(path, videos, frames=(14,)):
    sio = pytest.importorskip("sleap_io")
    body = sio.Skeleton(["a", "b"])
    videos = [sio.Video(video, open_backend=False) if isinstance(video, str) else video for video in videos]
    points = np.array([[3.0, 4], [9, 9]])
    labeled = [
        sio.LabeledFrame(video, number, [sio.Instance.from_numpy(points, body)])
        for video in videos
        for number in frames
    ]
    sio.save_slp(sio.Labels(labeled), str(path))
    return path


def test_sleap_labels_never_land_on_a_namesake(tmp_path):
    make_video(tmp_path / "cam.mp4", 20)
    path = sleap_file(tmp_path / "a.slp", ["D:/rig/day1/cam.mp4", "D:/rig/day2/cam.mp4"])
    with pytest.raises(UserError, match="2 videos share the name cam.mp4"):
        read_labels(path, frames_dir=tmp_path / "frames")
    (tmp_path / "day2").mkdir()
    shutil.copy(tmp_path / "cam.mp4", tmp_path / "day2")
    labels = read_labels(path, frames_dir=tmp_path / "frames")
    assert [image.video.parent.name for image in labels.images] == ["day2"] and labels.problems[0].row == "video 1"


def test_sleap_labels_on_a_crop_a_variable_rate_and_a_stack_have_the_pixels_that_sleap_shows(tmp_path):
    sio = pytest.importorskip("sleap_io")
    first, *rest = (Image.fromarray(numbered_frame(number)) for number in range(40))
    first.save(tmp_path / "c.tif", save_all=True, append_images=rest)
    cropped = sio.Video(str(make_video(tmp_path / "a.mp4", 40))).crop((12, 4, 52, 28))
    videos = [cropped, str(make_video(tmp_path / "b.mp4", 40, variable_rate=True)), str(tmp_path / "c.tif")]
    labels = read_labels(path := sleap_file(tmp_path / "a.slp", videos, (14, 29)), frames_dir=tmp_path / "frames")
    for image, shown in zip(labels.images, sio.load_slp(str(path)).labeled_frames, strict=True):
        assert np.abs(read_image(image.path)[..., :1] - shown.image[..., :1].astype(int)).mean() < 2
    assert labels.regions == [("a", (12, 4, 40, 24), (80, 32))] and "variable frame rate" in labels.problems[0].message
