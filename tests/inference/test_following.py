"""Tracks and smoothing, on poses that are made up."""

import gc
import itertools
from pathlib import Path

import numpy as np
import pytest
from animals import labelled, pose_at, swimming

from mmpose_semi.data import Box, Frame, Instance
from mmpose_semi.evaluation.calibration import fit_likelihood
from mmpose_semi.evaluation.troubles import troubles_in
from mmpose_semi.inference.following import Following
from mmpose_semi.inference.smoothing import smoothed
from mmpose_semi.inference.tracking import PATIENCE, Tracker
from mmpose_semi.inference.tuning import Tuning
from mmpose_semi.runs.locating.confirming import confirmed


def found(xy, score=0.9):
    subject = labelled(xy)
    subject.box, subject.scores = Box(*xy.mean(0) - 20, 40, 40), np.full(len(xy), score)
    return subject


def video(subjects, name="v.mp4"):
    return (Frame(Path(name), 9, 9, list(own), video=Path(name), number=n) for n, own in enumerate(subjects))


def names_of(frames, truth):
    """For each true animal, the names that it had."""
    names = [set() for _ in truth[0]]
    for frame, poses in zip(frames, truth, strict=True):
        for subject in frame.instances:
            names[np.abs(poses - subject.xy).sum((1, 2)).argmin()].add(subject.individual)
    return names


@pytest.mark.parametrize("seed", range(5))
def test_names_hold_through_noise_shuffling_and_short_losses(seed):
    random, truth = np.random.default_rng(seed), swimming(200, 3)
    lost = {(start + step, random.integers(3)) for start in range(30, 200, 25) for step in range(4)}
    seen = [
        [found(poses[one] + random.normal(0, 1, (4, 2))) for one in random.permutation(3) if (number, one) not in lost]
        for number, poses in enumerate(truth)
    ]
    frames = list(Tracker(expected=2)(video(seen)))
    assert sorted(map(sorted, names_of(frames, truth))) == [["individual1"], ["individual2"], ["individual3"]]
    assert [len(frame.instances) for frame in frames] == list(map(len, seen))


def test_animals_that_cross_keep_their_names():
    truth = np.array([[pose_at(8 * step, 0, 90), pose_at(160 - 8 * step, 3, 90)] for step in range(21)])
    frames = Tracker(2)(video(sorted(map(found, poses), key=lambda one: one.xy[0, 0]) for poses in truth))
    assert list(map(len, names_of(frames, truth))) == [1, 1]


def test_a_passing_mistake_gets_no_name_and_one_that_comes_back_gets_its_own():
    one, other, ghost = found(pose_at(0, 0, 0)), found(pose_at(100, 0, 0)), found(pose_at(0, 200, 0))
    seen = [[one, other]] * 5 + [[one, other, ghost]] * (PATIENCE - 1) + [[other]] * 50 + [[]] * 3
    frames = list(Tracker(2)(video([*seen, [found(pose_at(-300, 0, 0)), other]])))
    assert max(len(frame.instances) for frame in frames) == 2
    assert [frame.named.keys() for frame in frames[-5:-3]] == [{"individual2"}, set()]
    assert frames[-1].named["individual1"].xy[0, 0] == -300 and one.individual is None


def test_frames_that_have_nothing_to_do_with_each_other_lose_nobody():
    random = np.random.default_rng(0)
    seen = [[found(pose_at(*random.uniform(0, 2000, 3))) for _ in range(2)] for _ in range(30)]
    assert all(frame.named.keys() == {"individual1", "individual2"} for frame in Tracker(2)(video(seen)))


def test_each_video_begins_anew():
    seen = [[found(pose_at(0, 0, 0)), found(pose_at(99, 0, 0))]] * 15
    following = Following(Tuning(), expected=2, tracks=True, checks=True, smooths=True)
    frames = list(following(itertools.chain(video(seen), video([own[1:] for own in seen], "w.mp4"))))
    assert [frame.named["individual1"].xy[0, 0] for frame in frames] == [0] * 15 + [99] * 15


def errors_after_smoothing(seen, truth):
    return np.linalg.norm(np.array([frame.instances[0].xy for frame in smoothed(video(seen))]) - truth, axis=-1)


def test_smoothing_calms_jitter_and_mends_an_unsure_point_but_keeps_a_dash_and_a_flick():
    truth = np.array([pose_at(0 if step < 20 else 70, 0, 0) for step in range(200)])
    truth[30, 1] += 12
    seen = [[found(xy, 0.98)] for xy in truth]
    seen[40][0].keypoints[3, :2] += 30
    seen[40][0].scores[3] = 0.1
    errors = errors_after_smoothing(seen, truth)
    assert errors[40, 3] < 1 and errors[:39].max() < 0.05
    noise = np.random.default_rng(0).normal(0, 0.15, truth.shape)
    jittery = errors_after_smoothing([[found(xy)] for xy in truth + noise], truth)
    assert jittery.mean() < 0.9 * np.linalg.norm(noise, axis=-1).mean()


def test_memory_does_not_grow_with_a_videos_length():
    def held_after(frames):
        following = Following(Tuning(6, -2), 2, tracks=True, checks=True, smooths=True)
        poses, ghost = swimming(1, 2)[0], pose_at(900, 900, 0)
        troubles = troubles_in(following(video([*map(found, poses), found(ghost, 0.15)] for _ in range(2 * frames))))
        list(map(str, itertools.islice(troubles, frames)))
        return sum(type(one) is Instance for one in gc.get_objects())

    gc.collect()
    assert held_after(400) == held_after(40)


def test_jumps_and_losses_are_counted_once():
    here, there = found(pose_at(0, 0, 0)), found(pose_at(60, 0, 0))
    troubles = list(troubles_in(video([[here], [there], [found(here.xy, 0.3)], [], []])))
    assert [str(trouble) for trouble in troubles] == ["", "1 jumped", "4 unsure keypoints", "1 lost", ""]
    assert [trouble.absent for trouble in troubles] == [0, 0, 0, 1, 1]


def test_the_likelihood_finds_the_true_curve_or_else_keeps_the_usual_one():
    random = np.random.default_rng(0)
    peaks = random.uniform(size=20_000)
    right = random.uniform(size=len(peaks)) < Tuning(9, -5).likelihoods(peaks)
    assert fit_likelihood(peaks, right) == pytest.approx((9, -5), rel=0.05)
    assert fit_likelihood(peaks[:0], right[:0]) == pytest.approx((6.5, 2.6 - 6.5 * 0.75), abs=1e-3)


def test_a_model_whose_peaks_are_all_high_needs_a_higher_one_for_the_cut():
    modest, bold = (Tuning(*fit_likelihood(np.full(20, peak), np.ones(20, bool))) for peak in (0.75, 0.95))
    assert bold.likelihoods(0.5) < 0.6 < modest.likelihoods(0.5)


def test_neighbouring_frames_fill_in_a_miss_and_veto_a_blip():
    steady, blip = found(pose_at(0, 0, 0)), found(pose_at(0, 300, 0))
    before, after = found(pose_at(100, 0, 0), 0.5), found(pose_at(106, 0, 0), 0.5)
    subjects = confirmed(list(video([[steady, before], [steady], [steady, after]])))
    assert [one.xy[0, 0] for one in subjects] == [0, 103]
    assert len(confirmed(list(video([[steady], [steady, blip], [steady]])))) == 1
