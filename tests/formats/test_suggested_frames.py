"""What ``suggest`` writes has the project's own schema, and is read back."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from format_samples import NAMES, POINTS, dlc_file, make_video, sample_projects
from hypothesis import given, settings
from hypothesis import strategies as st
from support import contents, read_json

from mmpose_semi.data import Frame, Instance, Labels, Skeleton
from mmpose_semi.errors import UserError
from mmpose_semi.formats.labels import read_labels
from mmpose_semi.formats.suggestions import write_suggestions
from mmpose_semi.runs.given import usable_labels

PIXELS = np.zeros((48, 64, 3), np.uint8)
FORMATS = ["coco", "deeplabcut", "lightning_pose", "yolo", "label_studio", "labelme", "cvat"]


def frame(number, subjects=1, video=Path("day:1.mp4"), pixels=PIXELS):
    instances = [Instance(np.array(POINTS), scores=np.full(3, 0.5)) for _ in range(subjects)]
    return Frame(video, instances=instances, video=video, number=number).with_pixels(pixels)


def stored(labels):
    """As a work folder keeps it."""
    return replace(labels, images=[], schema=json.loads(json.dumps(labels.schema)))


def accepted(path):
    """What Label Studio does when a prediction is submitted."""
    if path.suffix == ".json" and isinstance(tasks := read_json(path), list):
        path.write_text(json.dumps([dict(data=task["data"], annotations=task["predictions"]) for task in tasks]))
    return path


@pytest.mark.parametrize("format", FORMATS)
def test_inside_a_project_nothing_is_overwritten_and_the_schema_is_its_own(tmp_path, format):
    project = read_labels(sample_projects(tmp_path)[format])
    before = contents(tmp_path)
    sets = [
        read_labels(accepted(write_suggestions([frame(number)], stored(project), tmp_path / format)))
        for number in (1, 2)
    ]
    assert before.items() <= contents(tmp_path).items() and sets[0].images[0].path != sets[1].images[-1].path
    for labels in sets:
        assert (labels.format, labels.skeleton, labels.scorer) == (format, project.skeleton, project.scorer)
        if format != "yolo":
            assert labels.schema == project.schema
        np.testing.assert_allclose(labels.instances[-1].keypoints, POINTS, atol=0.01)


def test_yolo_keeps_its_classes_and_the_width_of_its_points(tmp_path):
    path = write_suggestions([frame(1)], stored(read_labels(sample_projects(tmp_path)["yolo"])), tmp_path / "out")
    found, (row,) = yaml.safe_load(path.read_text()), next(path.parent.rglob("*.txt")).read_text().splitlines()
    assert (found["names"], found["kpt_shape"], row[0], len(row.split())) == ({0: "dog", 1: "cat"}, [3, 2], "1", 11)


@pytest.mark.parametrize("format", ["coco", "lightning_pose", "yolo", "labelme", "cvat"])
def test_only_corrected_frames_are_trained_on(tmp_path, format):
    project = stored(read_labels(sample_projects(tmp_path)[format]))
    path = write_suggestions([frame(1), frame(2)], project, tmp_path / "first")
    with pytest.raises(UserError, match="still as 'suggest' filled it in"):
        usable_labels(read_labels(path), 0)
    frames = [frame(1), frame(2)]
    frames[1].instances[0].keypoints[0, 0] += 1
    corrected = write_suggestions(frames, project, tmp_path / "second")
    for image in (tmp_path / "first").rglob("*.png"):  # a tool changes the labels, and not the images
        (tmp_path / "second" / image.relative_to(tmp_path / "first")).write_bytes(image.read_bytes())
    labels = usable_labels(read_labels(corrected), 0)
    assert [image.path.stem[-1] for image in labels.images] == ["2"] and "1 suggested frames" in str(labels.problems)


def test_deeplabcut_gets_machine_labels_that_count_once_refined(tmp_path, capsys):
    header = (
        "scorer,me,me,me,me,me,me\nindividuals,ann,ann,bob,bob,single,single\nbodyparts,nose,nose,nose,nose,food,food\n"
    )
    dlc_file(tmp_path, header + "coords,x,y,x,y,x,y\na.png,1,2,3,4,5,6\n")
    (tmp_path / "config.yaml").write_text("iteration: 3\nvideo_sets:\n  v.mp4:\n")
    project, nose = stored(read_labels(tmp_path)), [Instance(np.array([[7.0, 8, 2]]), scores=np.array([0.25]))]
    for number in (5, 9):
        path = write_suggestions([replace(frame(number, video=Path("w.avi")), instances=nose)], project, tmp_path)
    assert path == tmp_path / "labeled-data/w/machinelabels-iter3.h5" and "add_new_videos: w" in capsys.readouterr().err
    table = pd.read_hdf(path)
    assert table.index.tolist() == [("labeled-data", "w", f"img00000{number}.png") for number in (5, 9)]
    assert table.columns.unique("individuals").tolist() == ["ann", "bob", "single"]
    assert table["me", "ann", "nose"].iloc[0].tolist() == [7, 8, 0.25]
    assert len(read_labels(tmp_path).images) == 1 and "only refined frames count: w" in str(
        read_labels(tmp_path).problems
    )
    table.drop(columns="likelihood", level="coords").iloc[1:].to_hdf(
        path.with_name("CollectedData_me.h5"), key="df_with_missing"
    )
    assert [image.path.name for image in read_labels(tmp_path).images] == ["a.png", "img000009.png"]
    write_suggestions([replace(frame(11, video=Path("w.avi")), instances=nose)], project, tmp_path)
    assert [name[-6:-4] for *_, name in pd.read_hdf(path).index] == ["05", "11"]


def test_sleap_gets_predictions_on_its_own_video_that_count_once_corrected(tmp_path):
    sio = pytest.importorskip("sleap_io")
    video, project = (
        make_video(tmp_path / "a.mp4", 9),
        Labels(Skeleton.from_names(NAMES, [(0, 1)]), [], "sleap", schema=dict(name="fly")),
    )
    frames = [frame(4, 2, video, np.zeros((32, 80, 3), np.uint8)), frame(7)]
    opened = sio.load_slp(str(path := write_suggestions(frames, project, tmp_path / "out")))
    assert (opened.skeleton.name, opened.skeleton.edge_inds, len(opened.suggestions)) == ("fly", [(0, 1)], 2)
    assert (opened[0].video.filename, opened[0].frame_idx, len(opened[0].predicted_instances)) == (str(video), 4, 2)
    with pytest.raises(UserError, match="no coordinates placed by a user"):
        read_labels(path)
    opened[1].instances.append(sio.Instance.from_numpy(opened[1].instances[0].numpy() + 1, opened.skeleton))
    sio.save_slp(opened, str(tmp_path / "out/corrected.slp"))
    (image,) = read_labels(tmp_path / "out/corrected.slp").images
    assert image.size == (64, 48) and image.instances[0].xy[1].tolist() == [31, 13]


@pytest.mark.parametrize("format", FORMATS)
@settings(derandomize=True, max_examples=10, deadline=None, database=None)
@given(
    names=st.lists(st.text("no1é=',;\"-<&", min_size=1, max_size=4), min_size=1, max_size=4, unique=True),
    subjects=st.lists(st.integers(1, 3), min_size=1, max_size=3),
    seed=st.integers(0, 99),
)
def test_what_we_write_we_read_back_the_same(tmp_path_factory, format, names, subjects, seed):
    random = np.random.default_rng(seed)

    def instance(whole):
        shown = (random.random(len(names)) < 0.7) | (np.arange(len(names)) == 0) | whole
        return Instance(random.uniform((0, 0, 2), (64, 48, 2), (len(names), 3)) * shown[:, None])

    frames = [
        Frame(Path(f"set/é {place}.png"), instances=[instance(place == 0) for _ in range(count)]).with_pixels(PIXELS)
        for place, count in enumerate(subjects)
    ]
    schema = dict(box=dict(type="rectangle", labels=[])) if format == "label_studio" else {}
    project = Labels(Skeleton.from_names(names), [], format, schema=schema)
    path = accepted(write_suggestions(frames, project, tmp_path_factory.mktemp("set")))
    for file in [path, *path.parent.glob("machinelabels.csv")]:
        labels = read_labels(file)
        assert list(labels.skeleton.names) == names
        written = [one.keypoints for frame in frames for one in frame.instances]
        np.testing.assert_allclose([one.keypoints for one in labels.instances], written, atol=0.006)
