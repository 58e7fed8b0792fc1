"""Registers every component with mmpose."""

from . import datasets, engine, evaluation, models, transforms  # noqa: F401
