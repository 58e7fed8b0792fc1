"""Metrics."""

from .. import compat  # noqa: F401
from .pose_error import PoseErrorMetric

__all__ = ["PoseErrorMetric"]
