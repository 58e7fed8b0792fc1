"""The model's own locator, from ``train`` to each thing that uses it."""

import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
import torch
from animals import SIZE, labelled, picture, pose_at, swimming, write_labels, write_video
from support import assert_identical, command, options, prepared, read_json

import mmpose_semi
from mmpose_semi.data import Frame
from mmpose_semi.errors import UserError
from mmpose_semi.formats.coco import write_coco
from mmpose_semi.formats.labels import read_labels
from mmpose_semi.formats.video import read_frames
from mmpose_semi.runs.framing import choose_framing
from mmpose_semi.runs.given import Given
from mmpose_semi.runs.options import TrainOptions
from mmpose_semi.runs.stored_frames import stored_frames
from mmpose_semi.runs.tuning import _clip_around
from mmpose_semi.runs.work_folder import WorkFolder

NEAR = 3


def distances(subjects, poses):
    """``(subjects, poses)``."""
    return np.linalg.norm(np.array([one.xy for one in subjects])[:, None] - poses, axis=-1).mean(-1)


def test_three_animals_keep_their_columns_though_the_labels_had_two(located_run, tmp_path):
    truth = swimming(60, 3)
    seen = [[] if 20 <= number < 23 else poses[: 2 if number < 10 else 3] for number, poses in enumerate(truth)]
    video = write_video(tmp_path / "day2.mp4", seen)
    assert command("predict", located_run, video, "--out", tmp_path / "a.csv", "--render", tmp_path / "a.mp4") == 0
    table = pd.read_csv(tmp_path / "a.csv", header=[0, 1, 2, 3], index_col=0).to_numpy().reshape(60, 3, 4, 3)
    errors = np.linalg.norm(table[:, :, None, :, :2] - truth[:, None], axis=-1).mean(-1)
    partners = np.nanmean(errors, 0).argmin(1)
    own = errors[:, range(3), partners]
    assert sorted(partners) == [0, 1, 2] and np.nanmean(own) < NEAR and np.nanmax(own) < 4 * NEAR
    assert np.isnan(own[20:23]).all() and np.isnan(own[:10, 2]).all() and np.isnan(own).sum() <= 9 + 10 + 3
    assert np.nanmedian(table[..., 2]) > 0.8

    drawn = dict(read_frames(tmp_path / "a.mp4"))[40]
    hues = [cv2.cvtColor(drawn, cv2.COLOR_BGR2HSV)[round(y), round(x), 0] for x, y in table[40, :, 3, :2]]
    assert min(abs(int(hues[one]) - int(hues[one - 1])) for one in range(3)) > 20

    mmpose_semi.predict(located_run, video, tmp_path / "b.json", subjects=2)
    assert {row["track_id"] for row in read_json(tmp_path / "b.json")} == {1, 2}


def test_the_export_alone_finds_subjects_in_new_sizes_and_in_given_boxes(located_run, tmp_path):
    model = mmpose_semi.load(shutil.copytree(located_run / "export", tmp_path / "model"))
    assert model.description.locator.knows_pool and model.description.tuning.slope > 0
    poses = np.array([pose_at(60, 100, 130), pose_at(170, 60, -70)])
    larger = cv2.resize(picture(poses), None, fx=3, fy=3)
    for pixels, zoom in ((picture(poses), 1), (picture(poses, (700, 500)), 1), (larger, 3)):
        (frame,) = model.predict(pixels)
        assert len(frame.instances) == 2 and distances(frame.instances, zoom * poses).min(0).max() < NEAR * zoom
    (frame,) = model.predict(picture(poses), boxes=[[150, 40, 40, 40]])
    assert distances(frame.instances, poses)[:, 1] < NEAR
    assert [frame.instances for frame in model.predict(picture([])) + model.predict(np.zeros((1, 1), np.uint8))] == [
        [],
        [],
    ]


def test_threads_change_neither_order_nor_result(located_run):
    model, results = mmpose_semi.load(located_run, precision="float32"), []
    for threads in (2, 1):
        torch.set_num_threads(threads)
        results.append([one.xy for frame in model.predict(located_run.parent / "day1.mp4") for one in frame.instances])
        assert torch.get_num_threads() == threads
    np.testing.assert_allclose(*results, atol=1e-2)


def test_evaluate_counts_the_locators_misses(located_run, tmp_path):
    labels = write_labels(tmp_path, swimming(9, 3), [3, 8])
    write_coco(read_labels(labels), labels, whole_frames=True)  # such boxes overlap no crop by much
    cv2.imwrite(str(tmp_path / "day1/img0003.png"), picture([]))
    evaluation = mmpose_semi.evaluate(located_run, labels)
    assert (evaluation.overall.missed, evaluation.overall.extra) == (3, 0) and evaluation.overall.error < NEAR
    assert "own locator" in " ".join(evaluation.notes)


def test_a_labelled_image_is_found_in_its_video_only_if_it_is_that_frame(located_run, tmp_path):
    folder = WorkFolder(located_run)
    image, pool = stored_frames(folder, "val")[0], stored_frames(folder, "unlabeled")
    assert [frame.number - int(image.path.stem[3:]) for frame in _clip_around(image, pool)] == [-1, 0, 1]
    (tmp_path / "day1").mkdir()
    image.path = shutil.copy(image.path, tmp_path / "day1/img0003.png")
    assert _clip_around(image, pool) == []


def test_suggest_takes_a_new_video_and_prefers_where_a_subject_was_lost(located_run, tmp_path):
    run = shutil.copytree(located_run, tmp_path / "run")
    seen = [poses[:1] if number == 47 else poses for number, poses in enumerate(swimming(80, 2)[:, ::-1] + 4)]
    video = write_video(tmp_path / "day2.mp4", seen)
    first, second = (read_labels(mmpose_semi.suggest(run, 2, tmp_path / name, unlabeled=video)) for name in "ab")
    frames = {image.path.stem: image for image in first.images}
    assert len(frames["day2_000047"].instances) == 2 and frames["day2_000047"].size == SIZE
    assert frames.keys().isdisjoint(image.path.stem for image in second.images)
    assert len(read_labels(mmpose_semi.suggest(run, 3, tmp_path / "c")).instances) == 6


def test_going_on_keeps_the_body_and_resuming_changes_nothing(located_run, tmp_path):
    home = located_run.parent
    settings = dict(unlabeled=home / "day1.mp4", start_from=located_run, steps=4, max_frames=8, resume=True)
    weights = []
    for _ in range(2):
        result = mmpose_semi.train(home / "labels.json", tmp_path / "run", **settings)
        weights.append(mmpose_semi.load(tmp_path / "run").description.locator)
    assert_identical(*(one.weights for one in weights))
    assert weights[0].body.stored() == mmpose_semi.load(located_run).description.locator.body.stored()
    assert result.error < NEAR


def test_a_run_too_short_to_learn_anything_still_ends_in_a_report(project, tmp_path):
    settings = options(project, labels=project / "annotations/crowd.json", unlabeled=project / "clip.mp4", compare=True)
    assert "own locator" in mmpose_semi.train(work_dir=tmp_path / "run", **settings).report.read_text().replace(
        "&#39;", "'"
    )


@pytest.mark.parametrize(
    ("animals", "settings", "framing"),
    [
        (1, {}, "located"),
        (1, dict(locator="none"), "frames"),
        (1, dict(input_size=(64, 64)), "frames"),
        (1, dict(input_size=(64, 64), locator="own"), "located"),
        (2, {}, "located"),
    ],
)
def test_several_or_small_subjects_get_a_locator(animals, settings, framing, tmp_path):
    labels = write_labels(tmp_path, poses := swimming(50, animals), range(0, 50, 5))
    settings = dict(settings, unlabeled=write_video(tmp_path / "a.mp4", poses[:2]))
    assert choose_framing(Given.read(TrainOptions(labels, tmp_path / "run", **settings), tmp_path)) == framing


def test_what_cannot_find_several_subjects_says_so(project, run, tmp_path):
    with pytest.raises(UserError, match="--locator own"):
        prepared(
            tmp_path / "a", labels=project / "annotations/crowd.json", unlabeled=project / "clip.mp4", locator="none"
        )
    with pytest.raises(UserError, match="--locator own"):
        mmpose_semi.predict(run, project / "clip.mp4", tmp_path / "a.csv", subjects=2)


def test_a_heading_outlasts_a_slip_of_the_locator_but_a_wrong_one_does_not_last(located_run):
    finder, pose = mmpose_semi.load(located_run)._finder, pose_at(100, 90, 40)
    frames = [Frame(Path("v"), video=Path("v"), number=number).with_pixels(picture([pose])) for number in range(12)]
    (right,) = finder(frames[:1], True, None, False)[0].instances
    backwards = replace(right, keypoints=labelled(pose_at(100, 90, 220)).keypoints, angle=right.angle + 180)
    for subjects in ([right, backwards], [backwards, *[right] * 11]):
        clip = [replace(frame, instances=[one]) for frame, one in zip(frames, subjects, strict=False)]
        assert distances(list(finder.keeping_headings(clip, True, False))[-1].instances, pose[None]) < NEAR
    clip = [replace(frames[0], instances=[right]), replace(frames[1], instances=[replace(right), backwards])]
    counts = [len(list(finder.keeping_headings(clip, locates, False))[-1].instances) for locates in (True, False)]
    assert counts == [1, 2]  # a given box always gets its pose
