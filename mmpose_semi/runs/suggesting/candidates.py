"""The frames of new videos that are worth rating."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from ...console import progress, say
from ...data import Frame
from ...errors import UserError
from ...evaluation.troubles import Trouble, troubles_in
from ...formats.sources import video_frames
from ...formats.video import video_info
from ...inference import Model

TRACKED, CLIP, STRETCH = 4000, 40, 10
"""So many frames of all videos are tracked, in evenly spread clips. The worst of each stretch is a candidate."""


def troubled_frames(model: Model, videos: list[Path], count: int) -> Iterator[tuple[Frame, bool]]:
    """Each with a box for its subjects, the lost ones too, and whether tracking failed in it."""
    for video in videos:
        try:
            yield from _of_video(model, video, math.ceil(3 * count / len(videos)), TRACKED // len(videos))
        except UserError as error:
            say(f"Skipping {error}")


def _of_video(model: Model, video: Path, fewest: int, tracked: int) -> Iterator[tuple[Frame, bool]]:
    clips = math.ceil(max(tracked, fewest * STRETCH) / CLIP)
    length = video_info(video).frames or clips * CLIP
    starts = sorted({CLIP * (clip * math.ceil(length / CLIP) // clips) for clip in range(clips)})
    numbers, stretch = (
        [start + step for start in starts for step in range(CLIP)],
        max(1, min(STRETCH, length // fewest)),
    )
    frames = video_frames(video, numbers, model.description.bits)
    troubles = troubles_in(model.follow(frames, model.locator_for(video), raw=True, pixels=False))
    with progress(f"Tracking {video.name}") as update:
        for done, (_, own) in enumerate(groupby(troubles, lambda one: (one.frame.number or 0) // stretch), 1):
            yield from _candidate(max(own, key=lambda trouble: trouble.weight))
            update(done * stretch, min(length, len(numbers)))


def _candidate(trouble: Trouble) -> Iterator[tuple[Frame, bool]]:
    if trouble.frame.width and (subjects := [*trouble.frame.instances, *trouble.lost]):
        yield replace(trouble.frame, instances=subjects), trouble.failed
