"""Keypoints for images, folders, videos and boxes."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ..drawing import draw_pose
from ..errors import UserError
from ..formats.deeplabcut import DEFAULT_SCORER
from ..formats.files import PathLike
from ..formats.predictions import prediction_writer
from ..formats.video import DEFAULT_FPS, read_frames, video_info
from ..formats.video_writer import video_writer
from .console import progress, say
from .detector import Detector
from .predictor import Predictor
from .sources import Frame, Sources, video_frames, whole_frame
from .work_folder import ExportedModel, WorkFolder

DRAWN_FROM = 0.2
"""The score from which a keypoint is drawn."""


def predict(
    work_dir: PathLike,
    source: PathLike,
    out: PathLike,
    *,
    images: PathLike | None = None,
    render: PathLike | None = None,
    detector: tuple[PathLike, PathLike] | None = None,
    detector_class: int = 0,
    uncertainty: bool = False,
    precision: str = "auto",
    overwrite: bool = False,
) -> int:
    """Write keypoints to ``out``, in the format that its extension names. Returns the number of subjects.

    Args:
        work_dir: A work folder of ``train``, or a folder that ``export`` wrote.
        images: The folder of the images of a COCO file.
        render: A video to draw the keypoints into.
        detector: An mmdet config and checkpoint. By default, the one that the run was trained with.
        uncertainty: Add each keypoint's spread in pixels over three more views.
        overwrite: Replace ``out`` and ``render`` if they exist.
    """
    folder, sources = WorkFolder(work_dir), Sources.find([source], images)
    is_export = not folder.holds_run and ExportedModel.inside(work_dir).checkpoint.exists()
    record = None if is_export else folder.record()
    model = ExportedModel.inside(work_dir) if is_export else folder.model
    if not model.checkpoint.exists():
        raise UserError(f"{work_dir}: the run has not finished. Run 'mmpose-semi train' again with --resume.")
    for path in filter(None, (out, render)):
        if Path(path).exists() and (not overwrite or Path(path).samefile(source)):
            raise UserError(f"{path}: exists. Choose another name{'' if overwrite else ', or pass --overwrite'}.")

    whole_frames = record is not None and record.whole_frames
    settings = (*detector, detector_class) if detector else record and record.detector
    if whole_frames and (detector or sources.crowded):
        raise UserError(f"{work_dir}: was trained on whole frames with one subject, so it cannot take several boxes.")
    if record and not whole_frames and not settings and sources.unboxed:
        raise UserError(
            f"{sources.unboxed}: has no boxes, and the model was trained on boxed subjects. "
            "Pass --detector CONFIG CHECKPOINT, or give a COCO .json with boxes."
        )
    detect = Detector(*settings) if settings and sources.unboxed else None
    predictor = Predictor(model, precision)

    def boxed(frames: Iterator[Frame]) -> Iterator[Frame]:
        for frame in frames:
            if detect and frame.boxes is None:
                frame.boxes = detect(frame.pixels, frame.path, frame.image_id)
            elif whole_frames or frame.boxes is None:
                frame.boxes = [whole_frame(frame, frame.pixels.shape[1::-1])]
            yield frame

    reader, count = _Reader(sources), 0
    with ExitStack() as stack:
        scorer = record and record.scorer or DEFAULT_SCORER
        write = stack.enter_context(prediction_writer(out, predictor.skeleton, scorer))
        append = stack.enter_context(video_writer(render, reader.fps)) if render else None
        update = stack.enter_context(progress("Predicting"))
        for done, (frame, subjects) in enumerate(predictor(boxed(iter(reader)), uncertainty), 1):
            write(reader.label(frame), frame.image_id, subjects)
            count += len(subjects)
            if append:
                for subject in subjects:
                    draw_pose(
                        frame.pixels, np.column_stack([subject.xy, subject.scores]), predictor.skeleton, DRAWN_FROM
                    )
                append(frame.pixels)
            update(done, reader.total)
    return count


class _Reader:
    """Decoded frames. Among several sources, a damaged one is named and passed over."""

    def __init__(self, sources: Sources) -> None:
        self.sources, self.alone = sources, len(sources.stills) + len(sources.videos) == 1
        self.total, self.fps = len(sources.stills), DEFAULT_FPS
        self._videos = []
        for video in sources.videos:
            try:
                info = video_info(video)
            except UserError as error:
                self._pass_over(error)
            else:
                self.total, self.fps = self.total + info.frames, info.fps
                self._videos.append(video)

    def label(self, frame: Frame) -> str | int:
        if frame.number is None:
            return str(frame.path)
        return frame.number if self.alone else f"{frame.path}:{frame.number}"

    def __iter__(self) -> Iterator[Frame]:
        count = 0
        for frame in map(Frame.copy, self.sources.stills):
            try:
                _ = frame.pixels
            except UserError as error:
                self._pass_over(error)
            else:
                count += 1
                yield frame
        next_id = len(self.sources.stills) + 1
        for video in self._videos:
            try:
                for frame in video_frames(video, read_frames(video)):
                    frame.image_id = frame.image_id if self.alone else next_id
                    count, next_id = count + 1, next_id + 1
                    yield frame
            except UserError as error:
                self._pass_over(error)
        if not count:
            raise UserError("none of the images or videos could be read. Check the path, or pass --images.")

    def _pass_over(self, error: UserError) -> None:
        if self.alone:
            raise error
        say(f"Skipping {error}")
