"""The locator learns twice: from the labels before the pool is boxed, and at the end from the pool's poses too."""

from dataclasses import replace

import numpy as np

from ...compat.devices import resolve_device
from ...data import Labels
from ...data.body import Body
from ...formats.sources import decoded
from ...inference import Model
from ...inference.own_locator import LearntLocator
from ..given import Given
from ..options import TrainOptions
from ..settings import derive_rotation
from ..stored_frames import stored_frames, stored_labels
from ..work_folder import WorkFolder
from .confirming import confirmed_frames
from .learning import learn_to_locate
from .scenes import Scene

STEPS, FEWEST_STEPS, STEPS_A_MINUTE = 2000, 150, 150
_MOST_BYTES, _MOST_SCENES = 2**29, 1000
"""Of each stream's scenes."""


def locator_from_labels(given: Given, labels: Labels) -> LearntLocator:
    options, earlier = given.options, given.earlier.description.locator if given.earlier else None
    overhead = (derive_rotation(labels) if options.rotation is None else options.rotation) == 180
    counts = [len(image.instances) + image.other_subjects for image in labels.images]
    sides = sorted({max(image.size) for image in labels.images})
    body = earlier.body if earlier else Body.of(labels, overhead)
    learnt = LearntLocator(body, earlier.weights if earlier else {}, int(np.median(counts)), max(counts), sides)
    return _taught(learnt, [_labeled_scenes(labels, learnt)], options)


def locator_from_pool(folder: WorkFolder, model: Model, options: TrainOptions) -> LearntLocator:
    """The poses are better than the locator's own marks, and show which of those were no subject at all."""
    learnt = model.description.locator
    assert learnt

    scenes = [
        Scene.of(frame, learnt.body, is_complete)
        for frame, is_complete in confirmed_frames(model, stored_frames(folder, "unlabeled"), _fitting(learnt, options))
    ]
    labeled = _labeled_scenes(stored_labels(folder, "labeled"), learnt)
    return replace(_taught(learnt, [labeled, scenes], options), knows_pool=True)


def _labeled_scenes(labels: Labels, learnt: LearntLocator) -> list[Scene]:
    """A frame with fewer subjects than usual may have been labelled only in part."""
    return [
        Scene.of(frame, learnt.body, not frame.other_subjects and len(frame.instances) >= learnt.subjects)
        for frame in decoded(labels.images, "Reading the labelled images", _fitting(learnt))
    ]


def _fitting(learnt: LearntLocator, options: TrainOptions | None = None) -> int:
    """How many scenes fit into memory, and are worth finding for a short run."""
    most = min(_MOST_SCENES, _steps(options) // 4) if options else _MOST_SCENES
    return int(np.clip(_MOST_BYTES / 3 / (learnt.zoom * max(learnt.frame_sides)) ** 2, 10, most))


def _steps(options: TrainOptions) -> int:
    wanted = options.steps or (STEPS_A_MINUTE * options.minutes if options.minutes else STEPS)
    return int(np.clip(wanted, FEWEST_STEPS, STEPS))


def _taught(learnt: LearntLocator, groups: list[list[Scene]], options: TrainOptions) -> LearntLocator:
    device = resolve_device(options.device)
    weights = learn_to_locate(groups, learnt.body.turns, _steps(options), options.seed, device, learnt.weights)
    return replace(learnt, weights=weights)
