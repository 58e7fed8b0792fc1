"""Tiny models and configs for the tests."""

import copy
import hashlib
import json
import os
import resource
import signal
import socket
import subprocess
import sys
import uuid
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import torch
from mmengine import Config
from mmengine.hooks import Hook
from mmengine.registry import init_default_scope
from mmengine.runner import Runner

from mmpose_semi.cli import main
from mmpose_semi.models.config_files import without_pretrained
from mmpose_semi.runs import lengths, teaching
from mmpose_semi.runs.options import TrainOptions
from mmpose_semi.runs.resuming import begin_or_go_on
from mmpose_semi.runs.teaching import Teaching
from mmpose_semi.runs.work_folder import WorkFolder
from mmpose_semi.stock_tools import stock_tool
from mmpose_semi.structures import View, Warp

ROOT = Path(__file__).parents[1]
CPU = torch.device("cpu")
METHODS = ["supervised", "mean_teacher", "cons", "dual", "mdss", "sspcm", "multiaugs", "default"]
KEYPOINTS = 10

init_default_scope("mmpose")


def tiny_estimator(keypoints=KEYPOINTS, width=4, decoder=None):
    return dict(
        type="TopdownPoseEstimator",
        data_preprocessor=dict(type="PoseDataPreprocessor", mean=[120, 110, 100], std=[60, 58, 56], bgr_to_rgb=True),
        backbone=dict(
            type="ResNet",
            depth=18,
            base_channels=width,
            stem_channels=width,
            num_stages=2,
            strides=(1, 2),
            dilations=(1, 1),
            out_indices=(1,),
        ),
        head=dict(
            type="HeatmapHead",
            in_channels=2 * width,
            out_channels=keypoints,
            deconv_out_channels=(8,),
            deconv_kernel_sizes=(4,),
            decoder=decoder or dict(type="UDPHeatmap", input_size=(32, 48), heatmap_size=(8, 12), sigma=1),
        ),
        test_cfg=dict(flip_test=True),
    )


def tiny_config(method, figures, work_dir, steps=4, **options):
    """The method's mouse config, on generated figures and a tiny network. ``a__b=1`` sets ``a.b``."""
    config = Config.fromfile(ROOT / "configs" / method / f"{method}_res18_mouse.py")
    config.work_dir, config.model.estimator = str(work_dir), tiny_estimator()
    config.model.pop("input_size", None)
    streams = config.train_dataloader.dataset
    splits = ["labeled", "unlabeled", "unlabeled", "val", "val"]
    datasets = [streams.labeled, streams.unlabeled, streams.truth, config.val_dataloader.dataset]
    for dataset, split in zip([*datasets, config.test_dataloader.dataset], splits, strict=True):
        dataset.update(data_root=str(figures), ann_file=f"annotations/{split}.json")
    config.merge_from_dict({"train_cfg.max_iters": steps, "train_dataloader.batch_size": 4})
    config.merge_from_dict({"train_dataloader.sampler.unlabeled_share": 0.5})
    config.merge_from_dict({key.replace("__", "."): value for key, value in options.items()})
    return config


def quicken_runner(patch):
    """mmengine spends longer on formatting, probing compilers and collecting garbage than these tests on training."""
    patch.setattr("mmengine.runner.runner.collect_env", dict)
    patch.setattr("mmengine.dataset.base_dataset.gc", SimpleNamespace(collect=int))
    patch.setattr("mmengine.config.config.FormatCode", lambda text, **options: (text, False))


def build_runner(config):
    config = copy.deepcopy(config)
    # mmengine keeps loggers and message hubs by this name, whose default is only unique to the second.
    config.experiment_name = config.visualizer.name = uuid.uuid4().hex
    return Runner.from_cfg(config)


def train(config):
    runner = build_runner(config)
    runner.train()
    return runner


def ready(config):
    """A runner just before its first step, and that step's batch."""
    runner = build_runner(config)
    loop = runner.train_loop
    runner.model.init_weights()
    runner.model.start()
    return runner, runner.model.task.batch(*next(loop.dataloader.from_step(0)))


def log_of(runner):
    return Path(runner.log_dir, f"{runner.timestamp}.log").read_text()


def scalar(runner, name):
    return runner.message_hub.get_scalar(name).current()


def checkpoint_tensors(path):
    """Everything that decides how a run goes on."""
    saved = torch.load(path, weights_only=True)
    moments = {f"{i}.{key}": value for i, state in saved["optimizer"]["state"].items() for key, value in state.items()}
    return {**saved["state_dict"], **moments}


def assert_identical(first, second):
    assert first.keys() == second.keys()
    assert [key for key in first if not torch.equal(first[key], second[key])] == []


def dumped(config):
    path = Path(config.work_dir).with_suffix(".py")
    config.dump(path)
    return str(path)


def start_python(*arguments, **environment):
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def finish(process, status=0):
    output = process.communicate(timeout=300)[0]
    assert process.returncode == status, output[-4000:]
    return output


def start_training(config, *arguments, **environment):
    return start_python(stock_tool("train"), dumped(config), *arguments, **environment)


def blank_view(count, size, flip_indices, warp=None, images=None):
    images = torch.zeros(count, 3, size[1], size[0]) if images is None else images
    fill = torch.full((1, 3, 1, 1), 100.0)
    return View(images, warp or Warp.scaling(1, 1, CPU), torch.tensor(flip_indices), torch.ones(count), fill)


def edited_copy(path, target, edit):
    document = json.loads(Path(path).read_text())
    edit(document)
    Path(target).write_text(json.dumps(document))
    return str(target)


LIVELY = dict(
    mean_teacher=dict(model__min_confidence=0),
    mdss=dict(model__pseudo_labels=dict(threshold=200), model__relabel_interval=2),
    sspcm=dict(model__min_confidence=0, model__snapshot_interval=2),
    default=dict(model__min_confidence=0, model__max_disagreement=200),
)


class Signal(Hook):
    def __init__(self, step):
        self.step = step

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        if batch_idx + 1 == self.step:
            os.kill(os.getpid(), signal.SIGTERM)


ACCEPT_ALL = dict(
    mean_teacher=dict(model__min_confidence=-1),
    sspcm=dict(model__min_confidence=-1),
    mdss=dict(model__pseudo_labels=dict(threshold=1e9)),
    default=dict(model__min_confidence=-1, model__max_disagreement=1e9, model__start=0, model__finish=0),
)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return str(listener.getsockname()[1])


def gradient(method):
    return torch.cat([p.grad.flatten() for name in method.students for p in method.nets[name].parameters()])


STOCK = stock_tool("train").parents[1] / "configs/body_2d_keypoint"
HEATMAP = "topdown_heatmap/coco/td-hm_{}-210e_coco-256x192.py"
RTMPOSE = "rtmpose/coco/rtmpose-t_8xb256-420e_coco-256x192.py"
HOURGLASS = "topdown_heatmap/coco/td-hm_hourglass52_8xb32-210e_coco-256x256.py"


def stock_estimator(path):
    estimator = without_pretrained(Config.fromfile(STOCK / path).model.to_dict())
    estimator["head"]["out_channels"] = 10
    if path == HOURGLASS:
        stages = dict(downsample_times=2, stage_channels=(256, 16, 16), stage_blocks=(1,) * 3, feat_channel=16)
        estimator["backbone"].update(stages, num_stacks=2)
        estimator["head"].update(num_stages=2, in_channels=16)
    return estimator


def read_json(path):
    return json.loads(Path(path).read_text())


def contents(folder):
    return {path: hashlib.md5(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def options(project, **changes):
    """For a ``train`` of a few steps on the ``project`` fixture."""
    return dict(labels=project / "annotations/val.json", base=project / "base.py", steps=4) | changes


def prepared(work_dir, **settings):
    """A work folder as ``train`` has it before its first step."""
    folder = WorkFolder(work_dir)
    with folder.claimed():
        begin_or_go_on(folder, TrainOptions(work_dir=work_dir, **settings))
    return folder


def images_of(folder, role):
    file = WorkFolder(getattr(folder, "path", folder)).file_of(role)
    return read_json(file)["images"] if file.exists() else []


def names_of(folder, role):
    return {Path(image["file_name"]).name for image in images_of(folder, role)}


def command(*arguments):
    return main(list(map(str, arguments)))


@contextmanager
def disk_full_at(size):
    """No file can grow past this many bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


SMALL_TEACHER = "timm/test_vit.r160_in1k"


def shrink_teacher(monkeypatch):
    """A small, untrained model of timm for a few steps, so that nothing is downloaded."""

    def untrained(name, real=teaching.timm_estimator):
        estimator = real(SMALL_TEACHER)
        estimator["backbone"].update(init_cfg=None, width=8)
        estimator["head"]["in_channels"] = 8
        return estimator

    def few_steps(self, *arguments):
        return replace(self, tokens=16, first_steps=2, first_labeled=9, second_steps=2, labeled=11, student_steps=6)

    monkeypatch.setattr(teaching, "timm_estimator", untrained)
    monkeypatch.setattr(teaching, "TEACHER_AREA", 64 * 64)
    monkeypatch.setattr(Teaching, "within", few_steps)
    monkeypatch.setattr(lengths, "FEWEST_STEPS_FOR_TEACHER", 1)
