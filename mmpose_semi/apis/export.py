"""From a method's config and checkpoint to a plain mmpose model."""

import copy
from typing import Any

import torch
from mmengine import Config
from mmengine.registry import init_default_scope
from mmpose.registry import MODELS

from ..datasets.pipelines import evaluation_pipeline, type_name
from ..datasets.skeleton_checks import has_flip_pairs, skeleton_of
from ..engine.checkpoint import own_meta, plain_values
from ..errors import UserError
from ..formats.files import PathLike, atomic_path, require_file, write_text
from ..models import Method
from .config_text import config_text, read_config
from .console import quietly
from .plain_network import write_onnx
from .work_folder import ExportedModel

_HEADER = "# A plain mmpose config for model.pth.\n"


def export(config: PathLike, checkpoint: PathLike, out: PathLike, onnx: bool = False) -> ExportedModel:
    """Write the headline network to ``out`` as ``config.py`` and ``model.pth``. It replaces only an earlier export."""
    exported = ExportedModel.inside(out)
    earlier = exported.config.is_file() and exported.config.read_bytes().startswith(_HEADER.encode())
    for path in (exported.config, exported.checkpoint, exported.onnx):
        if path.exists() and not earlier:
            raise UserError(f"{path}: exists and is not an earlier export. Choose another --out folder.")

    source = read_config(config)
    saved = load_checkpoint(checkpoint)
    if (meta := own_meta(saved)) is None:
        raise UserError(f"{checkpoint}: not a checkpoint of a mmpose_semi run, so there is nothing to export.")
    with quietly():
        init_default_scope("mmpose")
        method = MODELS.build(source.model) if "model" in source else None
    if not isinstance(method, Method) or method.headline != meta["headline"]:
        raise UserError(f"{config}: not the method that trained {checkpoint}. Give the config in its work folder.")
    prefix, metainfo = f"nets.{method.headline}.", saved["meta"]["dataset_meta"]
    weights = {
        key.removeprefix(prefix): value.contiguous()
        for key, value in saved["state_dict"].items()
        if key.startswith(prefix)
    }
    expected = method.nets[method.headline].state_dict()
    if {key: value.shape for key, value in weights.items()} != {key: value.shape for key, value in expected.items()}:
        raise UserError(f"{config}: not the network in {checkpoint}. Give the config in its work folder.")

    plain = _plain_config(source, method.configs[method.headline], metainfo)
    if tuple(meta["input_size"]) != method.codec.input_size:  # which no weight's shape shows
        raise UserError(f"{config}: not the input size of {checkpoint}. Give the config in its work folder.")
    write_text(exported.config, _HEADER + config_text(plain))
    with atomic_path(exported.checkpoint) as partial, partial.open("wb") as file:
        torch.save({"meta": {"dataset_meta": metainfo}, "state_dict": weights}, file)
    exported.onnx.unlink(missing_ok=True)  # it would be the earlier model's
    if onnx:
        write_onnx(exported)
    return exported


def load_checkpoint(path: PathLike) -> dict[str, Any]:
    path = require_file(path)
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # torch raises many kinds for a damaged file
        raise UserError(f"{path}: not a checkpoint that is safe to load, or cut off. Take another.") from error


def _plain_config(source: Config, estimator: dict[str, Any], metainfo: dict[str, Any]) -> dict[str, Any]:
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
    imports = (source.get("custom_imports") or {}).get("imports", ())
    # mmpose has no twin of the MDSs paper's Hourglass.
    needs_us = "PreActHourglass" in repr(model)
    if kept := [
        name for name in ([imports] if isinstance(imports, str) else imports) if needs_us or name != "mmpose_semi"
    ]:
        plain["custom_imports"] = dict(imports=kept)
    return plain_values(plain)


def without_pretrained(config: Any) -> Any:
    if isinstance(config, dict):
        return {key: without_pretrained(value) for key, value in config.items() if key != "init_cfg"}
    return list(map(without_pretrained, config)) if isinstance(config, list) else config
