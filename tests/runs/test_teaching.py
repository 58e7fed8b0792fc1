"""The staged default. The teacher is a small, untrained model of timm, so nothing is downloaded."""

import json
import os
import signal
import time
from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest
import torch
from mmengine import Config
from support import SMALL_TEACHER, assert_identical, checkpoint_tensors, options, prepared, read_json, shrink_teacher

import mmpose_semi
from mmpose_semi.engine import SemiTrainLoop
from mmpose_semi.errors import UserError
from mmpose_semi.runs import assessment, sequence, teaching
from mmpose_semi.runs.costs import Cost
from mmpose_semi.runs.teaching import Teaching
from mmpose_semi.runs.work_folder import WorkFolder


@pytest.fixture(autouse=True)
def small_teacher(monkeypatch):
    shrink_teacher(monkeypatch)


@pytest.fixture
def settings(project, monkeypatch):
    """With the bundled protocol's network replaced, as `--base` would turn the scout off."""
    estimator = Config.fromfile(project / "base.py").model.to_dict()
    estimator["head"]["out_channels"] = 10
    for module in ("configure", "prepare"):
        monkeypatch.setattr(f"mmpose_semi.runs.{module}.estimator_of", lambda given: estimator)
    return options(project, base=None, unlabeled=project / "clip.mp4", input_size=(64, 64), steps=10, val_share=0.4)


def test_on_an_easy_task_the_scout_is_the_start_of_the_same_run(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(sequence, "HARD_FROM", 2)
    mmpose_semi.train(**settings, work_dir=tmp_path / "auto")
    mmpose_semi.train(**settings, work_dir=tmp_path / "none", teacher="none")
    assert_identical(*(checkpoint_tensors(tmp_path / run / "iter_10.pth") for run in ("auto", "none")))
    folder = WorkFolder(tmp_path / "auto")
    assert folder.record().summary["Teacher"].startswith("none, as") and not folder.teacher.path.exists()
    assert folder.scout.model.checkpoint.exists() and not (tmp_path / "none/scout").exists()
    assert mmpose_semi.load(folder.path, accurate=True).files == folder.model


def test_on_a_hard_task_every_stage_resumes_exactly_also_after_a_move(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(sequence, "HARD_FROM", 0)
    mmpose_semi.train(**settings, work_dir=tmp_path / "whole")
    run_iter, stops, folder = SemiTrainLoop._run_iter, 0, tmp_path / "cut0"

    def interrupt(loop, *arguments):
        if loop.iter == 0:
            os.kill(os.getpid(), signal.SIGINT)
        return run_iter(loop, *arguments)

    monkeypatch.setattr(SemiTrainLoop, "_run_iter", interrupt)
    while True:
        try:
            mmpose_semi.train(**settings, work_dir=folder, resume=True)
            break
        except KeyboardInterrupt:
            folder = folder.rename(tmp_path / f"cut{(stops := stops + 1)}")
    assert stops == 4  # the scout, the teacher twice, and the student
    assert_identical(*(checkpoint_tensors(run / "iter_10.pth") for run in (tmp_path / "whole", folder)))
    assert np.load(folder / "teacher/pseudo_labels.npy")[..., :2].any((1, 2)).sum() == 11


def test_the_export_stays_small_and_accurate_takes_the_teacher(settings, project, tmp_path):
    run = tmp_path / "run"
    result = mmpose_semi.train(**settings | dict(val_share=0), work_dir=run, teacher=SMALL_TEACHER)
    assert "mmpose_semi" not in result.model.config.read_text() and "Its teacher" in result.report.read_text()
    mmpose_semi.export(run, out=tmp_path / "best", accurate=True)
    mmpose_semi.export(run, out=tmp_path / "small")
    errors = [
        mmpose_semi.evaluate(model, project / "annotations/labeled.json", accurate=accurate).overall.error
        for model, accurate in ((run, True), (tmp_path / "best", False), (run, False), (tmp_path / "small", True))
    ]
    assert errors[0] == errors[1] != errors[2] == errors[3]
    assert [mmpose_semi.load(tmp_path / name).description.close_ups for name in ("best", "small")] == [True, False]

    assert not WorkFolder(run).first_teacher.checkpoints()
    stored = read_json(run / "run.json")
    del stored["best"]
    (run / "run.json").write_text(json.dumps(stored | dict(format=2, teacher_is_best=True)))
    assert mmpose_semi.load(run, accurate=True).files == WorkFolder(run).teacher.model

    later = prepared(tmp_path / "later", labels=settings["labels"], unlabeled=settings["unlabeled"], start_from=run)
    assert later.record().teaching.earlier == str(run / "teacher/export/model.pth")


def test_accurate_leaves_a_teacher_that_the_pool_made_clearly_worse(settings, project, tmp_path, monkeypatch):
    offsets = dict(run=[9], first_teacher=[2], teacher=[3])  # of each stage's predictions, image by image

    def placed(model, labels, title, real=assessment.matched_pictures):
        return [
            replace(picture, predictions=[shifted(truth, offset) for truth in picture.frame.instances])
            for picture, offset in zip(real(model, labels, title), cycle(offsets[model.files.folder.parent.name]))
        ]

    def shifted(truth, offset):
        return replace(truth, keypoints=truth.keypoints + (offset, 0, 0), scores=np.ones(len(truth.xy)))

    monkeypatch.setattr(assessment, "matched_pictures", placed)
    run = WorkFolder(tmp_path / "run")
    settings |= dict(labels=project / "annotations/labeled.json", val=project / "annotations/val.json")
    del settings["val_share"]
    result = mmpose_semi.train(**settings, work_dir=run.path, teacher=SMALL_TEACHER)
    assert result.accurate_error == pytest.approx(2)
    assert "labels alone, which --accurate takes" in result.report.read_text()
    assert mmpose_semi.load(run.path, accurate=True).files == run.first_teacher.model
    exported = mmpose_semi.export(run.path, out=tmp_path / "best", accurate=True)
    assert_identical(*(torch.load(files.checkpoint)["state_dict"] for files in (exported, run.first_teacher.model)))

    offsets["teacher"] = [1, 5]  # worse on average, but that may be chance
    assert assessment.assess(run).best == "teacher"


def test_the_control_has_as_many_steps_and_a_whole_labelled_batch(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(sequence, "HARD_FROM", 0)
    assert mmpose_semi.train(**settings, work_dir=tmp_path, compare=True).comparison
    control = Config.fromfile(tmp_path / "control/config.py")
    assert (control.train_cfg.max_iters, control.train_dataloader.batch_size) == (12, 16)
    assert control.model.keys() == {"type", "estimator", "input_size"}


def test_minutes_set_the_steps_by_the_clock(project, tmp_path, monkeypatch):
    monkeypatch.setattr(Cost, "timed", lambda *arguments, **named: Cost(forward=0.001, training=0.01, update=0.008))
    monkeypatch.setattr(time, "perf_counter", lambda: 0)
    settings = options(project, steps=None)
    steps = [int(prepared(tmp_path / f"{n}", **settings, minutes=n).record().summary["Steps"]) for n in (1, 2)]
    assert 450 < steps[0] < 600 and steps[1] - steps[0] == pytest.approx(600, abs=1)  # a step takes 0.1 s
    methods = [
        Config.fromfile(
            prepared(tmp_path / f"pool{n}", **settings, unlabeled=project / "clip.mp4", minutes=n).config
        ).model.type
        for n in (2, 4)
    ]
    assert methods == ["Supervised", "Default"]
    with pytest.raises(UserError, match="alone take about 0.2"):
        prepared(tmp_path / "short", **settings, minutes=0.1)


def test_minutes_leave_time_to_validate_both_teachers(settings, tmp_path, monkeypatch, within=Teaching.within):
    monkeypatch.setattr(Cost, "timed", lambda *arguments, **named: Cost(forward=0.001, training=0.01, update=0))
    monkeypatch.setattr(time, "perf_counter", lambda: 0)
    budgets = []
    monkeypatch.setattr(Teaching, "within", lambda *given: budgets.append(given[1]) or within(*given))
    settings |= dict(steps=None, teacher=SMALL_TEACHER)
    for minutes, teachers in ((1, 1), (10, 2)):
        budgets.clear()
        plan = prepared(tmp_path / f"{minutes}", **settings, minutes=minutes).record().teaching
        assert bool(plan.second_steps) == (teachers == 2) == (budgets[-1] < budgets[0])


def test_a_pool_that_the_student_would_learn_by_heart_is_shown_harder(settings, tmp_path):
    main, plan = Config.fromfile(prepared(tmp_path / "run", **settings).config), Teaching("", 1, 0.5, student_steps=100)
    for subjects, is_harder in ((29, True), (31, False)):  # of 600 draws
        np.save(labels := tmp_path / "labels.npy", np.ones((subjects, 10, 3)))
        assert bool(teaching.student_config(main, plan, None, labels)["model"]["harder"]) == is_harder
