"""Backbones that mmpose lacks. An exported model that has one needs this package."""

from .hourglass import PreActHourglass

__all__ = ["PreActHourglass"]
