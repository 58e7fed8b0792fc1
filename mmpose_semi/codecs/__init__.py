"""Heatmap and SimCC outputs behind one interface, in torch."""

from .. import compat  # noqa: F401
from .base import Codec
from .belief import Belief
from .build import build_codec, build_estimator

__all__ = ["Belief", "Codec", "build_codec", "build_estimator"]
