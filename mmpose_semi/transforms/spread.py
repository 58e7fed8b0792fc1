import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

SpreadConfig = float | dict[str, Any]
"""A number is the limit of a uniform draw; a dict holds the fields of :class:`Spread`."""


@dataclass(frozen=True)
class Spread:
    """A random deviation from no change.

    Attributes:
        limit: The largest deviation, to either side of ``offset``.
        std: Draw from a normal of this deviation, clipped to the limit as in both papers. Without it, uniformly.
        truncated: Redraw instead of clipping, as mmpose does.
        prob: The share of draws that change anything.
    """

    limit: float = 0.0
    std: float | None = None
    truncated: bool = False
    prob: float = 1.0
    offset: float = 0.0

    @classmethod
    def of(cls, config: SpreadConfig) -> "Spread":
        return cls(**config) if isinstance(config, dict) else cls(config)

    def draw(self, count: int, device: torch.device) -> Tensor:
        uniform, chance = torch.rand(2, count, device=device)
        signed = 2 * uniform - 1
        if self.std:
            width = self.std * math.sqrt(2)
            mass = math.erf(self.limit / width) if self.truncated else 1.0
            deviation = (width * torch.erfinv(signed * mass)).clamp(-self.limit, self.limit)
        else:
            deviation = signed * self.limit
        return (deviation + self.offset) * (chance < self.prob)
