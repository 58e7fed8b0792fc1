"""From a method's config and checkpoint to the files of a plain mmpose model."""

import copy
import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from mmengine import Config
from mmpose.registry import MODELS
from torch import Tensor

from ..console import quietly
from ..datasets.pipelines import Spec, evaluation_pipeline, type_name
from ..datasets.skeleton_checks import Metainfo, has_flip_pairs, skeleton_of
from ..engine.checkpoint import own_meta
from ..errors import UserError
from ..formats.files import PathLike, atomic_path, require_file
from ..inference.description import Description, ExportedModel, framing_of
from ..inference.detector import DetectorFiles
from ..inference.runtime import TorchRuntime
from ..models import Method, backbones
from ..models.config_files import config_text, custom_imports, plain_values, read_config, type_names, without_pretrained
from ..models.weights import read_checkpoint
from .work_folder import WorkFolder

_HEADER = "# A plain mmpose config for model.pth.\n"
_DETECTOR_NAMES = "detector.py", "detector.pth"


def write_export(config: PathLike, checkpoint: PathLike, files: ExportedModel, onnx: bool = False) -> None:
    """It replaces only an earlier export, and never leaves one model's config beside another's weights."""
    source, saved = read_config(config), read_checkpoint(checkpoint)
    estimator, weights = _headline_network(source, saved, config, checkpoint)
    metainfo = saved["meta"]["dataset_meta"]
    plain = _plain_config(source, estimator, metainfo)
    description = _description(config, checkpoint, plain)
    _check_replaceable(files, description)

    with ExitStack() as written:  # each file takes its name when all are complete, and the weights last
        weights_file = written.enter_context(atomic_path(files.checkpoint))
        if description.detector:
            description = replace(description, detector=_copy_detector(description.detector, files.folder, written))
        with weights_file.open("wb") as file:
            meta = {"dataset_meta": metainfo, "description": description.stored()}
            torch.save({"meta": meta, "state_dict": weights}, file)
        if onnx:
            runtime = TorchRuntime(plain["model"], weights, metainfo["flip_indices"], checkpoint)
            runtime.write_onnx(written.enter_context(atomic_path(files.onnx)))
        written.enter_context(atomic_path(files.config)).write_text(_HEADER + config_text(plain), encoding="utf-8")
        for earlier in (files.checkpoint, files.onnx):
            earlier.unlink(missing_ok=True)


def refresh_descriptions(run: WorkFolder) -> None:
    """Hands the run's exports what it has learnt since they were written."""
    for stage in (run.first_teacher, run.teacher, run, run.control):
        if not stage.model.checkpoint.exists():
            continue
        saved, description = read_checkpoint(stage.model.checkpoint), run.description(stage.path).stored()
        if stored := saved["meta"].get("description"):
            stored.update(locator=description["locator"], tuning=description["tuning"])
            with atomic_path(stage.model.checkpoint) as partial, partial.open("wb") as file:
                torch.save(saved, file)


def _copy_detector(detector: DetectorFiles, folder: Path, written: ExitStack) -> DetectorFiles:
    config, checkpoint = (written.enter_context(atomic_path(folder / name)) for name in _DETECTOR_NAMES)
    config.write_text(config_text(plain_values(read_config(detector.config).to_dict())), encoding="utf-8")
    shutil.copyfile(require_file(detector.checkpoint), checkpoint)
    return DetectorFiles(*_DETECTOR_NAMES, detector.category)


def _check_replaceable(files: ExportedModel, description: Description) -> None:
    if files.folder.is_file():
        raise UserError(f"{files.folder}: is a file. Give --out a folder.")
    if files.config.is_file() and files.config.read_bytes().startswith(_HEADER.encode()):
        return
    detector = [files.folder / name for name in _DETECTOR_NAMES if description.detector]
    for path in (files.config, files.checkpoint, files.onnx, *detector):
        if path.exists():
            raise UserError(f"{path}: exists and is not an earlier export. Choose another --out folder.")


def _description(config: PathLike, checkpoint: PathLike, plain: Spec) -> Description:
    runs = (WorkFolder.around(Path(path).parent) for path in (checkpoint, config))
    if not (run := next(filter(None, runs), None)):
        return Description(framing_of(plain["test_dataloader"]["dataset"]))
    description = run.description(Path(checkpoint).parent)
    if given := description.detector:  # the user's own files may be gone, or hold another detector by now
        copied = DetectorFiles(*_DETECTOR_NAMES, given.category).inside(run.model.folder)
        return replace(description, detector=copied if Path(copied.checkpoint).exists() else given)
    return description


def _headline_network(
    source: Config, saved: dict[str, Any], config: PathLike, checkpoint: PathLike
) -> tuple[Spec, dict[str, Tensor]]:
    if (meta := own_meta(saved)) is None:
        raise UserError(f"{checkpoint}: not a checkpoint of a mmpose_semi run, so there is nothing to export.")
    with quietly():
        method = MODELS.build(source.model) if "model" in source else None
    if not isinstance(method, Method) or method.headline != meta["headline"]:
        raise UserError(f"{config}: not the method that trained {checkpoint}. Give the config in its work folder.")
    prefix, expected = f"nets.{method.headline}.", method.nets[method.headline].state_dict()
    weights = {
        key.removeprefix(prefix): value.contiguous()
        for key, value in saved["state_dict"].items()
        if key.startswith(prefix)
    }
    if {key: value.shape for key, value in weights.items()} != {key: value.shape for key, value in expected.items()}:
        raise UserError(f"{config}: not the network in {checkpoint}. Give the config in its work folder.")
    if tuple(meta["input_size"]) != method.codec.input_size:  # which no weight's shape shows
        raise UserError(f"{config}: not the input size of {checkpoint}. Give the config in its work folder.")
    return method.configs[method.headline], weights


def _plain_config(source: Config, estimator: Spec, metainfo: Metainfo) -> Spec:
    model = without_pretrained(plain_values(estimator))
    if not has_flip_pairs(metainfo):
        model["test_cfg"] = {**model.get("test_cfg", {}), "flip_test": False}
    loader = copy.deepcopy(source.get("test_dataloader") or source.get("val_dataloader"))
    if loader is None:
        streams = source.train_dataloader.dataset
        labeled = streams.get("labeled", streams)
        framing = [step for step in labeled.get("pipeline", ()) if type_name(step) == "GetBBoxCenterScale"]
        sampler = dict(type="DefaultSampler", shuffle=False)
        loader = dict(batch_size=16, sampler=sampler, dataset=dict(labeled, pipeline=framing, test_mode=True))
    dataset = loader["dataset"]
    dataset["pipeline"] = evaluation_pipeline(dataset.get("pipeline", ()), model["head"]["decoder"])
    if type_name(dataset) == "KeypointDataset":
        raw = dataset.get("metainfo") or skeleton_of(metainfo).metainfo(metainfo["dataset_name"])
        dataset.update(type="CocoDataset", metainfo=raw)
    metrics = source.get("test_evaluator") or source.get("val_evaluator") or []
    stock_metrics = [m for m in ([metrics] if isinstance(metrics, dict) else metrics) if m["type"] != "PoseErrorMetric"]
    plain = dict(
        default_scope="mmpose",
        data_mode="topdown",  # mmpose's inferencers read this and the next
        dataset_type=dataset["type"],
        model=model,
        test_dataloader=loader,
        test_evaluator=stock_metrics or [dict(type="CocoMetric", nms_mode="none")],
        test_cfg={},
        default_hooks=dict(visualization=dict(type="PoseVisualizationHook", enable=False)),
        visualizer=dict(type="PoseLocalVisualizer", vis_backends=[dict(type="LocalVisBackend")], name="visualizer"),
    )
    needs_us = not set(backbones.__all__).isdisjoint(type_names(model))  # mmpose has no twins of these
    if imports := [name for name in custom_imports(source) if needs_us or name != "mmpose_semi"]:
        plain["custom_imports"] = dict(imports=imports)
    return plain_values(plain)
