"""Writes the config of a work folder, from the bundled config of its method."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmengine import Config
from mmengine.registry import init_default_scope

from ..bundled import configs_folder
from ..codecs import build_codec, build_estimator
from ..datasets.pipelines import TrainingPipeline
from ..engine.checkpoint import plain_values
from ..errors import UserError
from ..formats.files import PathLike, expecting, require_file
from .config_text import read_config
from .console import quietly
from .export import without_pretrained
from .settings import BOX_PADDING
from .work_folder import WorkFolder

ADAPTING_LR = 5e-4
"""For a model that is already trained, which the usual rate would set back."""
_BASE_VARIABLES = ("num_keypoints", "data_root", "files", "framing", "labeled_pipeline", "easy_pipeline")


@dataclass(frozen=True)
class Base:
    """A user's own mmpose model."""

    estimator: dict[str, Any]
    input_size: tuple[int, int]
    padding: float
    checkpoint: Path | None
    imports: list[str]

    @classmethod
    def read(cls, config: PathLike, checkpoint: PathLike | None) -> "Base":
        base = read_config(config)
        with expecting("the config of a top-down mmpose model", config):
            estimator = plain_values(base.model.get("estimator", base.model))
            width, height = estimator["head"]["decoder"]["input_size"]
            with quietly():
                init_default_scope("mmpose")
                build_codec(build_estimator(estimator))  # refused now, it leaves no work folder behind
        steps = (base.get("test_dataloader") or {}).get("dataset", {}).get("pipeline", ())
        padding = TrainingPipeline.read(step for step in steps if step["type"] == "GetBBoxCenterScale").padding
        imports = (base.get("custom_imports") or {}).get("imports", [])
        return cls(
            without_pretrained(estimator) if checkpoint else estimator,
            (width, height),
            padding,
            require_file(checkpoint).absolute() if checkpoint else None,
            [imports] if isinstance(imports, str) else list(imports),
        )


@dataclass(frozen=True)
class Plan:
    keypoints: int
    whole_frames: bool
    input_size: tuple[int, int]
    rotation: float
    steps: int
    seed: int
    base: Base | None


def method_config(method: str) -> Path:
    known = {path.parent.name: path for path in configs_folder().glob("*/*_res18_mouse.py")}
    if method not in known:
        raise UserError(f"there is no method '{method}'. Choose one of: {', '.join(sorted(known))}.")
    return known[method]


def configure(folder: WorkFolder, method: str, plan: Plan) -> dict[str, Any]:
    config = read_config(method_config(method))
    config = Config({key: plain_values(value) for key, value in config.items() if key not in _BASE_VARIABLES})
    config.randomness.seed = plan.seed  # and no work_dir, so that running the config again cannot overwrite this run
    config.train_cfg.update(max_iters=plan.steps, val_interval=max(1, plan.steps // 10))
    config.default_hooks.checkpoint.update(interval=max(100, plan.steps // 10), max_keep_ckpts=1)
    config.default_hooks.logger.interval = config.log_processor.window_size = max(1, min(50, plan.steps // 20))

    padding = 1.0 if plan.whole_frames else plan.base.padding if plan.base else BOX_PADDING
    if plan.base:
        config.model.estimator = plan.base.estimator
        config.custom_imports.imports += [name for name in plan.base.imports if name != "mmpose_semi"]
        if plan.base.checkpoint:
            config.load_from, config.optim_wrapper.optimizer.lr = str(plan.base.checkpoint), ADAPTING_LR
    config.model.input_size = plan.input_size
    config.model.estimator.head.out_channels = plan.keypoints

    streams = config.train_dataloader.dataset
    del streams["truth"]
    evaluated = folder.val if folder.val.exists() else folder.labeled
    datasets = streams.labeled, streams.unlabeled, config.val_dataloader.dataset, config.test_dataloader.dataset
    for dataset, file in zip(datasets, (folder.labeled, folder.pool, evaluated, evaluated), strict=True):
        dataset.update(data_root=str(folder.data), data_prefix=dict(img=""), ann_file=file.name)
        for step in dataset.pipeline:
            if step.type == "GetBBoxCenterScale":
                step.padding = padding
            elif step.type == "RandomWarp":
                # Teachers are best on upright views, where subjects have an upright.
                step.rotate = plan.rotation / (3 if dataset is streams.unlabeled and plan.rotation < 180 else 1)
    if not folder.pool.exists():
        del streams["unlabeled"]
        share = config.train_dataloader.sampler.pop("unlabeled_share")
        config.train_dataloader.batch_size = round(config.train_dataloader.batch_size * (1 - share))
    config.val_evaluator.reference = config.test_evaluator[0].reference = None
    if not folder.val.exists():
        config.val_cfg = config.val_dataloader = config.val_evaluator = None
    return plain_values(config.to_dict())
