"""Runs a work folder's config with a progress bar in place of mmengine's log."""

import logging
import uuid
from collections.abc import Callable
from typing import Any

from mmengine import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner

from .console import progress, quietly, say
from .export import export
from .work_folder import WorkFolder

_ROUTINE_WARNINGS = ("deprecated", "do not match exactly", "registry")


class _Progress(Hook):
    def __init__(self, update: Callable[[int, int], None]) -> None:
        self.update = update

    def after_train_iter(self, runner: Runner, *arguments: Any, **options: Any) -> None:
        self.update(runner.iter + 1, runner.max_iters)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if not any(text in record.getMessage() for text in _ROUTINE_WARNINGS):
            say(f"Warning: {record.getMessage()}")


def fit(folder: WorkFolder, title: str) -> None:
    """Train from the last checkpoint, if there is one, and export."""
    with progress(title) as update, quietly():
        config = Config.fromfile(folder.config)
        # mmengine keeps one logger and one visualiser a name for the life of the process.
        config.experiment_name = config.visualizer.name = f"run_{uuid.uuid4().hex[:8]}"
        config.work_dir = str(folder.path)
        if checkpoint := folder.last_checkpoint():
            config.update(resume=True, load_from=str(checkpoint))
        runner = _Runner.from_cfg(config)
        runner.register_hook(_Progress(update))
        runner.logger.addHandler(_Warnings(logging.WARNING))
        runner.train()
        checkpoint = folder.last_checkpoint()
        assert checkpoint
        export(folder.config, checkpoint, folder.model.config.parent)


class _Runner(Runner):
    def dump_config(self) -> None:
        """mmengine would write over the folder's config.py, and not atomically. The log holds a copy."""
