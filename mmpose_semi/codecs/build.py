import copy
from typing import Any

from mmpose.codecs import MSRAHeatmap, SimCCLabel, UDPHeatmap
from mmpose.models import TopdownPoseEstimator
from mmpose.models.heads import CPMHead, HeatmapHead, RTMCCHead, SimCCHead
from mmpose.registry import MODELS

from ..errors import UserError
from .base import Codec
from .heatmap import HeatmapCodec
from .simcc import SimCCCodec


def build_estimator(config: dict[str, Any]) -> TopdownPoseEstimator:
    kind = MODELS.get(config["type"]) if isinstance(config["type"], str) else config["type"]
    if kind is not None and not issubclass(kind, TopdownPoseEstimator):
        raise UserError(
            f"model.estimator is a {kind.__name__}: pseudo-labels belong to one boxed instance, "
            "so bottom-up and one-stage models cannot be trained; use a TopdownPoseEstimator"
        )
    return MODELS.build(copy.deepcopy(config))


def build_codec(estimator: TopdownPoseEstimator) -> Codec:
    """The codec for a stock estimator, or the reason why no method can train it."""
    head = estimator.head
    if not isinstance(head, HeatmapHead | CPMHead | SimCCHead | RTMCCHead):
        raise UserError(
            f"model.estimator.head is a {type(head).__name__}: the methods need one map with a confidence for each "
            "keypoint, which regression and multi-output heads do not give; use HeatmapHead, CPMHead, SimCCHead "
            "or RTMCCHead"
        )
    if not hasattr(head.loss_module, "use_target_weight"):
        raise UserError("model.estimator.head.loss must be one loss that takes keypoint weights")
    loss_module = copy.deepcopy(head.loss_module)
    loss_module.use_target_weight = True  # weight 0 is how a pseudo-label is rejected
    stock = head.decoder
    if isinstance(stock, MSRAHeatmap | UDPHeatmap) and getattr(stock, "heatmap_type", "gaussian") == "gaussian":
        return HeatmapCodec(stock, loss_module)
    if isinstance(stock, SimCCLabel) and stock.smoothing_type == "gaussian":
        return SimCCCodec(stock, loss_module)
    raise UserError(
        "model.estimator.head.decoder must draw Gaussian targets, which can be moved between views: "
        "use MSRAHeatmap, UDPHeatmap(heatmap_type='gaussian') or SimCCLabel(smoothing_type='gaussian')"
    )
