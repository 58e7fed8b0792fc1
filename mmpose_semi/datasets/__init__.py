"""Labelled and unlabelled datasets, their canvases, and the sampler that mixes them."""

from .. import compat  # noqa: F401
from .keypoint_dataset import KeypointDataset
from .loading import LoadPicture
from .sampler import TwoStreamSampler
from .two_stream import TwoStreamDataset
from .unlabeled import UnlabeledDataset

__all__ = ["KeypointDataset", "LoadPicture", "TwoStreamDataset", "TwoStreamSampler", "UnlabeledDataset"]
