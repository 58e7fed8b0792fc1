"""Estimates a cell's training time on this machine from a few of its steps."""

import uuid
from collections import defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from experiments import Cell
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmpose_semi.engine.ranks import StopRequest

from .measuring import now
from .run_cell import prepared_config

WARM_UP, TIMED = 4, 12
"""Steps of each phase. They end before a short run's first relabelling, which is timed apart."""
STRETCHES = 20
"""Relabelling and snapshots recur this many times a run."""


class _Timed(Exception):
    """Ends the run, and carries its estimated seconds."""


class _Sampler(Hook):
    priority = "LOWEST"

    def before_train_epoch(self, runner: Runner) -> None:
        loop, steps = runner.train_loop, runner.max_iters
        phases: dict[Any, list[int]] = defaultdict(list)
        for step in range(steps):
            loop.method.refresh(step, lambda *_: iter(()))
            phases[loop.method.phase].append(step)
        seconds = sum(len(phase) * self._step_seconds(loop, phase[0] + 1) for phase in phases.values())
        start = now()
        for step in range(steps // 2, steps // 2 + steps // STRETCHES):
            loop.method.refresh(step, loop.read_unlabeled)
        raise _Timed(seconds + (now() - start) * (STRETCHES - 1))

    def _step_seconds(self, loop: Any, first: int) -> float:
        loop._iter, seconds = first, []
        for canvases in islice(loop.dataloader.from_step(first), WARM_UP + TIMED):
            start = now()
            loop._run_iter(canvases, StopRequest())
            seconds.append(now() - start)
        return median(seconds[WARM_UP:])


def estimate_minutes(cell: Cell, work_dir: Path) -> float:
    config = prepared_config(replace(cell, start_from=None), work_dir)
    config.log_level = "ERROR"
    config.default_hooks.checkpoint = None
    config.experiment_name = config.visualizer.name = uuid.uuid4().hex  # mmengine keeps loggers by name
    runner = Runner.from_cfg(config)
    runner.register_hook(_Sampler())
    try:
        runner.train()
    except _Timed as timed:
        return timed.args[0] / 60
    raise AssertionError("the run was not stopped")
