"""From a ``train_dataloader`` config to the two streams."""

import math
from typing import Any

from mmpose.registry import DATA_SAMPLERS, DATASETS

from ..datasets import TwoStreamDataset, TwoStreamSampler
from ..datasets.pipelines import Spec, type_name
from ..datasets.two_stream import read_unlabeled
from ..errors import UserError
from ..models import Method


def build_streams(config: Spec, method: Method, switch: Any = None) -> tuple[TwoStreamDataset, TwoStreamSampler]:
    """A stock dataset becomes the labelled stream, and a stock sampler the two-stream one.

    Args:
        switch: A ``PipelineSwitchHook``.
    """
    streams, sampling = dict(config["dataset"]), dict(config.get("sampler") or {"type": "DefaultSampler"})
    if type_name(streams) != "TwoStreamDataset":
        streams = dict(type="TwoStreamDataset", labeled=streams)
    if type_name(sampling) in ("DefaultSampler", "InfiniteSampler"):
        sampling = dict(type="TwoStreamSampler")
    if streams.get("unlabeled") is None:
        if method.uses_unlabeled:
            raise UserError("the unlabelled stream is empty: train_dataloader.dataset needs 'unlabeled'")
        sampling.setdefault("unlabeled_share", 0)
    if not method.uses_unlabeled:  # the control keeps the labelled batch of the method it stands beside
        streams.update(unlabeled=None, truth=None, pseudo_labels=None)
    streams.update(input_size=method.codec.input_size, switched_pipeline=switch and switch.switch_pipeline)
    dataset = DATASETS.build(streams)
    sampler = DATA_SAMPLERS.build({**sampling, "dataset": dataset, "batch_size": config["batch_size"]})
    if switch:
        dataset.switch_step = switch.switch_epoch * epoch_steps(config, sampler)
    return dataset, sampler


def epoch_steps(config: Spec, sampler: TwoStreamSampler) -> int:
    """The control's epoch is also a pass over the unlabelled set, which it never sees, so that both run as long."""
    unlabeled, left_out = config["dataset"].get("unlabeled"), config["batch_size"] - sum(sampler.counts)
    if unlabeled and left_out:
        return math.ceil(len(read_unlabeled(unlabeled)) / (left_out * sampler.world_size))
    return sampler.epoch_steps
