import math

import torch
from mmengine.dist import all_reduce
from mmengine.runner import Runner
from torch import Tensor

from ..models import Method

SETTLED = 0.25
"""The share of a run after which having no pseudo-labels, or flat ones, is worth a warning."""
COLLAPSED_PEAK = 0.05
HISTORY = 1000
"""Values kept of each scalar. mmengine would keep a million, and copy them all at every step."""


class StepLog:
    """Holds each step's losses and figures on the device, and brings them to the host together."""

    def __init__(self, runner: Runner, method: Method) -> None:
        self.runner, self.method = runner, method
        self._rows: list[Tensor] = []
        self._names: tuple[list[str], list[str]] = [], []
        self._last_step = 0
        self._ended: set[str] = set()
        self._warned: set[str] = set()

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
        for step, row in enumerate(table[:, : len(terms)].tolist(), self._last_step - len(table) + 2):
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
        if self._last_step + 1 >= SETTLED * self.runner.max_iters:
            self._warn_if_idle(means)

    def _warn_if_idle(self, means: dict[str, float]) -> None:
        warnings = set()
        if means.get("accepted") == 0:
            warnings.add(
                "no pseudo-label is being accepted, so the unlabelled images teach little or nothing: "
                f"loosen {self.method.acceptance_setting}, or train for longer"
            )
        if means.get("confidence", 1) < COLLAPSED_PEAK:
            warnings.add(
                f"the heatmaps of unlabelled images have collapsed or not yet formed (mean peak under {COLLAPSED_PEAK})"
                ": lower model.unlabeled_weight or give it a ramp, or train for longer"
            )
        for warning in sorted(warnings - self._warned):
            self.runner.logger.warning(warning)
        self._warned |= warnings
