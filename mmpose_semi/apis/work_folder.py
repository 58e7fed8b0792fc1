"""The layout of what ``train`` leaves, which ``predict`` and ``suggest`` read."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..formats.files import PathLike, expecting, read_json, write_text
from ..formats.records import LabelFormat

FORMAT = 1


@dataclass(frozen=True)
class ExportedModel:
    config: Path
    checkpoint: Path
    onnx: Path

    @classmethod
    def inside(cls, folder: PathLike) -> "ExportedModel":
        return cls(Path(folder, "config.py"), Path(folder, "model.pth"), Path(folder, "model.onnx"))


@dataclass(frozen=True)
class RunRecord:
    """``run.json``.

    Attributes:
        request: What ``train`` was asked, with a digest for the labels, to compare with when resuming.
        summary: What was read and derived, as shown to the user.
        detector: Its config and checkpoint, and the class to keep.
    """

    request: dict[str, Any]
    summary: dict[str, str]
    whole_frames: bool
    detector: tuple[str, str, int] | None
    label_format: LabelFormat
    scorer: str | None


class WorkFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).absolute()
        self.config, self.report, self.data = self.path / "config.py", self.path / "report.html", self.path / "data"
        self.labeled, self.val, self.pool = (self.data / f"{name}.json" for name in ("labeled", "val", "unlabeled"))
        self.suggested = self.path / "suggested.json"
        self.model = ExportedModel.inside(self.path / "export")
        self._record, self._unfinished = self.path / "run.json", self.path / ".preparing"

    @property
    def control(self) -> "WorkFolder":
        return WorkFolder(self.path / "control")

    @property
    def holds_run(self) -> bool:
        return self._record.exists()

    def last_checkpoint(self) -> Path | None:
        """By name, as mmengine's ``last_checkpoint`` file does not survive moving the folder."""
        return max(self.path.glob("iter_*.pth"), key=lambda path: int(path.stem.removeprefix("iter_")), default=None)

    def record(self) -> RunRecord:
        if not self.holds_run:
            raise UserError(f"{self.path}: not a work folder of 'mmpose-semi train'. Give the one from --work-dir.")
        with expecting("the record of a run", self._record):
            fields = read_json(self._record)
            if fields.pop("format") > FORMAT:
                raise UserError(f"{self._record}: written by a newer mmpose_semi. Upgrade it.")
            return RunRecord(**fields)

    def write_record(self, record: RunRecord) -> None:
        write_text(self._record, json.dumps({"format": FORMAT, **asdict(record)}, indent=2))

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """Claims an empty folder. Unless the block writes a record, nothing is left to block the next attempt."""
        self._clear_unfinished()
        if self.holds_run:
            raise UserError(f"{self.path}: holds an earlier run. Pass --resume, or choose another --work-dir.")
        if self.path.exists() and (self.path.is_file() or any(self.path.iterdir())):
            raise UserError(f"{self.path}: is not an empty folder. Choose another --work-dir.")
        existed = self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        self._unfinished.touch()
        try:
            self.data.mkdir()
            yield
        finally:
            self._clear_unfinished()
            if not existed and not any(self.path.iterdir()):
                self.path.rmdir()

    def _clear_unfinished(self) -> None:
        if self._unfinished.exists():
            if not self.holds_run:
                shutil.rmtree(self.data, ignore_errors=True)
                for config in (self.config, self.control.config):
                    config.unlink(missing_ok=True)
            self._unfinished.unlink()
