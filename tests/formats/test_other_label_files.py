import sys

import numpy as np
import pytest
from format_samples import frame_number, make_image, make_video, save

from mmpose_semi.errors import UserError
from mmpose_semi.formats.images import read_image
from mmpose_semi.formats.labels import read_labels


def point(name, x, y, **more):
    return dict(type="keypointlabels", value=dict(x=x, y=y, keypointlabels=[name]), **more)


def rectangle(x, width, **more):
    return dict(type="rectanglelabels", value=dict(x=x, y=0, width=width, height=75, rectanglelabels=["cat"]), **more)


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
    with pytest.raises(UserError, match="task 1: it is unclear which keypoints belong together"):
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
    assert [(p.file.name, p.row) for p in labels.problems[:3]] == [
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
