"""Wrap each top-down 2D config that mmpose ships in a method, take a step on generated data, and count what works.

The model, both pipelines, the data sets' structure, the optimiser, the schedule and the hooks stay as they are. Only
the files are replaced, and pretrained weights left out.
"""

import argparse
import gc
import json
import tempfile
import uuid
from collections import Counter
from pathlib import Path
from typing import Any

import mmpose_semi  # noqa: F401  # isort: skip  (it must come before mmpose)
import numpy as np
from mmengine import Config
from mmengine.runner import Runner
from mmpose.datasets.datasets.utils import parse_pose_metainfo
from mmpose.registry import DATASETS

from mmpose_semi.console import quietly
from mmpose_semi.datasets.wrappers import leaves
from mmpose_semi.errors import UserError, causes, one_line
from mmpose_semi.formats.images import write_image
from mmpose_semi.models.config_files import plain_values, read_config, without_pretrained
from mmpose_semi.stock_tools import stock_tool

STOCK = stock_tool("train").parents[1] / "configs"
SIDE = 96


def top_down_configs() -> list[Path]:
    return [path for path in sorted(STOCK.glob("*_2d_keypoint/**/*.py")) if "TopdownPoseEstimator" in path.read_text()]


def wrapped(path: Path, folder: Path, method: str = "Cons") -> Config:
    """With generated data in the folder, and an epoch of one step."""
    config = Config(plain_values(read_config(path)))
    random, labeled = np.random.default_rng(0), config.train_dataloader.dataset
    write_image(folder / "images/a.jpg", random.integers(0, 255, (SIDE, SIDE, 3), np.uint8))
    for leaf in leaves(labeled):
        _generate(leaf, folder, random)
    unlabeled = dict(type="UnlabeledDataset", data_root=str(folder / "images"))
    config.train_dataloader.update(batch_size=4, num_workers=0)
    config.train_dataloader.dataset = dict(type="TwoStreamDataset", labeled=labeled, unlabeled=unlabeled)
    config.model = dict(type=method, estimator=without_pretrained(config.model))
    config.train_cfg = dict(type="SemiTrainLoop", max_epochs=config.train_cfg.max_epochs, stop_after=1)
    config.val_cfg = config.val_dataloader = config.val_evaluator = config.load_from = None
    config.default_hooks.checkpoint = None
    config.work_dir = str(folder)
    config.experiment_name = config.visualizer.name = uuid.uuid4().hex
    return config


def _generate(dataset: dict[str, Any], folder: Path, random: np.random.Generator) -> None:
    if (kind := DATASETS.get(dataset["type"])) is None:
        raise UserError(f"mmpose itself has no {dataset['type']}")
    if dataset["type"] == "DeepFashionDataset":  # it knows its skeleton only once it is built
        dataset["metainfo"] = dict(
            from_file=f"configs/_base_/datasets/deepfashion_{dataset.get('subset') or 'full'}.py"
        )
    metainfo = dataset.get("metainfo") or kind.METAINFO
    count = parse_pose_metainfo(dict(metainfo))["num_keypoints"]
    keypoints = np.column_stack([random.uniform(20, SIDE - 20, (count, 2)), np.full(count, 2)]).ravel().tolist()
    row = dict(
        id=1, image_id=1, category_id=1, bbox=[8, 8, 80, 80], keypoints=keypoints, num_keypoints=count, area=6400
    )
    images = [dict(id=1, file_name="a.jpg", width=SIDE, height=SIDE)]
    file = folder / f"{count}.json"
    file.write_text(json.dumps(dict(images=images, annotations=[row], categories=[dict(id=1, name="subject")])))
    pipeline = dataset.get("pipeline", [])
    dataset.clear()
    dataset.update(
        pipeline=pipeline,
        type="CocoDataset",
        metainfo=metainfo,
        ann_file=str(file),
        data_prefix=dict(img=str(folder / "images")),
    )


def outcome(path: Path) -> str:
    with tempfile.TemporaryDirectory() as folder, quietly():
        try:
            Runner.from_cfg(wrapped(path, Path(folder))).train()
        except Exception as error:
            refusal = next((cause for cause in causes(error) if isinstance(cause, UserError)), None)
            return f"refused: {str(refusal).removeprefix(f'{path}: ')}" if refusal else f"FAILED: {one_line(error)}"
    return "works"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("results", type=Path, help="a .json file; configs that have worked in it are not run again")
    file = parser.parse_args().results
    results = json.loads(file.read_text()) if file.exists() else {}
    for path in top_down_configs():
        if results.get(name := str(path.relative_to(STOCK))) != "works":
            results[name] = outcome(path)
            file.write_text(json.dumps(results, indent=1))
            gc.collect()
    for text, count in Counter(results.values()).most_common():
        print(count, text)


if __name__ == "__main__":
    main()
