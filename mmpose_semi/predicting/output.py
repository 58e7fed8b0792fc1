"""One table, and its rendered video."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ..console import progress
from ..data import Frame
from ..drawing import draw_subjects
from ..formats.deeplabcut import DEFAULT_SCORER
from ..formats.files import check_output
from ..formats.predictions import prediction_writer, uncertainty_file
from ..formats.sources import Sources
from ..formats.video import video_writer
from ..inference import Model


@dataclass(frozen=True)
class Settings:
    """What decides the predictions, besides the model."""

    uncertainty: bool
    subjects: int | None
    raw: bool


@dataclass(frozen=True)
class Output:
    table: Path
    render: Path | None
    settings: Settings

    @property
    def files(self) -> list[Path]:
        has_side_table = self.settings.uncertainty and self.table.suffix.lower() in (".csv", ".h5")
        return [self.table, *filter(None, (self.render, uncertainty_file(self.table) if has_side_table else None))]

    def check(self, inputs: Iterable[Path], overwrite: bool) -> None:
        for path in self.files:
            check_output(path, inputs, overwrite)

    def write(
        self,
        model: Model,
        sources: Sources,
        title: str = "Predicting",
        watched: Callable[[Iterable[Frame]], Iterable[Frame]] = iter,
    ) -> int:
        """Returns the number of poses. ``watched`` hands the frames on, and ends before any file appears."""
        frames = model.stream(sources, **vars(self.settings), pixels=self.render is not None)
        header, count, subjects = sources.header(), 0, self.settings.subjects or model.subjects
        scorer = model.description.scorer or DEFAULT_SCORER
        with ExitStack() as stack:
            write = stack.enter_context(
                prediction_writer(self.table, model.skeleton, scorer, len(sources) == 1, subjects)
            )
            append = self.render and stack.enter_context(
                video_writer(self.render, header.fps, True, header.pixel_aspect)
            )
            update = stack.enter_context(progress(title))
            for done, frame in enumerate(watched(frames), 1):
                write(frame)
                count, subjects = count + len(frame.instances), max(subjects, len(frame.instances))
                if append:
                    append(None if frame.pixels is None else draw_subjects(frame, model.skeleton, subjects > 1))
                update(done, header.frames)
        return count
