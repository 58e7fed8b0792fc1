from collections import defaultdict
from typing import Any

from mmengine.optim import DefaultOptimWrapperConstructor
from mmpose.registry import OPTIM_WRAPPER_CONSTRUCTORS
from torch import nn


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class RateSharesConstructor(DefaultOptimWrapperConstructor):
    """Gives each part the share of the learning rate that its backbone's ``rate_shares()`` asks for."""

    def __init__(self, optim_wrapper_cfg: dict[str, Any], paramwise_cfg: dict[str, Any] | None = None) -> None:
        # mmengine calls `add_params` only if there are some settings.
        super().__init__(optim_wrapper_cfg, paramwise_cfg or dict(bypass_duplicate=True))
        self._own_rules = DefaultOptimWrapperConstructor(optim_wrapper_cfg, paramwise_cfg) if paramwise_cfg else None

    def add_params(self, params: list[dict[str, Any]], module: nn.Module, **_: Any) -> None:
        shares = {
            parameter: share
            for owner in module.modules()
            for part, share in getattr(owner, "rate_shares", tuple)()
            for parameter in part.parameters()
        }
        if self._own_rules:  # they give each tensor a group
            self._own_rules.add_params(params, module)
            for group in params:
                group["lr"] = group.get("lr", self.base_lr) * shares.get(group["params"][0], 1.0)
            return
        groups = defaultdict(list)
        for parameter in module.parameters():
            if parameter.requires_grad:
                groups[shares.get(parameter, 1.0)].append(parameter)
        params += [dict(params=groups[share], lr=share * self.base_lr) for share in sorted(groups, reverse=True)]
