"""Running a model on labelled frames."""

from collections.abc import Iterator
from dataclasses import replace

from ..data import Frame, Instance, Labels
from ..evaluation import Matched
from ..formats.sources import decoded
from ..inference import Locator, Model
from ..inference.locators import WholeFrames


def matched_pictures(model: Model, labels: Labels, title: str, locator: Locator | None = None) -> list[Matched]:
    """Without a locator, a model of boxes gets the labels' own, or else ones around their keypoints."""
    if model.description.framing == "frames":
        locator = WholeFrames(model.description.regions)
    elif model.description.locator:
        locator = locator or model.locator
    truths = {frame.path: frame for frame in labels.images}

    def inputs() -> Iterator[Frame]:
        for frame in decoded(labels.images, title):
            boxes = [] if locator else [Instance(box=truth.usable_box(frame.size)) for truth in frame.instances]
            yield replace(frame, instances=boxes)

    is_located = locator is not None and not isinstance(locator, WholeFrames)
    return [
        Matched(truths[frame.path], frame.instances, labels.scoring, model.skeleton.sigmas, is_located)
        for frame in model.find(inputs(), locator)
    ]
