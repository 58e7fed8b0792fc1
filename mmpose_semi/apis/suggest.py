"""The frames most worth labelling next."""

import json
import os
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..formats.files import PathLike, read_json, write_text
from ..formats.records import Instance
from ..formats.suggestions import Suggestion, write_suggestions
from .console import say
from .pool import KnownImages, read_frames_of, readable
from .predictor import Predictor, Subject
from .work_folder import WorkFolder

CANDIDATES = 1000
"""How many frames of the pool are rated, or ten for each one asked for if that is more."""


def suggest(work_dir: PathLike, count: int, out: PathLike) -> Path:
    """Write ``count`` frames of the run's pool to ``out``, with predictions filled in. Returns the label file.

    Frames that are labelled, or that an earlier call on this work folder gave, are not suggested.
    """
    folder = WorkFolder(work_dir)
    record = folder.record()
    if count < 1:
        raise UserError("--count must be at least 1.")
    if not folder.pool.exists():
        raise UserError(f"{work_dir}: the run had no unlabelled data to choose from. Train with --unlabeled.")
    if not folder.model.checkpoint.exists():
        raise UserError(f"{work_dir}: the run has not finished. Run 'mmpose-semi train' again with --resume.")
    predictor, pool = Predictor(folder.model), read_frames_of(folder, folder.pool)
    given = set(read_json(folder.suggested) if folder.suggested.exists() else ())
    labeled = read_frames_of(folder, folder.labeled)
    known = KnownImages([frame.path for frame in labeled if os.path.exists(frame.path)])

    covered = readable([*labeled, *(frame for frame in pool if frame.image_id in given)], CANDIDATES // 4, "Reading")
    covered_looks = [_least_certain(found).looks for _, found in predictor(covered, True)]
    rated = readable([frame for frame in pool if frame.image_id not in given], max(CANDIDATES, 10 * count), "Rating")
    candidates = [(frame.copy(), found) for frame, found in predictor((f for f in rated if f not in known), True)]
    worst = [_least_certain(found) for _, found in candidates]
    picks = pick_uncertain_and_unlike([one.looks for one in worst], list(map(_doubt, worst)), covered_looks, count)
    if 0 < len(picks) < count:
        say(f"Only {len(picks)} frames are left to suggest.")

    def suggestion(index: int) -> Suggestion:
        frame, subjects = candidates[index]
        pixels, instances = frame.copy().pixels, []
        for subject, box in zip(subjects, frame.boxes or (), strict=True):
            xy = subject.xy.clip(0, np.array(pixels.shape[1::-1]) - 1)
            keypoints = np.column_stack([xy, np.full(len(xy), 2)])
            instances.append(Instance(keypoints, None if record.whole_frames else box.clipped))
        return Suggestion(frame.name, pixels, instances)

    file = write_suggestions(map(suggestion, picks), predictor.skeleton, out, record.label_format, record.scorer)
    write_text(folder.suggested, json.dumps(sorted(given | {candidates[index][0].image_id for index in picks})))
    return file


def _doubt(subject: Subject) -> float:
    """The mean uncertainty, in sizes of the box."""
    assert subject.box is not None
    return subject.spread / max(subject.box[2:])


def _least_certain(subjects: list[Subject]) -> Subject:
    return max(subjects, key=_doubt)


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
