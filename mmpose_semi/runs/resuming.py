"""Deciding whether a run begins or goes on, and following a project that has moved."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..formats.files import write_text
from ..models.config_files import config_text, plain_values, read_config
from .given import Given
from .identity import changes
from .options import TrainOptions
from .prepare import prepare
from .stored_frames import relink_images
from .work_folder import WorkFolder


def begin_or_go_on(folder: WorkFolder, options: TrainOptions) -> None:
    """A run that has saved no weights has nothing to lose, and is begun again unless it can be resumed."""
    began = time.perf_counter()
    if folder.has_training_to_lose and not (folder.holds_run and options.resume):
        raise UserError(f"{folder.path}: holds an earlier run. Pass --resume, or choose another --work-dir.")
    if folder.holds_run and options.resume:
        with tempfile.TemporaryDirectory() as frames_dir:
            given = Given.read(options, Path(frames_dir))
        changed = changes(folder.record().identity, given)
        if not changed:
            _follow_move(folder, given)
            return
        if folder.has_training_to_lose:
            raise UserError(
                f"{folder.path}: was begun with other {', '.join(changed)}. Resume it as it began, "
                "or go on from its model with --from and a new --work-dir."
            )
    with folder.preparing(options.inputs):
        prepare(folder, Given.read(options, folder.data), began)


def _follow_move(folder: WorkFolder, given: Given) -> None:
    known = [*(image.path.parent for image in given.labels.images[:1]), *given.options.inputs]
    relink_images(folder, known)
    if (record := folder.record()).detector != given.detector:
        replace(record, detector=given.detector).write(folder.record_file)
    for stage in folder.stages:
        if stage.config.exists():
            before = plain_values(read_config(stage.config))
            old_home = Path(before["train_dataloader"]["dataset"]["labeled"]["data_root"]).parent
            config = _rehomed(before, old_home, folder.path)
            if stage not in (folder.first_teacher, folder.teacher) and given.base and given.base.checkpoint:
                config["load_from"] = str(given.base.checkpoint)
            if config != before:
                write_text(stage.config, config_text(config))


def _rehomed(setting: Any, old: Path, new: Path) -> Any:
    if isinstance(setting, dict):
        return {key: _rehomed(value, old, new) for key, value in setting.items()}
    if isinstance(setting, str) and Path(setting).is_relative_to(old):
        return str(new / Path(setting).relative_to(old))
    return setting
