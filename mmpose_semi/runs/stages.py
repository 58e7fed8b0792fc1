"""A run is a list of stages. Each trains an ordinary config from its last checkpoint, and ends in a model."""

import gc
import logging
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from mmengine import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..compat.devices import training_on
from ..console import progress, quietly, say
from ..datasets.pipelines import Spec
from ..errors import UserError
from ..formats.files import write_text
from ..models.config_files import config_text, read_config, without_pretrained
from .exporting import write_export
from .team import by_first, has_others
from .work_folder import StageFolder


@dataclass(frozen=True)
class Stage:
    """A stage that has ended is not trained again.

    Attributes:
        configure: Gives the config, if the folder has none yet.
        goes_on_from: A stage that ran the first steps of the same config.
    """

    title: str
    folder: StageFolder
    configure: Callable[[], Spec] | None = None
    goes_on_from: StageFolder | None = None

    def run(self, device: torch.device) -> None:
        folder = self.folder
        by_first(self._write_config)
        if folder.model.checkpoint.exists() and not folder.checkpoints():  # they were deleted, to save space
            return
        config = read_config(folder.config)
        if max(folder.checkpoints(), default=0) < _last_step(config):
            self._train(config, device)
            gc.collect()  # a runner refers to itself, and holds the decoded data
        if not (checkpoints := folder.checkpoints()):
            raise UserError(f"{folder.config}: saves no checkpoint, so there is no model. Keep its checkpoint hook.")
        last = checkpoints[max(checkpoints)]
        by_first(lambda: write_export(folder.config, last, folder.model, onnx=folder.model.onnx.exists()))

    def _write_config(self) -> None:
        if self.configure and not self.folder.config.exists():
            write_text(self.folder.config, config_text(self.configure()))

    def _train(self, config: Config, device: torch.device) -> None:
        # mmengine keeps one logger and one visualiser a name for the life of the process.
        config.experiment_name = config.visualizer.name = f"run_{uuid.uuid4().hex[:8]}"
        config.work_dir = str(self.folder.path)
        config.launcher = "pytorch" if has_others() else "none"
        if checkpoints := self.folder.checkpoints() or (self.goes_on_from.checkpoints() if self.goes_on_from else {}):
            config.model.pop("init_from", None)
            config.update(resume=True, load_from=str(checkpoints[max(checkpoints)]))
            config.model.estimator = without_pretrained(config.model.estimator)
        with progress(self.title) as update, quietly(), training_on(device):
            runner = _Runner.from_cfg(config)
            runner.register_hook(_Progress(update))
            runner.logger.addHandler(_Notices())
            runner.train()


def _last_step(config: Config) -> int:
    return config.train_cfg.get("stop_after") or config.train_cfg.max_iters


class _Progress(Hook):
    def __init__(self, update: Callable[[int, int], None]) -> None:
        self.update = update

    def after_train_iter(self, runner: Runner, *arguments: Any, **options: Any) -> None:
        self.update(runner.iter + 1, _last_step(runner.cfg))


class _Notices(logging.Handler):
    """Shows this package's warnings. mmengine's own stay in the log."""

    def emit(self, record: logging.LogRecord) -> None:
        if message := getattr(record, "for_command", None):
            say(f"Warning: {message}.")


class _Runner(Runner):
    def dump_config(self) -> None:
        """mmengine would write over the folder's config.py, and not atomically. The log holds a copy."""
