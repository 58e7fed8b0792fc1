import math
from collections.abc import Sequence
from typing import Any

from mmengine.optim import _ParamScheduler
from mmpose.registry import PARAM_SCHEDULERS


@PARAM_SCHEDULERS.register_module()
class RunLengthLR(_ParamScheduler):
    """A learning rate set in shares of the run, so it follows ``train_cfg.max_iters``, also when a run is extended.

    Args:
        warmup: The share over which it rises linearly.
        drops: The shares at which it falls tenfold.
        cooldown: Without ``drops``, it stays level and then falls linearly to 0 over this last share. Without either,
            it falls along a cosine to 0.
    """

    def __init__(
        self,
        optimizer: Any,
        warmup: float = 0.1,
        drops: Sequence[float] | None = None,
        cooldown: float | None = None,
        **options: Any,
    ) -> None:
        self.warmup, self.drops, self.cooldown = warmup, drops, cooldown
        super().__init__(optimizer, "lr", **options)

    def _get_value(self) -> list[float]:
        length = self.end - self.begin
        done = self.last_step / length
        if done < self.warmup:
            factor = min(1, (self.last_step + 1) / (self.warmup * length))
        elif self.drops is not None:
            factor = 0.1 ** sum(done >= drop for drop in self.drops)
        elif self.cooldown:
            factor = min(1, max(0, 1 - done) / self.cooldown)
        else:
            factor = (1 + math.cos(math.pi * (done - self.warmup) / (1 - self.warmup))) / 2
        return [value * factor for value in self.base_values]

    def state_dict(self) -> dict[str, Any]:
        return {"step": self._global_step}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._global_step = state_dict["step"] - 1
        self.last_step = max(self._global_step - self.begin, -1)
        self.step()
