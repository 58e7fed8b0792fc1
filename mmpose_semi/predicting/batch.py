"""Many recordings into a folder. Any number of processes may work on it at once, and go on after a kill."""

import json
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..console import say
from ..data import Frame
from ..errors import UserError
from ..formats.files import PARTIAL_PREFIX, file_digest, read_json, write_text
from ..formats.pages import write_page
from ..formats.sources import Sources
from ..inference import Model
from .output import Output, Settings
from .summary import Summary

PAGE = "summary.html"
_NOTES, _SAMPLED_BLOCKS, _PAGE_SECONDS = ".notes", 64, 60


@dataclass(frozen=True)
class Batch:
    """Beside each table, a hidden note says what it was made from, and what looked wrong.

    Attributes:
        made_with: What else than the model's weights and the settings decides the result.
    """

    folder: Path
    suffix: str
    renders: Path | None
    settings: Settings
    overwrite: bool
    made_with: dict[str, Any]

    def run(self, model: Model, given: Sequence[tuple[Path, Sources]], inputs: list[Path]) -> int:
        """Returns the number of poses written now."""
        recordings, count, failures = named_recordings(given), 0, []
        made_with = dict(
            self.made_with, **asdict(self.settings), model=file_digest(model.files.checkpoint, _SAMPLED_BLOCKS)
        )
        page_due = 0.0
        for number, (name, sources) in enumerate(recordings.items(), 1):
            note = self.folder / _NOTES / f"{name}{self.suffix}.json"
            note.parent.mkdir(parents=True, exist_ok=True)
            try:
                with FileLock(note.with_suffix(".lock"), timeout=0):
                    title = f"{name} ({number} of {len(recordings)})"
                    count += self._predict(model, sources, name, title, note, made_with, inputs)
            except Timeout:
                say(f"{name}: another process is at it.")
            except UserError as error:
                say(f"Skipping {error}")
                failures.append(error)
            if time.monotonic() > page_due or number == len(recordings):
                self._write_page()
                page_due = time.monotonic() + _PAGE_SECONDS
        if len(failures) == len(recordings):
            raise failures[-1]
        say(f"Summary: {self.folder / PAGE}")
        return count

    def _predict(
        self, model: Model, sources: Sources, name: str, title: str, note: Path, made_with: Any, inputs: list[Path]
    ) -> int:
        output = Output(
            self.folder / f"{name}{self.suffix}", self.renders and self.renders / f"{name}.mp4", self.settings
        )
        origin = dict(
            made_with, source=[file_digest(file, _SAMPLED_BLOCKS) for file in sources.files if file.is_file()]
        )
        origin = json.loads(json.dumps(origin, default=str))
        is_ours = note.exists() and read_json(note).get("origin") == origin
        if is_ours and not self.overwrite and all(file.exists() for file in output.files):
            say(f"{name}: is finished.")
            return 0
        output.check(inputs, self.overwrite or is_ours)
        summary = Summary(model.skeleton, model.description.bits)

        def noted(frames: Iterable[Frame]) -> Iterator[Frame]:
            yield from summary.watch(frames)
            figures = summary.figures()
            for file in output.files:  # or a kill just now would leave the new note beside an old table
                file.unlink(missing_ok=True)
            write_text(note, json.dumps(dict(name=name, origin=origin, **figures)))

        try:
            return output.write(model, sources, title, noted)
        except UserError as error:
            if not output.table.exists():
                write_text(note, json.dumps(dict(name=name, error=str(error))))
            raise

    def _write_page(self) -> None:
        with FileLock(self.folder / _NOTES / ".page.lock"):
            files = sorted((self.folder / _NOTES).rglob(f"*{self.suffix}.json"))
            notes = [read_json(file) for file in files if not file.name.startswith(PARTIAL_PREFIX)]
            notes = [
                note for note in notes if "error" in note or (self.folder / f"{note['name']}{self.suffix}").exists()
            ]
            write_page(self.folder / PAGE, "predicting/summary.html", name=self.folder.absolute().name, notes=notes)


def named_recordings(given: Sequence[tuple[Path, Sources]]) -> dict[str, Sources]:
    """Each video, and each folder's images. A name is the path below what was given, with more of it for namesakes."""
    found: dict[Path, tuple[int, Sources]] = {}
    for root, sources in given:
        root, by_folder = Path(os.path.abspath(root)), defaultdict(list)
        for frame in sources.stills:
            by_folder[Path(os.path.abspath(frame.path)).parent if root.is_dir() else root].append(frame)
        own = {Path(os.path.abspath(video)): Sources(videos=[video]) for video in sources.videos}
        own |= {folder: replace(sources, stills=stills, videos=[]) for folder, stills in by_folder.items()}
        for path, recording in own.items():
            found.setdefault(path, (max(1, len(path.parts) - len(root.parts)), recording))
    depths = {path: depth for path, (depth, _) in found.items()}
    bare = {path: path.with_suffix("") if path.is_file() else path for path in found}
    twins = Counter(str(path).casefold() for path in bare.values())  # such as a.mp4 and a.avi
    paths = {path: short if twins[str(short).casefold()] == 1 else path for path, short in bare.items()}
    while True:
        names = {path: "/".join(paths[path].parts[1:][-depth:]) for path, depth in depths.items()}
        uses = Counter(map(str.casefold, names.values()))
        if not (
            namesakes := [
                path for path, name in names.items() if uses[name.casefold()] > 1 and depths[path] < len(path.parts)
            ]
        ):
            return {names[path]: recording for path, (_, recording) in found.items()}
        for path in namesakes:
            depths[path] += 1
