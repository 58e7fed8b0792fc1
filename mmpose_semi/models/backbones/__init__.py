"""Backbones that mmpose lacks. An exported model that has one needs this package."""

from .hourglass import PreActHourglass
from .timm_pyramid import TimmPyramid

__all__ = ["PreActHourglass", "TimmPyramid"]
