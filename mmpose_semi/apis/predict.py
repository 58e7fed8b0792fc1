"""Keypoints for images, folders, videos and boxes."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ..console import progress
from ..data import Frame, Skeleton
from ..drawing import draw_pose
from ..formats.deeplabcut import DEFAULT_SCORER
from ..formats.files import check_output
from ..formats.predictions import prediction_writer, uncertainty_file
from ..formats.sources import Sources
from ..formats.video import video_writer
from ..options import takes
from ..runs.work_folder import WorkFolder
from .load import load_for_command
from .options import PredictOptions

DRAWN_FROM = 0.2
"""The score from which a keypoint is drawn."""


@takes(PredictOptions)
def predict(options: PredictOptions) -> int:
    """Write keypoints to ``out``, in the format that its extension names. Returns the number of subjects.

    The arguments are the options of ``mmpose-semi predict``.
    """
    sources, run = Sources.find([options.source], options.images), WorkFolder.around(options.work_dir)
    inputs = [*sources.files, *map(Path, options.detector or ()), *(run.records if run else ())]
    has_side_table = options.uncertainty and Path(options.out).suffix.lower() != ".json"
    for path in filter(None, (options.out, options.render, uncertainty_file(options.out) if has_side_table else None)):
        check_output(path, inputs, options.overwrite)
    model = load_for_command(options.work_dir, options)
    frames, header = model.stream(sources, uncertainty=options.uncertainty), sources.header()

    count = 0
    with ExitStack() as stack:
        scorer = model.description.scorer or DEFAULT_SCORER
        write = stack.enter_context(prediction_writer(options.out, model.skeleton, scorer))
        append = (
            stack.enter_context(video_writer(options.render, header.fps, True, header.pixel_aspect))
            if options.render
            else None
        )
        update = stack.enter_context(progress("Predicting"))
        for done, frame in enumerate(frames, 1):
            name = frame.number if len(sources) == 1 and frame.number is not None else frame.address
            write(name, frame.id or 0, frame.instances)
            count += len(frame.instances)
            if append:
                append(_drawn(frame, model.skeleton))
            update(done, header.frames)
    return count


def _drawn(frame: Frame, skeleton: Skeleton) -> np.ndarray | None:
    for subject in frame.instances:
        draw_pose(frame.picture, subject.scored_xy, skeleton, DRAWN_FROM)
    return frame.pixels
