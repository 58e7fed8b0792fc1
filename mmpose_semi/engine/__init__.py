"""The training and evaluation loops, and their hooks."""

from .. import compat  # noqa: F401
from .checkpoint import SafeCheckpointHook
from .eval_loops import SemiTestLoop, SemiValLoop
from .rate_shares import RateSharesConstructor
from .schedule import RunLengthLR
from .teacher_hook import DualTeacherHook
from .train_loop import SemiTrainLoop

__all__ = [
    "DualTeacherHook",
    "RateSharesConstructor",
    "RunLengthLR",
    "SafeCheckpointHook",
    "SemiTestLoop",
    "SemiTrainLoop",
    "SemiValLoop",
]
