"""Fits each model's likelihood to its validation images, and tries smoothing on them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..data import Frame
from ..data.same_picture import Look
from ..errors import UserError
from ..evaluation import Matched
from ..evaluation.calibration import fit_likelihood, outcomes
from ..formats.images import read_image
from ..formats.sources import video_frames
from ..inference import Model
from ..inference.smoothing import smoothed
from ..inference.tuning import Tuning

CLIPS = 40
"""Smoothing is tried on so many validation images at most."""


def tune(model: Model, validation: Sequence[Matched], pool: Sequence[Frame]) -> Tuning:
    tuning = Tuning(*fit_likelihood(*outcomes(validation)))
    model.description = replace(model.description, tuning=tuning)
    return tuning._replace(smooths=bool(model.locator) and sum(_gains_of_smoothing(model, validation, pool)) > 0)


def _gains_of_smoothing(model: Model, validation: Sequence[Matched], pool: Sequence[Frame]) -> Iterator[float]:
    clips = ((picture, clip) for picture in validation if (clip := _clip_around(picture.frame, pool)))
    for _, (picture, clip) in zip(range(CLIPS), clips, strict=False):
        raw = list(model.follow(clip, model.locator, raw=True))
        before, after = (replace(picture, predictions=own[1].instances).errors for own in (raw, list(smoothed(raw))))
        both = np.isfinite(before) & np.isfinite(after)
        yield float((before[both] - after[both]).sum())


def _clip_around(image: Frame, pool: Sequence[Frame]) -> list[Frame]:
    """A labelled frame between its neighbours. DeepLabCut names the folder after the video, and the file by number."""
    video, number = image.video, image.number
    if not video and (digits := re.search(r"\d+$", image.path.stem)):
        namesakes = (frame.video for frame in pool if frame.video and frame.video.stem == image.path.parent.name)
        video, number = next(namesakes, None), int(digits[0])
    if not (video and number):
        return []
    try:
        clip = list(video_frames(video, range(number - 1, number + 2), image.bits))
    except UserError:  # the labels may have come without their video
        return []
    is_whole = len(clip) == 3 and all(frame.size == image.size for frame in clip)
    return clip if is_whole and Look(clip[1].picture).matches(Look(read_image(image.path, image.bits))) else []
