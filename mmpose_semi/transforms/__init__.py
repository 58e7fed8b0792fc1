"""Batched transforms. They run on the device, with fixed shapes, and draw from torch's generator."""

from .. import compat  # noqa: F401
from .augmenter import Augmenter, build_transforms
from .color import RandomColor
from .neighbour import Neighbour
from .occlusion import SSCO, CutMix, Cutout, JointCutout
from .pcm import PCM
from .warp import RandomWarp

__all__ = [
    "PCM",
    "SSCO",
    "Augmenter",
    "CutMix",
    "Cutout",
    "JointCutout",
    "Neighbour",
    "RandomColor",
    "RandomWarp",
    "build_transforms",
]
