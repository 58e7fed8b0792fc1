from collections.abc import Callable
from typing import Any

from mmpose.registry import MODELS
from torch import Tensor

WeightConfig = float | dict[str, Any]
Weight = Callable[[Tensor], Tensor | float]
"""A loss weight, given the share of the run that is done."""


@MODELS.register_module()
class GaussianRamp:
    """``weight * exp(-5 (1 - t)²)``, where t goes from 0 to 1 over the first ``length`` of the run.

    Args:
        falling: Take ``weight`` less that instead, which ends at 0.
    """

    def __init__(self, weight: float = 1.0, length: float = 0.1, falling: bool = False) -> None:
        self.weight, self.length, self.falling = weight, length, falling

    def __call__(self, progress: Tensor) -> Tensor:
        rise = (-5 * (1 - progress / max(self.length, 1e-9)).clamp(min=0).square()).exp()
        return self.weight * (1 - rise if self.falling else rise)


def build_weight(config: WeightConfig) -> Weight:
    if isinstance(config, dict):
        return MODELS.build({"type": "GaussianRamp", **config})
    return lambda progress: config
