"""Configs of data sets that hold others: ``CombinedDataset``, ``RepeatDataset`` and ``ConcatDataset``."""

from collections.abc import Iterator

from ..errors import UserError
from .pipelines import Spec


def leaves(config: Spec) -> Iterator[Spec]:
    """The data sets that read files."""
    if inner := [config["dataset"]] if "dataset" in config else config.get("datasets"):
        for part in inner:
            yield from leaves(part)
    else:
        yield config


def is_wrapper(config: Spec) -> bool:
    return "dataset" in config or "datasets" in config


def split_pipeline(config: Spec) -> tuple[Spec, list[Spec]]:
    """The config without its last pipeline, and that. The parts of a ``CombinedDataset`` keep their converters."""
    if not is_wrapper(config) or "metainfo" in config:
        return {**config, "pipeline": []}, list(config.get("pipeline") or ())
    if "dataset" in config:
        inner, steps = split_pipeline(config["dataset"])
        return {**config, "dataset": inner}, steps
    parts, pipelines = zip(*map(split_pipeline, config["datasets"]), strict=True)
    if any(steps != pipelines[0] for steps in pipelines):
        raise UserError(
            "the parts of a ConcatDataset need one pipeline: use a CombinedDataset, whose parts have their own"
        )
    return {**config, "datasets": list(parts)}, pipelines[0]
