"""Trains and scores one cell of the results tables, with the `train` and `evaluate` that users call."""

import inspect
import json
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mmpose_semi  # isort: skip  (it must come before mmpose)
import numpy as np
import torch
from experiments import TASKS, Cell
from mmengine import Config
from mmengine.runner import Runner
from mmpose.registry import MODELS

from mmpose_semi.bundled import configs_folder, recipes
from mmpose_semi.formats.files import evenly, read_json, write_text
from mmpose_semi.formats.images import write_image
from mmpose_semi.models.config_files import config_text, plain_values, read_config, without_pretrained
from mmpose_semi.runs.options import TrainOptions
from mmpose_semi.runs.report.charts import read_curves
from mmpose_semi.runs.resuming import begin_or_go_on
from mmpose_semi.runs.work_folder import WorkFolder
from mmpose_semi.stock_tools import stock_tool

from .measuring import hardware, stock_twin

STOCK_AUGMENT = [
    dict(type="RandomFlip"),
    dict(type="RandomBBoxTransform", rotate_factor=180, rotate_prob=1, scale_factor=(0.75, 1.25)),
]
_STREAMS = "train_dataloader.dataset"


def run_cell(cell: Cell, cells_dir: Path) -> dict[str, Any]:
    if cell.method == "stock":
        return _run_stock(cell, cells_dir)
    if cell.config:
        return _run_config(cell, configs_folder() / cell.config, cells_dir / cell.name / "run")
    with nullcontext() if cell.longer_on_gpu else patch("mmpose_semi.runs.lengths.GPU_FACTOR", 1):
        if cell.start_from:
            mmpose_semi.train(**train_arguments(cell.start_from, cells_dir))
        arguments = train_arguments(cell, cells_dir)
        is_timed = not arguments["work_dir"].exists() and not torch.cuda.is_available()
        began, spent = time.perf_counter(), time.process_time()
        mmpose_semi.train(**arguments)
    times = dict(minutes=(time.perf_counter() - began) / 60, core_minutes=(time.process_time() - spent) / 60)
    return result_of(cell, arguments["work_dir"]) | (times if is_timed else {})


def _last_logged(run: Path) -> dict[str, Any]:
    curves = read_curves(WorkFolder(run))
    return {key: curves[key][max(curves[key])] for key in ("accepted", "pseudo_error") if curves[key]}


def result_of(cell: Cell, run: Path) -> dict[str, Any]:
    result = dict(_last_logged(run), hardware=hardware())
    files, folder = _files(cell), WorkFolder(run)
    scored = dict(val=(folder, files["val"]), test=(folder, files["test"]))
    scored |= dict(teacher=(folder.teacher, files["test"]), teacher_on_labels=(folder.first_teacher, files["test"]))
    for name, (stage, file) in scored.items():
        if file and stage.has_weights:
            scores = mmpose_semi.evaluate(stage.path, file).overall
            result[name] = dict(error=scores.error, pck=scores.pck)
    return result


def train_arguments(cell: Cell, cells_dir: Path) -> dict[str, Any]:
    home, files = cells_dir / cell.name, _files(cell)
    return dict(
        labels=files["labeled"],
        work_dir=home / "run",
        unlabeled=_with_junk(files["unlabeled"], cell.junk, home) if cell.junk else files["unlabeled"],
        start_from=cell.start_from and cells_dir / cell.start_from.name / "run",
        method="supervised" if cell.method == "stock" else cell.method,
        val=files["val"],
        val_share=0,
        steps=cell.steps,
        minutes=cell.minutes,
        teacher="none" if cell.steps else "auto",
        seed=cell.seed,
        input_size=cell.input_size,
        base=cell.estimator and _untrained(cell.estimator, home),
        cfg_options=_cfg_options(cell),
        resume=True,
    )


def prepared_config(cell: Cell, cells_dir: Path) -> Config:
    """What `train` would run."""
    options = TrainOptions(**train_arguments(cell, cells_dir))
    with (folder := WorkFolder(options.work_dir)).claimed():
        begin_or_go_on(folder, options)
    config = read_config(folder.config)
    config.work_dir = str(folder.path)
    return config


def _data_set(cell: Cell) -> Config:
    return read_config(configs_folder() / f"_base_/datasets/{TASKS[cell.task].base}.py")


def _files(cell: Cell) -> dict[str, Any]:
    data = _data_set(cell)
    streams = data.train_dataloader.dataset
    names = dict(
        labeled=TASKS[cell.task].labels or streams.labeled.ann_file,
        unlabeled=streams.unlabeled.ann_file,
        val=data.val_dataloader.dataset.ann_file,
        test=data.test_dataloader.dataset.ann_file,
    )
    files = {split: Path(data.data_root, name).absolute() for split, name in names.items()}
    return files | (dict(val=None) if files["val"] == files["test"] else {})


def _cfg_options(cell: Cell) -> dict[str, Any]:
    data, options = _data_set(cell), dict(cell.options)
    pipeline, truth = plain_values(data.labeled_pipeline), plain_values(data.train_dataloader.dataset.truth)
    if truth and cell.steps and cell.method not in ("stock", "supervised"):  # to log the pseudo-labels' error
        options[f"{_STREAMS}.truth"] = dict(truth, data_root=str(Path(data.data_root).absolute()))
    if occluder := options.pop("labeled_occlusion", None):
        options[f"{_STREAMS}.labeled.pipeline"] = [*pipeline, dict(type=occluder)]
    if options.pop("stock_augment", False):
        options[f"{_STREAMS}.labeled.pipeline"] = [pipeline[0], *STOCK_AUGMENT]
    if cell.weight_factor != 1:
        options["model.unlabeled_weight"] = _scaled_weight(cell.method, cell.weight_factor)
    return options


def _scaled_weight(method: str, factor: float) -> Any:
    recipe = read_config(recipes()[method]).recipe
    own = inspect.signature(MODELS.get(recipe.type)).parameters.get("unlabeled_weight")
    weight = recipe.get("unlabeled_weight", own.default if own else 1.0)
    return dict(weight, weight=factor * weight["weight"]) if isinstance(weight, dict) else factor * weight


def _untrained(name: str, home: Path) -> Path:
    stock = read_config(stock_tool("train").parents[1] / "configs/body_2d_keypoint" / name)
    write_text(home / "base.py", config_text(dict(model=without_pretrained(plain_values(stock.model)))))
    return home / "base.py"


def _with_junk(pool: Path, junk: str, home: Path) -> Path:
    """Where the junk is too little, the pool is cut to as many images."""
    root, noise, document = pool.parents[1], np.random.default_rng(0), read_json(pool)
    if junk == "blank":
        others = [home / "blank" / f"{number}.png" for number in range(len(document["images"]))]
        for path in others:
            write_image(path, noise.normal(noise.uniform(20, 230), 3, (256, 256, 3)).clip(0, 255).astype(np.uint8))
    else:
        others = sorted((root.parent / junk / "images").iterdir())[:: 50 if junk == "flic" else 1]
    own = [document["images"][pick] for pick in evenly(len(document["images"]), len(others))]
    paths = {image["id"]: root / "images" / image["file_name"] for image in own}
    boxes = [
        dict(image_id=box["image_id"], bbox=box["bbox"]) for box in document["annotations"] if box["image_id"] in paths
    ]
    for number, path in enumerate(others[: len(own)], max(paths) + 1):
        paths[number] = path
        boxes.append(dict(image_id=number, bbox=[0, 0, 255, 255]))
    images = [dict(id=number, file_name=str(path.absolute())) for number, path in paths.items()]
    write_text(home / "pool.json", json.dumps(dict(images=images, annotations=boxes, categories=[])))
    return home / "pool.json"


def _run_stock(cell: Cell, cells_dir: Path) -> dict[str, Any]:
    """mmpose's own loop, on the config that `train` makes for the control."""
    config = prepared_config(cell, cells_dir)
    config.train_dataloader.batch_size *= 2  # `stock_twin` takes the labelled half
    config.test_dataloader.dataset.update(_data_set(cell).test_dataloader.dataset)
    return _trained_and_tested(stock_twin(config, STOCK_AUGMENT, cell.steps))


def _run_config(cell: Cell, file: Path, run: Path) -> dict[str, Any]:
    config = read_config(file)
    own = {"model.input_size": cell.input_size, "train_cfg.max_iters": cell.steps, "randomness.seed": cell.seed}
    config.merge_from_dict(dict(own | cell.options, work_dir=str(run), resume=True))
    return _trained_and_tested(config) | _last_logged(run)


def _trained_and_tested(config: Config) -> dict[str, Any]:
    runner = Runner.from_cfg(config)
    runner.train()
    scores = runner.test_loop.run()
    return dict(hardware=hardware(), test=dict(error=scores["pose/error"], pck=scores["pose/PCK"]))
