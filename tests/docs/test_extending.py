"""The recipes of docs/extending.md."""

import runpy

import numpy as np
import pytest
from mmpose.apis import init_model
from support import ROOT, options

import mmpose_semi
from mmpose_semi.runs.report.charts import read_curves
from mmpose_semi.runs.work_folder import WorkFolder

EXAMPLES = ROOT / "docs/examples"


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)


def test_a_new_method(project, tmp_path):
    mmpose_semi.train(
        **options(project), work_dir=tmp_path, unlabeled=project / "clip.mp4", method=EXAMPLES / "new_recipe.py"
    )
    assert read_curves(WorkFolder(tmp_path))["loss_unlabeled_student"]
    assert len(mmpose_semi.load(tmp_path).predict(project / "clip.mp4")) == 13


def test_a_new_backbone(project, tmp_path):
    result = mmpose_semi.train(**options(project, base=EXAMPLES / "new_backbone_config.py"), work_dir=tmp_path)
    stock = init_model(str(result.model.config), str(result.model.checkpoint), "cpu")
    assert type(stock.backbone).__name__ == "PlainStack" and "new_backbone" in result.model.config.read_text()


def test_a_new_label_format(project, tmp_path):
    runpy.run_path(str(EXAMPLES / "new_format.py"))
    (labels := tmp_path / "a.points").write_text(
        "nose tail\nval_1.jpg 10 20 30 40\nval_2.jpg 5 6 nan nan\ngone.jpg 1 1 2 2"
    )
    found = mmpose_semi.check(labels, project / "images")
    assert found.labeled_per_keypoint == [2, 1] and [problem.row for problem in found.problems] == ["line 4"]
    mmpose_semi.train(**options(project, labels=labels), images=project / "images", work_dir=tmp_path / "w")
    assert mmpose_semi.load(tmp_path / "w").skeleton.names == ("nose", "tail")


def test_a_new_locator(boxed_run):
    floor = np.full((200, 300, 3), 220, np.uint8)
    floor[20:60, 30:50] = floor[100:130, 200:260] = 20
    model = mmpose_semi.load(boxed_run, locator=runpy.run_path(str(EXAMPLES / "new_locator.py"))["dark_blobs"])
    (frame,) = model.predict(floor)
    assert [subject.box for subject in frame.instances] == [(30, 20, 20, 40), (200, 100, 60, 30)]
    assert all(np.abs(subject.xy - subject.box.centre).max() <= 38 for subject in frame.instances)
