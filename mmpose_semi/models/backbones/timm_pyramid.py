"""Any timm model as a backbone for heatmaps."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from mmpose.registry import MODELS
from torch import Tensor, nn

from ...compat.private import BatchNorm
from ...errors import UserError
from ...formats.hub import hub_weights

STEM = "timm/resnet18.a1_in1k"
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_FINEST_STRIDE = 4


@MODELS.register_module()
class TimmPyramid(BaseModule):
    """A timm model under a feature pyramid, which gives one map at a quarter of the input's size.

    A plain vision transformer knows what it sees but not exactly where, so the first two stages of a ResNet-18 supply
    the pyramid's fine levels. Images come normalised as for ImageNet.

    Args:
        name: Such as ``timm/vit_small_patch14_dinov2.lvd142m``.
        input_size: The network's, as (width, height).
        tokens: About how many patches a transformer sees. The crop is scaled to give that many.
        width: The pyramid's channels.
        frozen_share: Of a transformer's blocks, from the first.
        trunk_rate: The share of the learning rate for a trunk without BatchNorm, which the full rate would wipe.
        layer_decay: Each block of a transformer learns at this share of the next one's rate.
        init_cfg: ``dict(type='Pretrained')`` starts from the hub's weights. Its ``checkpoint`` may name a local file.
    """

    def __init__(
        self,
        name: str,
        input_size: tuple[int, int],
        tokens: int = 196,
        width: int = 64,
        frozen_share: float = 1 / 3,
        trunk_rate: float = 0.04,
        layer_decay: float = 0.85,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.name, self.trunk_rate, self.layer_decay = name, trunk_rate, layer_decay
        strides, settings = _strides(name), _settings(name)
        self.is_flat = len(set(strides)) == 1
        self.trunk_size = input_size[1], input_size[0]
        levels = [level for level, stride in enumerate(strides) if stride >= _FINEST_STRIDE]
        if self.is_flat:
            zoom = math.sqrt(tokens / math.prod(input_size))
            self.trunk_size = strides[0] * round(zoom * input_size[1]), strides[0] * round(zoom * input_size[0])
            levels = [-4, -1]
        sized = dict(img_size=self.trunk_size) if settings.fixed_input_size else {}
        self._trunk_options: dict[str, Any] = dict(sized, out_indices=levels)
        self.trunk = _features(name, **self._trunk_options)
        self.stem = _features(STEM, out_indices=(1, 2)) if self.is_flat else None

        channels = self.trunk.feature_info.channels()
        if self.stem:
            channels = [*self.stem.feature_info.channels(), sum(channels)]
        self.laterals = nn.ModuleList(_convolution(count, width, 1) for count in channels)
        self.blends = nn.ModuleList(_convolution(width, width, 3) for _ in channels)
        own_mean, own_std, mean, std = (
            torch.tensor(values).view(3, 1, 1) for values in (settings.mean, settings.std, IMAGENET_MEAN, IMAGENET_STD)
        )
        self.register_buffer("gain", std / own_std, persistent=False)
        self.register_buffer("offset", (mean - own_mean) / own_std, persistent=False)
        self._attention = [layer for layer in self.trunk.modules() if getattr(layer, "fused_attn", False)]
        if blocks := self._blocks:
            self.trunk.requires_grad_(False)
            for block in blocks[round(frozen_share * len(blocks)) :]:
                block.requires_grad_(True)

    @property
    def _blocks(self) -> list[nn.Module]:
        return list(getattr(getattr(self.trunk, "model", None), "blocks", ())) if self.is_flat else []

    def init_weights(self) -> None:
        if self.init_cfg:
            weights = self.init_cfg.get("checkpoint") or hub_weights(self.name)
            self.trunk.load_state_dict(_features(self.name, weights, **self._trunk_options).state_dict())
            if self.stem:
                self.stem.load_state_dict(_features(STEM, hub_weights(STEM), out_indices=(1, 2)).state_dict())

    def rate_shares(self) -> Iterator[tuple[nn.Module, float]]:
        """For ``RateSharesConstructor``. A later entry overrides an earlier one."""
        if self.is_flat or not any(isinstance(layer, BatchNorm) for layer in self.trunk.modules()):
            yield self.trunk, self.trunk_rate
        for depth, block in enumerate(reversed(self._blocks)):
            yield block, self.trunk_rate * self.layer_decay**depth

    def forward(self, images: Tensor) -> tuple[Tensor]:
        for layer in self._attention:
            layer.fused_attn = not images.is_cpu  # on a CPU, torch's fused kernel makes a step a third slower
        seen = (images * self.gain + self.offset).to(images.dtype)
        if self.stem:
            coarse = self.trunk(F.interpolate(seen, self.trunk_size, mode="bilinear"))
            levels = [*self.stem(images), torch.cat([_normalised(level) for level in coarse], 1)]
        elif getattr(self.trunk, "output_fmt", None) == "NHWC":
            levels = [level.permute(0, 3, 1, 2) for level in self.trunk(seen)]
        else:
            levels = self.trunk(seen)
        merged = None
        for level, lateral, blend in reversed(list(zip(levels, self.laterals, self.blends, strict=True))):
            above = 0 if merged is None else F.interpolate(merged, level.shape[2:], mode="bilinear")
            merged = blend(lateral(level) + above)
        assert merged is not None
        return (merged,)


def _normalised(level: Tensor) -> Tensor:
    return F.layer_norm(level.permute(0, 2, 3, 1), level.shape[1:2]).permute(0, 3, 1, 2)


def _convolution(before: int, after: int, side: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(before, after, side, padding=side // 2, bias=False), nn.BatchNorm2d(after), nn.ReLU()
    )


def _settings(name: str) -> Any:
    import timm  # slow to import, and most runs of a config never need it

    try:
        if settings := timm.get_pretrained_cfg(name.removeprefix("timm/")):
            return settings
    except RuntimeError:  # a known network with unknown weights
        pass
    raise UserError(f"{name}: not a model of timm {timm.__version__}. Give a name from huggingface.co/timm.")


def _features(name: str, weights: str | None = None, **options: Any) -> Any:
    import timm

    _settings(name)
    start = dict(pretrained=True, pretrained_cfg_overlay=dict(file=weights)) if weights else {}
    return timm.create_model(name.removeprefix("timm/"), features_only=True, **start, **options)


@cache
def _strides(name: str) -> list[int]:
    with torch.random.fork_rng([]):  # whether this is cached must not change what is drawn next
        return _features(name).feature_info.reduction()
