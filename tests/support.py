"""Tiny models and configs for the tests."""

import copy
import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import torch
from mmengine import Config
from mmengine.registry import init_default_scope
from mmengine.runner import Runner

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
        env={**os.environ, **environment},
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
