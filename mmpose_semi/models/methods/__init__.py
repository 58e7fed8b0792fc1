"""One method a file."""

from .cons import Cons
from .default import Default
from .dual import Dual
from .mdss import MDSs
from .mean_teacher import MeanTeacher
from .multiaugs import MultiAugs
from .sspcm import SSPCM
from .supervised import Supervised
from .taught import Taught

__all__ = ["SSPCM", "Cons", "Default", "Dual", "MDSs", "MeanTeacher", "MultiAugs", "Supervised", "Taught"]
