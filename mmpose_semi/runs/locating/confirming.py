"""The pool's subjects that the locator may learn from. In a video, the frames before and after have a say."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from ...console import progress, say
from ...data import Frame, Instance
from ...errors import UserError
from ...formats.files import evenly
from ...formats.sources import decoded, video_frames
from ...inference import Model
from ...inference.own_locator import MOST_SUBJECTS
from ...inference.tracking import Tracker

SURE = 0.35
"""Of the locator's score times the mean peak."""
_NEAR = 0.25
"""In sizes of the box: so near must a subject be in the frames on either side, to be filled in between them."""


def confirmed_frames(model: Model, pool: Sequence[Frame], most: int) -> Iterator[tuple[Frame, bool]]:
    """Frames with their pixels and their sure subjects, and whether those seem to be all."""
    learnt = model.description.locator
    assert learnt
    chosen = [replace(pool[pick], instances=[]) for pick in evenly(len(pool), most)]
    with progress("Finding the pool's subjects") as update:
        for done, clip in enumerate(_clips(model, chosen), 1):
            frame, sure = clip[len(clip) // 2], confirmed(clip)
            if sure:
                is_complete = len(sure) >= min(learnt.most, max(learnt.subjects, len(frame.instances)))
                yield replace(frame, instances=sure[:1] if learnt.most == 1 else sure), is_complete
            update(done, len(chosen))


def confirmed(clip: Sequence[Frame]) -> list[Instance]:
    """The subjects of a lone frame, or of the middle one of three, that are sure in most of them. The surest first.

    One that is sure on either side is taken even if it was missed in the middle: those teach the locator most.
    """
    if len(clip) == 1:
        return [subject for subject in clip[0].instances if subject.score >= SURE]
    before, now, after = (frame.named for frame in Tracker(0, trusts_all=True)(clip))
    subjects = []
    for name in dict.fromkeys([*now, *before]):
        sure = [own[name] for own in (before, now, after) if name in own and own[name].score >= SURE]
        if len(sure) > 1 and abs(sure[0].xy - sure[1].xy).mean() < _NEAR * max(sure[0].bounds[2:]):
            between = replace(sure[0], keypoints=(sure[0].keypoints + sure[1].keypoints) / 2)
            subjects.append(now[name] if name in now and now[name] in sure else between)
    return sorted(subjects, key=lambda one: -one.score)


def _clips(model: Model, frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    """With their poses. A video that has gone since has left its sampled frames."""
    for video, group in groupby(frames, lambda frame: frame.video if frame.video and frame.video.is_file() else None):
        own = list(group)
        try:
            yield from _of_video(model, video, own) if video else _of_stills(model, own)
        except UserError as error:
            say(f"Skipping {error}")


def _of_stills(model: Model, frames: list[Frame]) -> Iterator[list[Frame]]:
    return (
        [frame] for frame in model.find(decoded(frames, "Reading unlabelled images"), model.locator, most=MOST_SUBJECTS)
    )


def _of_video(model: Model, video: Path, frames: list[Frame]) -> Iterator[list[Frame]]:
    middles, clip = {frame.number or 0 for frame in frames}, list[Frame]()
    numbers = {middle + step for middle in middles for step in (-1, 0, 1)}
    for frame in model.find(video_frames(video, numbers, model.description.bits), model.locator, most=MOST_SUBJECTS):
        clip = [*clip[-2:], frame]
        if (middle := (frame.number or 0) - 1) in middles and clip[0].number == middle - 1 and clip[1].width:
            yield clip
