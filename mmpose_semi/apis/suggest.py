"""The frames most worth labelling next."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..console import say
from ..data import Box, Frame, Instance, Labels
from ..data.same_picture import KnownPictures, Look
from ..errors import UserError
from ..formats.files import read_json, write_text
from ..formats.sources import decoded
from ..formats.suggestions import write_suggestions
from ..options import takes
from ..runs.stored_frames import stored_frames
from ..runs.work_folder import WorkFolder
from .load import load_for_command
from .options import ModelOptions, SuggestOptions

CANDIDATES = 1000
"""How many frames of the pool are rated, or ten for each one asked for if that is more."""


@takes(SuggestOptions)
def suggest(options: SuggestOptions) -> Path:
    """Write ``count`` frames of the run's pool to ``out``, with predictions filled in. Returns the label file.

    Frames that are labelled, or that an earlier call on this work folder gave, are not suggested.
    """
    folder, count = WorkFolder.around(options.work_dir) or WorkFolder(options.work_dir), options.count
    record = folder.record()
    if count < 1:
        raise UserError("--count must be at least 1.")
    if Path(options.out).is_file():
        raise UserError(f"{options.out}: is a file. Give --out a folder.")
    if not (pool := stored_frames(folder, "unlabeled")):
        raise UserError(f"{options.work_dir}: the run had no unlabelled data to choose from. Train with --unlabeled.")
    model = load_for_command(options.work_dir, ModelOptions(device=options.device))
    given = set(read_json(folder.suggested) if folder.suggested.exists() else ())
    labeled = stored_frames(folder, "labeled")
    known = KnownPictures(Look(frame.picture) for frame in decoded(labeled, "Reading the labelled images"))

    covered = decoded([*labeled, *(frame for frame in pool if frame.id in given)], "Reading", CANDIDATES // 4)
    covered_features = [_least_certain(frame).features for frame in model.estimate(covered, uncertainty=True)]
    rated = decoded([frame for frame in pool if frame.id not in given], "Rating", max(CANDIDATES, 10 * count))
    new = (frame for frame in rated if not known.find(frame.picture))
    candidates = [frame.without_pixels() for frame in model.estimate(new, uncertainty=True)]
    worst = list(map(_least_certain, candidates))
    picks = pick_uncertain_and_unlike(
        [one.features for one in worst], list(map(_doubt, worst)), covered_features, count
    )
    if 0 < len(picks) < count:
        say(f"Only {len(picks)} frames are left to suggest.")

    chosen = [candidates[pick] for pick in picks]
    if record.teacher_is_best:  # fewer points to correct
        model = load_for_command(folder.path, ModelOptions(device=options.device, accurate=True))
    filled_in = (
        one for frame in model.estimate(decoded(chosen, "Writing")) for one in _as_labels(frame, record.whole_frames)
    )
    project = Labels(model.skeleton, [], record.label_format, scorer=record.scorer, schema=record.schema)
    file = write_suggestions(filled_in, project, options.out)
    write_text(folder.suggested, json.dumps(sorted(given | {frame.id for frame in chosen})))
    return file


def _as_labels(frame: Frame, whole_frames: bool) -> Iterator[Frame]:
    """Framed as the labelled images are, which may be parts of their videos' frames."""
    if not whole_frames:
        yield replace(frame, instances=[_inside(one, frame, one.bounds.inside(frame.size)) for one in frame.instances])
        return
    for subject in frame.instances:
        part = frame.with_pixels(subject.bounds.cut_from(frame.picture))
        moved = replace(subject, keypoints=subject.keypoints - (subject.bounds.x, subject.bounds.y, 0))
        yield replace(part, instances=[_inside(moved, part, None)])


def _inside(subject: Instance, frame: Frame, box: Box | None) -> Instance:
    """A point at 0, 0 would be read back as no point."""
    return Instance(subject.keypoints.clip(0.1, (frame.width - 1, frame.height - 1, 2)), box, scores=subject.scores)


def _doubt(subject: Instance) -> float:
    """The mean uncertainty, in sizes of the box."""
    return subject.spread / max(subject.bounds.width, subject.bounds.height)


def _least_certain(frame: Frame) -> Instance:
    return max(frame.instances, key=_doubt)


def pick_uncertain_and_unlike(looks: list, doubts: list[float], covered: list, count: int) -> list[int]:
    """Greedily, the greatest product of doubt and distance from everything labelled or picked.

    Doubt counts by its rank, so that a few frames with nothing in them do not take every place.
    """
    if not looks:
        return []
    points = np.array([*looks, *covered])
    points -= points.mean(0)
    points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-9
    own, others = points[: len(looks)], points[len(looks) :]
    rank = (np.argsort(np.argsort(doubts)) + 1) / len(doubts)
    distance, picks = 1 - (own @ others.T).max(1, initial=-1), []
    for _ in range(min(count, len(looks))):
        picks.append(int((rank * distance).argmax()))
        distance = np.minimum(distance, (1 - own @ own[picks[-1]]).clip(0))
        distance[picks] = -1
    return picks
