"""The layout of what ``train`` leaves, and who may write to it."""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from ..errors import UserError
from ..formats.files import PARTIAL_PREFIX, WORK_FOLDER_MARKS, PathLike, atomic_path, read_json, write_text
from ..inference.description import Description, ExportedModel, History, Role
from ..inference.own_locator import LearntLocator
from ..inference.tuning import Tuning
from ..models.weights import read_checkpoint
from .record import RunRecord

_STAGES = "scout", "first_teacher", "teacher", "control"
_CHECKPOINT = re.compile(r"iter_(\d+)\.pth")
_LOG_FOLDER = re.compile(r"\d{8}_\d{6}")


class StageFolder:
    """One training: an ordinary config, its checkpoints and logs, and the model that it ends in."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).absolute()
        self.config = self.path / "config.py"
        self.model = ExportedModel.inside(self.path / "export")

    def checkpoints(self) -> dict[int, Path]:
        """By step. mmengine's ``last_checkpoint`` file does not survive moving the folder."""
        return {int(found[1]): path for path in self.path.glob("iter_*") if (found := _CHECKPOINT.fullmatch(path.name))}

    def delete_checkpoints(self) -> None:
        for checkpoint in self.checkpoints().values():
            checkpoint.unlink()

    @property
    def has_weights(self) -> bool:
        return bool(self.checkpoints()) or self.model.checkpoint.exists()


class WorkFolder(StageFolder):
    """The main stage's folder, which also holds the data and the other stages."""

    def __init__(self, path: PathLike) -> None:
        super().__init__(path)
        self.report, self.suggested, self.data = (
            self.path / name for name in ("report.html", "suggested.json", "data")
        )
        self.record_file, self._unfinished = (self.path / name for name in WORK_FOLDER_MARKS)
        self.scout, self.first_teacher, self.teacher, self.control = (StageFolder(self.path / name) for name in _STAGES)
        self._history, self._lock = self.data / "history.json", self.path / ".lock"
        self._locator = self.data / "locator.pth"

    @classmethod
    def around(cls, path: PathLike) -> "WorkFolder | None":
        """The run whose own folder this is, or that of one of its stages or of their exports."""
        path = Path(path).resolve()
        stage = path.parent if path.name == "export" else path
        candidates = path, stage.parent if stage.name in _STAGES else stage
        return next((folder for folder in map(cls, candidates) if folder.holds_run), None)

    def file_of(self, role: Role) -> Path:
        """A COCO file. Only the labelled one always exists."""
        return self.data / f"{role}.json"

    def crops_of(self, role: Role) -> Path:
        """What a run with its own locator trains and validates on, in the place of ``file_of``."""
        return self.data / f"{role}_crops.json"

    @property
    def stages(self) -> list[StageFolder]:
        return [self.scout, self.first_teacher, self.teacher, self, self.control]

    @property
    def best(self) -> StageFolder:
        """The stage whose model ``--accurate`` takes."""
        name = self.record().best
        return next(stage for stage in self.stages if self.name_of(stage.path) == name)

    @property
    def has_training_to_lose(self) -> bool:
        """The scout's minute does not count."""
        return any(stage.has_weights for stage in self.stages if stage is not self.scout)

    @property
    def records(self) -> list[Path]:
        """The files without which the run could not be read."""
        return [self.record_file, self.suggested, *self.data.glob("*.json")]

    @property
    def holds_run(self) -> bool:
        return self.record_file.exists()

    def record(self) -> RunRecord:
        if not self.holds_run:
            raise UserError(f"{self.path}: not a work folder of 'mmpose-semi train'. Give the one from --work-dir.")
        return RunRecord.read(self.record_file)

    def description(self, stage: Path | None = None) -> Description:
        """Of the model of the stage in this folder."""
        record, history, name = self.record(), None, self.name_of(stage or self.path)
        if self._history.exists():
            history = {role: set(digests) for role, digests in read_json(self._history).items()}
        locator = LearntLocator.restored(read_checkpoint(self._locator)) if self._locator.exists() else None
        return Description(
            "located" if locator else "frames" if record.whole_frames else "boxes",
            record.detector,
            record.scorer,
            history,
            record.regions,
            record.bits,
            locator,
            Tuning(*record.tunings.get(name, ())),
            name.endswith("teacher") and record.teaching is not None and record.teaching.close_ups,
        )

    def name_of(self, stage: Path) -> str:
        return "export" if stage.resolve() == self.path.resolve() else stage.name

    def write_locator(self, locator: LearntLocator) -> None:
        with atomic_path(self._locator) as partial, partial.open("wb") as file:
            torch.save(locator.stored(), file)

    def write_history(self, history: History) -> None:
        write_text(self._history, json.dumps({role: sorted(digests) for role, digests in history.items()}))

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keeps other processes out. A folder in which no run came about is left as it was found."""
        existed, ours = self.path.exists(), self.holds_run or self._unfinished.exists()
        if existed and not ours and (self.path.is_file() or any(path != self._lock for path in self.path.iterdir())):
            raise UserError(f"{self.path}: is not an empty folder. Choose another --work-dir.")
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._lock, timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise UserError(f"{self.path}: another 'train' is running in it. Choose another --work-dir.") from None
        try:
            yield
        finally:
            if not self.holds_run:
                self._lock.unlink(missing_ok=True)
            lock.release()
            if not existed and not any(self.path.iterdir()):
                self.path.rmdir()

    @contextmanager
    def preparing(self, inputs: Sequence[Path]) -> Iterator[None]:
        """Clears a run that has no weights. Unless the block writes a record, nothing is left to block the next try."""
        assert not self.has_training_to_lose
        own = [path.resolve() for path in self._made_before_weights()]
        for path in inputs:
            if any(path.resolve().is_relative_to(made) for made in own):
                raise UserError(f"{path}: is part of the run that would be replaced. Choose another --work-dir.")
        self._unfinished.touch()
        self._clear()
        try:
            self.data.mkdir()
            yield
        finally:
            if not self.holds_run:
                self._clear()
            self._unfinished.unlink()

    def _made_before_weights(self) -> list[Path]:
        logs = (path for path in self.path.iterdir() if _LOG_FOLDER.fullmatch(path.name))
        return [
            self.record_file,
            self.config,
            self.data,
            self.scout.path,
            self.first_teacher.path,
            self.teacher.path,
            *logs,
            *self.path.glob(f"{PARTIAL_PREFIX}*"),
        ]

    def _clear(self) -> None:
        for path in self._made_before_weights():
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
