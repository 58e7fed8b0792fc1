import math

import torch
from mmengine.dist import all_reduce
from mmengine.runner import Runner
from torch import Tensor

from ..models import Method
from .watchdog import Watchdog

HISTORY = 1000
"""Values kept of each scalar. mmengine would keep a million, and copy them all at every step."""


class StepLog:
    """Holds each step's losses and figures on the device, and brings them to the host together."""

    def __init__(self, runner: Runner, method: Method, max_iters: int) -> None:
        self.runner, self.watchdog = runner, Watchdog(method, max_iters)
        self._rows: list[Tensor] = []
        self._names: tuple[list[str], list[str]] = [], []
        self._last_step = 0
        self._ended: set[str] = set()

    def add(self, step: int, terms: dict[str, Tensor], figures: dict[str, Tensor]) -> None:
        if (names := (list(terms), list(figures))) != self._names:
            self.flush()
            self._ended = {*(f"loss_{name}" for name in self._names[0]), *self._names[1]}
        self._names, self._last_step = names, step
        self._rows.append(torch.cat([torch.stack(list(terms.values())), *figures.values()]))

    def flush(self) -> None:
        """Log the mean over ranks, and stop on a term that is not finite. All ranks must call it."""
        if not self._rows:
            return
        table, (terms, figures), hub = torch.stack(self._rows), self._names, self.runner.message_hub
        self._rows = []
        while self._ended:  # of an earlier phase: mmengine would show their last values for ever
            hub.log_scalars.pop(f"train/{self._ended.pop()}", None)
        all_reduce(table, "mean")
        table = table.cpu()
        steps = range(self._last_step - len(table) + 2, self._last_step + 2)
        for step, row in zip(steps, table[:, : len(terms)].tolist(), strict=True):
            hub.update_scalar("train/loss", sum(row))
            for name, value in zip(terms, row, strict=True):
                if not math.isfinite(value):
                    raise FloatingPointError(
                        f"loss_{name} is {value} at step {step}. Earlier checkpoints are sound: "
                        "resume with a lower learning rate or loss weight, or with model.precision=float32"
                    )
                hub.update_scalar(f"train/loss_{name}", value)
        sums = table[:, len(terms) :].sum(0).view(-1, 2).tolist()
        means = {name: total / count for name, (total, count) in zip(figures, sums, strict=True) if count}
        hub.update_scalars({f"train/{name}": value for name, value in means.items()})
        for buffer in hub.log_scalars.values():
            buffer.max_length = HISTORY
        self.watchdog.watch(steps, means)
