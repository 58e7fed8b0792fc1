"""The methods, and the parts they are built from."""

from .. import compat  # noqa: F401
from .adversarial import ParameterAdversarialLoss
from .backbones import PreActHourglass, TimmPyramid
from .method import Method, Terms
from .methods import SSPCM, Cons, Default, Dual, MDSs, MeanTeacher, MultiAugs, Supervised, Taught
from .ramp import GaussianRamp
from .uncertainty import UncertaintyPseudoLabelHead

__all__ = [
    "SSPCM",
    "Cons",
    "Default",
    "Dual",
    "GaussianRamp",
    "MDSs",
    "MeanTeacher",
    "Method",
    "MultiAugs",
    "ParameterAdversarialLoss",
    "PreActHourglass",
    "Supervised",
    "Taught",
    "Terms",
    "TimmPyramid",
    "UncertaintyPseudoLabelHead",
]
