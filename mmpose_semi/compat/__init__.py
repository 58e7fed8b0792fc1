"""Adapts the OpenMMLab stack to current Python, torch and numpy. Nothing else patches it or uses its private names."""

from . import checkpoints, devices, operators  # noqa: F401
