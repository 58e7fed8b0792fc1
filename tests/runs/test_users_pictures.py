"""Training and prediction see what the labeller saw."""

import shutil

import numpy as np
import pytest
from format_samples import DLC_CELLS, DLC_HEADER, dlc_file, make_image, make_video, save
from support import edited_copy, names_of, options, prepared, read_json

import mmpose_semi
from mmpose_semi.datasets.keypoint_dataset import metainfo_of
from mmpose_semi.formats.images import read_image, write_image
from mmpose_semi.formats.labels import read_labels


def test_12_bit_files_train_and_predict_as_their_8_bit_pictures(project, tmp_path):
    def as_png(document):
        for image in document["images"]:
            image["file_name"] = image["file_name"].replace(".jpg", ".png")

    labels, results = edited_copy(project / "annotations/val.json", tmp_path / "labels.json", as_png), []
    for name, factor in (("eight", 1), ("twelve", 16)):
        for number in range(1, 7):
            grey = read_image(project / f"images/val_{number}.jpg")[..., 1]
            for folder, picture in (("images", grey), ("dark", grey // 5)):
                write_image(
                    tmp_path / name / folder / f"val_{number}.png",
                    picture if factor == 1 else picture.astype(np.uint16) * factor,
                )
        home = tmp_path / name
        result = mmpose_semi.train(
            **options(project, labels=labels), images=home / "images", unlabeled=home / "dark", work_dir=home / "run"
        )
        curve = (
            next((home / "run").glob("*/vis_data/scalars.json")).read_text().splitlines()[-1].partition('"data_time')[0]
        )
        results.append(
            (
                result.error,
                curve,
                [frame.instances[0].xy.tolist() for frame in mmpose_semi.load(home / "run").predict(home / "dark")],
            )
        )
    assert results[0] == results[1]


def test_frames_that_deeplabcut_cropped_are_framed_alike_in_its_videos(project, tmp_path):
    home = tmp_path / "project"
    dlc_file(home, f"{DLC_HEADER}a.png,{DLC_CELLS}\n")
    make_image(home / "labeled-data/v/a.png", 48, 24)
    (home / "videos").mkdir()
    video = make_video(home / "videos/v.mp4", 4)
    save(home / "config.yaml", "video_sets:\n  C:\\old\\v.mp4:\n    crop: 20, 68, 6, 30\n")
    mmpose_semi.train(**options(project, labels=home), unlabeled=home / "videos", work_dir=tmp_path / "w")
    assert {tuple(row["bbox"]) for row in read_json(tmp_path / "w/data/unlabeled.json")["annotations"]} == {
        (20, 6, 48, 24)
    }

    model = mmpose_semi.load(shutil.copytree(tmp_path / "w/export", tmp_path / "model"), precision="float32")
    whole = next(model.stream(video))
    (cut,) = model.predict(whole.pixels[6:30, 20:68])
    assert whole.instances[0].box == (20, 6, 48, 24) and cut.instances[0].box == (0, 0, 48, 24)
    assert model.predict(shutil.copy(video, tmp_path / "day2.mp4"))[0].instances[0].box == (20, 6, 48, 24)
    suggested = mmpose_semi.suggest(tmp_path / "w", 1, tmp_path / "next")
    assert read_image(next(suggested.parent.glob("*.png"))).shape == (24, 48, 3)


def test_a_tools_test_frames_stay_out_of_the_pool(project, tmp_path):
    (tmp_path / "labeled-data").mkdir()
    for name, number in (("CollectedData", 1), ("CollectedData_new", 2), ("other", 3)):
        shutil.copy(project / f"images/val_{number}.jpg", tmp_path / "labeled-data")
        save(tmp_path / f"{name}.csv", f"{DLC_HEADER}labeled-data/val_{number}.jpg,{DLC_CELLS}\n")
    folder = prepared(tmp_path / "w", labels=tmp_path, unlabeled=tmp_path / "labeled-data")
    assert names_of(folder, "unlabeled") == {"val_1.jpg", "val_3.jpg"}


@pytest.mark.parametrize(("pairs", "swap"), [((), "right_elbow"), (["none"], "")])
def test_what_was_decided_about_mirroring_reaches_training(project, tmp_path, pairs, swap):
    folder = prepared(tmp_path, **options(project), flip_pairs=pairs)
    assert metainfo_of(str(folder.file_of("labeled")))["keypoint_info"][2]["swap"] == swap
    mmpose_semi.train(**options(project), work_dir=tmp_path, flip_pairs=pairs, resume=True)
    assert mmpose_semi.load(tmp_path).skeleton.mirror == bool(swap)


def test_a_sleap_project_trains_resumes_and_gets_its_own_kind_of_suggestions(project, tmp_path):
    sio = pytest.importorskip("sleap_io")
    labels, video = read_labels(project / "annotations/unlabeled.json"), shutil.copy(project / "clip.mp4", tmp_path)
    body, source = sio.Skeleton(list(labels.skeleton.names), symmetries=[(2, 3)], name="figure"), sio.Video(video)
    frames = [sio.LabeledFrame(source, n, [sio.Instance.from_numpy(labels.instances[n].xy, body)]) for n in range(8)]
    sio.save_slp(sio.Labels(frames), str(tmp_path / "a.slp"))
    settings = options(project, labels=tmp_path / "a.slp", unlabeled=video, work_dir=tmp_path / "w")
    assert mmpose_semi.train(**settings).error == mmpose_semi.train(**settings, resume=True).error
    scores = mmpose_semi.evaluate(tmp_path / "w", tmp_path / "a.slp")
    assert list(scores.videos) == [video] and scores.trained_on == len(names_of(tmp_path / "w", "labeled"))
    suggested = sio.load_slp(str(mmpose_semi.suggest(tmp_path / "w", 9, tmp_path / "next")))
    assert sorted(frame.frame_idx for frame in suggested) == [8, 9, 10, 11, 12]
    assert (suggested.skeleton.name, suggested.skeleton.symmetry_inds, suggested.video.filename) == (
        "figure",
        [(2, 3)],
        video,
    )
