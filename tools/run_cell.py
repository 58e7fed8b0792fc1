"""Trains and scores one cell of the results tables."""

import json
from pathlib import Path
from typing import Any

import measuring  # isort: skip  (it must come before mmpose)
import numpy as np
from experiments import TASKS, Cell
from mmengine import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmpose_semi.apis.export import without_pretrained
from mmpose_semi.bundled import configs_folder
from mmpose_semi.formats.images import write_image
from mmpose_semi.stock_tools import stock_tool

STOCK_AUGMENT = [
    dict(type="RandomFlip"),
    dict(type="RandomBBoxTransform", rotate_factor=180, rotate_prob=1, scale_factor=(0.75, 1.25)),
]


class Recorder(Hook):
    """Keeps the last figures of the unlabelled stream and of validation in the checkpoint, to survive a kill."""

    priority = "LOW"

    def before_train(self, runner: Runner) -> None:
        self.record = runner.message_hub.get_info("record") or {}
        runner.message_hub.update_info("record", self.record)

    def after_train_iter(self, runner: Runner, *_: Any, **__: Any) -> None:
        for key in ("accepted", "pseudo_error"):
            if f"train/{key}" in runner.message_hub.log_scalars:
                self.record[key] = float(runner.message_hub.get_scalar(f"train/{key}").current())

    def after_val_epoch(self, runner: Runner, metrics: Any = None) -> None:
        self.record["val"] = dict(error=metrics["pose/error"], pck=metrics["pose/PCK"])


def cell_config(cell: Cell, work_dir: Path) -> Config:
    config, task = (
        measuring.bundled_config("supervised" if cell.method == "stock" else cell.method, "mouse"),
        TASKS[cell.task],
    )
    data, options = (
        Config.fromfile(configs_folder() / f"_base_/datasets/{task.base}.py"),
        {**task.options, **cell.options},
    )
    for key, value in data.items():
        config[key] = value
    if cell.estimator:
        stock = Config.fromfile(stock_tool("train").parents[1] / "configs/body_2d_keypoint" / cell.estimator)
        config.model.estimator = without_pretrained(stock.model.to_dict())
    config.model.estimator.head.out_channels, config.model.input_size = data.num_keypoints, cell.input_size
    labeled = config.train_dataloader.dataset.labeled
    if occluder := options.pop("labeled_occlusion", None):
        labeled.pipeline = [*labeled.pipeline, dict(type=occluder)]
    if options.pop("stock_augment", False):
        labeled.pipeline = [labeled.pipeline[0], *STOCK_AUGMENT]
    if cell.junk:
        _add_junk(config.train_dataloader.dataset.unlabeled, cell.junk, work_dir)
    config.merge_from_dict(options)
    config.train_cfg.update(max_iters=cell.steps, val_interval=cell.steps)
    config.default_hooks.checkpoint.update(interval=300, max_keep_ckpts=1)
    config.update(work_dir=str(work_dir), resume=True, randomness=dict(seed=cell.seed))
    return measuring.stock_twin(config, STOCK_AUGMENT, cell.steps) if cell.method == "stock" else config


def _add_junk(unlabeled: Any, junk: str, work_dir: Path) -> None:
    root, noise = Path(unlabeled.data_root).absolute(), np.random.default_rng(0)
    own = [
        root / "images" / image["file_name"] for image in json.loads((root / unlabeled.ann_file).read_text())["images"]
    ]
    others = sorted((root.parent / "flic/images").iterdir())[::50][: len(own)]
    if junk == "blank":
        others = [work_dir / "blank" / f"{number}.png" for number in range(len(own))]
        for path in others:
            write_image(path, noise.normal(noise.uniform(20, 230), 3, (256, 256, 3)).clip(0, 255).astype(np.uint8))
    images = [dict(id=number, file_name=str(path.absolute())) for number, path in enumerate(own + others)]
    boxes = [dict(image_id=image["id"], bbox=[0, 0, 255, 255]) for image in images]
    unlabeled.ann_file = str(work_dir.absolute() / "pool.json")
    Path(unlabeled.ann_file).write_text(json.dumps(dict(images=images, annotations=boxes, categories=[])))


def run_cell(cell: Cell, work_dir: Path) -> dict[str, Any]:
    runner, recorder = Runner.from_cfg(cell_config(cell, work_dir)), Recorder()
    runner.register_hook(recorder)
    if cell.weight_factor != 1:
        own = runner.model._unlabeled_weight
        runner.model._unlabeled_weight = lambda progress: cell.weight_factor * own(progress)
    runner.train()
    runner._has_loaded = True  # test the weights that training ended with
    scores = runner.test()
    test = dict(error=scores["pose/error"], pck=scores["pose/PCK"])
    return dict(recorder.record, test=test, hardware=measuring.hardware())
