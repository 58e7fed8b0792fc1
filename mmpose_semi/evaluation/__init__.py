"""Scoring: one scorer for validation, ``evaluate`` and the report, and the comparison of two models."""

from .. import compat  # noqa: F401
from .comparison import Comparison
from .matching import Matched
from .pose_error import PoseErrorMetric
from .scores import Scores
from .summary import Evaluation

__all__ = ["Comparison", "Evaluation", "Matched", "PoseErrorMetric", "Scores"]
