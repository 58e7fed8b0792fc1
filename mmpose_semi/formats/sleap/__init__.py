"""SLEAP's files, and NWB, through the optional sleap-io."""

from .reading import read_sleap
from .writing import write_sleap

__all__ = ["read_sleap", "write_sleap"]
