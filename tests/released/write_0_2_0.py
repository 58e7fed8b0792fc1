"""Writes 0.2.0.tar.xz: tiny runs on generated figures, and what that release predicted with them.

Run it with the release's own code: git archive 4364167 | tar x -C OLD; PYTHONPATH=OLD python -P write_0_2_0.py
That release needs a PyAV before 19.
"""

import json
import os
import shutil
import signal
import tarfile
from pathlib import Path
from unittest import mock

from mmpose_semi.apis.figures import write_figures
from mmpose_semi.formats.video_writer import video_writer

import mmpose_semi
from mmpose_semi.engine import SemiTrainLoop
from mmpose_semi.formats.images import read_image

HOME = Path("/tmp/project")
BASE = """model = dict(
    type="TopdownPoseEstimator",
    data_preprocessor=dict(type="PoseDataPreprocessor", mean=[120, 110, 100], std=[60, 58, 56], bgr_to_rgb=True),
    backbone=dict(
        type="ResNet", depth=18, base_channels=6, stem_channels=6, num_stages=1, strides=[1], dilations=[1],
        out_indices=[0],
    ),
    head=dict(
        type="HeatmapHead", in_channels=6, out_channels=17, deconv_out_channels=None,
        decoder=dict(type="UDPHeatmap", input_size=(64, 64), heatmap_size=(16, 16), sigma=1),
    ),
    test_cfg=dict(flip_test=True),
)
"""


def train(name, labels, unlabeled, **options):
    mmpose_semi.train(HOME / labels, HOME / name, unlabeled=HOME / unlabeled, base=HOME / "base.py", **options)


def stop_after_step_296(loop, *arguments, run_iter=SemiTrainLoop._run_iter):
    if loop.iter == 295:
        os.kill(os.getpid(), signal.SIGTERM)
    return run_iter(loop, *arguments)


assert mmpose_semi.__version__ == "0.2.0"
HOME.mkdir()
write_figures(HOME, dict(labeled=7, unlabeled=4))
(HOME / "base.py").write_text(BASE)
with video_writer(HOME / "clip.mp4") as append:
    for number in range(1, 5):
        append(read_image(HOME / f"images/unlabeled_{number}.jpg"))
for split in ("labeled", "unlabeled"):
    document = json.loads((HOME / f"annotations/{split}.json").read_text())
    for row in document["annotations"]:
        row["bbox"] = [10, 5, 75, 88]
    (HOME / f"annotations/boxed_{split}.json").write_text(json.dumps(document))

train("whole", "annotations/labeled.json", "clip.mp4", steps=300, compare=True)
mmpose_semi.predict(HOME / "whole", HOME / "clip.mp4", HOME / "whole.json", precision="float32")
mmpose_semi.suggest(HOME / "whole", 1, HOME / "next")
boxed = "annotations/boxed_labeled.json", "annotations/boxed_unlabeled.json"
train("boxed", *boxed, steps=300)
mmpose_semi.predict(HOME / "boxed", HOME / boxed[1], HOME / "boxed.json", precision="float32")
with mock.patch.object(SemiTrainLoop, "_run_iter", stop_after_step_296):
    try:
        train("stopped", *boxed, steps=300)
    except SystemExit:
        assert (HOME / "stopped/iter_296.pth").exists()

for pattern in (
    "**/*.log",
    "*/report.html",
    "*/*/vis_data/[!s]*",
    "*/*/*/vis_data/[!s]*",
    "boxed/iter_*",
    "next/*/*/*",
):
    for file in HOME.glob(pattern):  # large, or about the machine
        file.unlink()
with tarfile.open(Path(__file__).with_name("0.2.0.tar.xz"), "w:xz") as archive:
    archive.add(HOME, "project")
shutil.rmtree(HOME)
