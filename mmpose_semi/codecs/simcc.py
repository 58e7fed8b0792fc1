import math

import torch
from mmpose.codecs import SimCCLabel
from torch import Tensor, nn

from ..structures import Pose, Warp
from .base import Codec, Outputs
from .heatmap import gaussian

NEAR = 8 / 256
"""Of the input's longer side. Confidence is the mass this near the peak, which is what a heatmap's peak tells."""


class SimCCCodec(Codec):
    """SimCC's two classifications. Marginals cannot be rotated, so they move as decoded points."""

    def __init__(self, stock: SimCCLabel, loss_module: nn.Module) -> None:
        self.input_size = tuple(stock.input_size)
        self.ratio = float(stock.simcc_split_ratio)
        self.lengths = [round(side * self.ratio) for side in self.input_size]
        self.sigmas = [float(sigma) for sigma in stock.sigma]
        self.heights = [1 / (sigma * math.sqrt(2 * math.pi)) if stock.normalize else 1.0 for sigma in self.sigmas]
        self.loss_module = loss_module
        self.beta = float(getattr(loss_module, "beta", 1.0))
        centred, _ = self.encode(Pose(torch.tensor([[self.input_size]]) / 2, torch.ones(1, 1)))
        if getattr(loss_module, "label_softmax", False):
            centred = tuple((target * getattr(loss_module, "label_beta", 1.0)).softmax(-1) for target in centred)
        self.reach = max(1, round(NEAR * max(self.input_size) * self.ratio))
        self.perfect_masses = [float(self._near_peak(target / target.sum())[0]) for target in centred]

    def encode(self, pose: Pose) -> tuple[Outputs, Tensor]:
        weight, targets = pose.weight.clamp(min=0), []  # no bin stands for out of sight
        centres = (pose.xy * self.ratio).round().unbind(-1)
        for centre, length, sigma, height in zip(centres, self.lengths, self.sigmas, self.heights, strict=True):
            weight = weight * ((centre - 3 * sigma < length) & (centre + 3 * sigma + 1 >= 0))
            targets.append(height * gaussian(torch.arange(length, device=centre.device) - centre[..., None], sigma))
        return tuple(target * (weight > 0)[..., None] for target in targets), weight

    def decode(self, outputs: Outputs, refine: bool = True) -> Pose:
        (across, x), (down, y) = (self._near_peak((logits.detach() * self.beta).softmax(-1)) for logits in outputs)
        confidence = torch.minimum(across / self.perfect_masses[0], down / self.perfect_masses[1])
        return Pose(torch.stack([x, y], -1) / self.ratio, confidence.clamp(max=1))

    def _near_peak(self, shares: Tensor) -> tuple[Tensor, Tensor]:
        """The mass about the highest bin, and that bin."""
        peak = shares.argmax(-1)
        is_near = (torch.arange(shares.shape[-1], device=peak.device) - peak[..., None]).abs() <= self.reach
        return (shares * is_near).sum(-1), peak

    def move(self, outputs: Outputs, warp: Warp, flip_indices: Tensor) -> tuple[Outputs, Tensor]:
        # The confidence stays on as the weight: a guess, drawn as a sharp target, would teach noise.
        return self.encode(self.decode(outputs).warped(warp, flip_indices))

    def loss(self, outputs: Outputs, targets: Outputs, weight: Tensor) -> Tensor:
        return self.loss_module(outputs, targets, weight) / len(weight)  # KLDiscretLoss sums over instances
