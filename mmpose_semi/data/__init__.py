"""The types that every part shares: skeletons, boxes, instances, frames and labels. Nothing here imports torch."""

from .box import Box, Region
from .frame import Frame
from .instance import Instance
from .labels import Labels, Problem, Scoring
from .skeleton import Skeleton

__all__ = ["Box", "Frame", "Instance", "Labels", "Problem", "Region", "Scoring", "Skeleton"]
