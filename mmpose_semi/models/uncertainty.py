import math
from typing import Any, Literal

import torch
from mmpose.registry import MODELS
from torch import Tensor, nn

from ..errors import UserError
from ..structures import Pose

SMOOTHING = ((1.0, 0.0, 0.0), (0.8, 0.2, 0.0), (0.5, 0.3, 0.2))
"""The weights of the last three values, newest first, by how many there have been."""


@MODELS.register_module()
class UncertaintyPseudoLabelHead(nn.Module):
    """MDSs' bank: two teachers' pseudo-labels for every unlabelled instance, and the rule that accepts them.

    The four uncertainties of a keypoint are, in order: the spread of each teacher over the augmented views, the
    distance between their means over those views, and their distance on the plain view.

    Args:
        threshold: Accept a keypoint whose teacher's spread and both distances, smoothed, are at most this.
        select: Accept by that rule, by confidence, or by both.
        confidence_quantile: The confidence rule accepts peaks that reach this quantile of all candidates.
        top_k: Of the accepted, keep for each keypoint only this many best; a float is a share of the instances.
    """

    history: Tensor  # (N, K, 4, 3), newest first
    visits: Tensor  # (N,)
    xy: Tensor  # (N, K, teacher, 2)
    accepted: Tensor  # (N, K, teacher)

    def __init__(
        self,
        threshold: float = 3.0,
        select: Literal["uncertainty", "confidence", "both"] = "uncertainty",
        confidence_quantile: float = 0.5,
        top_k: int | float | None = None,
    ) -> None:
        super().__init__()
        if select not in ("uncertainty", "confidence", "both"):
            raise UserError(f"select must be 'uncertainty', 'confidence' or 'both', not {select!r}")
        self.threshold, self.select = threshold, select
        self.confidence_quantile, self.top_k = confidence_quantile, top_k
        self.allocate(0, 0)

    def allocate(self, instances: int, keypoints: int, device: torch.device | None = None) -> None:
        """Start an empty bank."""
        self.register_buffer("history", torch.zeros(instances, keypoints, 4, 3, device=device))
        self.register_buffer("visits", torch.zeros(instances, dtype=torch.long, device=device))
        self.register_buffer("xy", torch.zeros(instances, keypoints, 2, 2, device=device))
        self.register_buffer("accepted", torch.zeros(instances, keypoints, 2, dtype=torch.bool, device=device))

    @staticmethod
    def measure(plain: Tensor, augmented: Tensor) -> Tensor:
        """``(B, K, 4)`` from the positions ``plain (B, K, teacher, 2)`` and ``augmented (B, K, teacher, view, 2)``."""
        views = augmented.shape[3]
        spread = (augmented[:, :, :, None] - augmented[..., None, :]).norm(dim=-1).sum((-2, -1)) / (views * (views - 1))
        distances = [(xy[:, :, 0] - xy[:, :, 1]).norm(dim=-1, keepdim=True) for xy in (augmented.mean(3), plain)]
        return torch.cat([spread, *distances], -1)

    def smoothed(self, ids: Tensor) -> Tensor:
        weights = self.history.new_tensor(SMOOTHING)[self.visits[ids].clamp(1, 3) - 1]
        return sum((self.history[ids, ..., age] * weights[:, age, None, None] for age in range(3)), torch.zeros(()))

    def update(self, ids: Tensor, xy: Tensor, confidence: Tensor, uncertainty: Tensor) -> None:
        """Record a new measurement of these instances, and choose among them afresh: nothing accumulates.

        Args:
            confidence: ``(n, K, teacher)``. An instance with none at all was unreadable, and is not accepted.
        """
        for age in (2, 1):
            self.history[ids, ..., age] = self.history[ids, ..., age - 1]
        self.history[ids, ..., 0] = uncertainty
        self.visits[ids] += 1
        self.xy[ids] = xy
        self.accepted.zero_()
        self.accepted[ids] = self.choose(self.smoothed(ids), confidence)

    def choose(self, uncertainty: Tensor, confidence: Tensor) -> Tensor:
        spread, between = uncertainty[..., :2], uncertainty[..., 2:]
        accepted = (confidence != 0).flatten(1).any(1)[:, None, None].expand_as(confidence)
        if self.select != "confidence":
            accepted = accepted & (torch.maximum(spread, between.amax(-1, keepdim=True)) <= self.threshold)
        if self.select != "uncertainty":
            peaks = confidence.clamp(0, 1).flatten(0, 1)
            cut = peaks.kthvalue(max(1, math.ceil(self.confidence_quantile * len(peaks))), 0).values
            accepted = accepted & (confidence.clamp(0, 1) >= cut)
        if self.top_k is not None:
            count = round(self.top_k * len(accepted)) if isinstance(self.top_k, float) else self.top_k
            cost = -confidence if self.select == "confidence" else spread + between.mean(-1, keepdim=True)
            best = cost.masked_fill(~accepted, math.inf).topk(min(count, len(cost)), 0, largest=False).indices
            accepted = accepted & torch.zeros_like(accepted).scatter(0, best, True)
        return accepted

    def forward(self, ids: Tensor, teacher: int) -> Pose:
        """One teacher's pseudo-labels, with weight 1 where accepted."""
        return Pose(self.xy[ids][:, :, teacher], self.accepted[ids][:, :, teacher].float())

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any, **options: Any) -> None:
        if (saved := state_dict.get(prefix + "xy")) is not None:  # the size is the data's, unknown to a config
            self.allocate(saved.shape[0], saved.shape[1], self.xy.device)
        else:
            state_dict.update(self.state_dict(prefix=prefix))
        super()._load_from_state_dict(state_dict, prefix, *rest, **options)
