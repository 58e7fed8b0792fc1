"""DeepLabCut's and Lightning Pose's tables, and their projects."""

from .project import project_tables, read_deeplabcut
from .table import DEFAULT_SCORER, TABLE_SUFFIXES

__all__ = ["DEFAULT_SCORER", "TABLE_SUFFIXES", "project_tables", "read_deeplabcut"]
