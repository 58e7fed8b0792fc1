"""Where the subjects are. Training's pool and every prediction are boxed here, so that both are framed alike."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ..data import Box, Frame, Instance

Locator = Callable[[Frame], list[Instance]]
"""Gives an instance with a box for each subject in a frame that holds its pixels."""


def whole_frame(frame: Frame) -> list[Instance]:
    return [Instance(box=Box(0, 0, *frame.size))]


def located(frames: Iterable[Frame], locator: Locator | None) -> Iterator[Frame]:
    """Boxes that come with a frame are kept, except for a model of whole frames, which has never seen a crop."""
    for frame in frames:
        if locator and (locator is whole_frame or not frame.instances):
            frame = replace(frame, instances=locator(frame))
        yield frame
