"""The frames most worth labelling next."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ..console import say
from ..data import Box, Frame, Instance, Labels
from ..data.same_picture import KnownPictures, Look
from ..errors import UserError
from ..formats.files import listed, read_json, write_text
from ..formats.sources import Sources, decoded, reread
from ..formats.suggestions import write_suggestions, write_unlabeled
from ..inference import Model
from ..inference.description import ExportedModel
from ..inference.locators import located
from ..options import takes
from ..runs.stored_frames import stored_frames
from ..runs.suggesting.candidates import troubled_frames
from ..runs.suggesting.first_set import varied_frames
from ..runs.suggesting.picking import pick_frames
from ..runs.work_folder import WorkFolder
from .load import load_for_command
from .options import ModelOptions, SuggestOptions

CANDIDATES = 1000
"""How many frames of the pool are rated, or ten for each one asked for if that is more."""


@takes(SuggestOptions)
def suggest(options: SuggestOptions) -> Path:
    """Write ``count`` frames to ``out``, with predictions filled in. Returns the label file.

    Frames that are labelled, or that an earlier call on this work folder gave, are not suggested. Given recordings in
    the place of a work folder, it writes a varied first set of their frames, and returns their folder.
    """
    if options.count < 1:
        raise UserError("--count must be at least 1.")
    if Path(options.out).is_file():
        raise UserError(f"{options.out}: is a file. Give --out a folder.")
    if folder := WorkFolder.around(options.work_dir):
        return _by_model(folder, options)
    if ExportedModel.inside(options.work_dir).checkpoint.exists():
        raise UserError(f"{options.work_dir}: not a work folder of 'mmpose-semi train'. Give the one from --work-dir.")
    sources = Sources.find([options.work_dir, *listed(options.unlabeled)])
    sources = sources.expecting(sources.depth())
    return write_unlabeled(reread(varied_frames(sources, options.count), sources.bits), options.out)


def _by_model(folder: WorkFolder, options: SuggestOptions) -> Path:
    record, pool, labeled = folder.record(), stored_frames(folder, "unlabeled"), stored_frames(folder, "labeled")
    if not (pool or options.unlabeled):
        raise UserError(f"{options.work_dir}: the run had no unlabelled data to choose from. Give --unlabeled.")
    model = load_for_command(options.work_dir, ModelOptions(device=options.device))
    given = set(read_json(folder.suggested) if folder.suggested.exists() else ())
    covered = [*labeled, *(frame for frame in pool if given & {frame.id, _key(frame)})]
    if model.description.locator:  # the labels' boxes are not upright
        covered = [replace(frame, instances=[]) for frame in covered]
    found = model.find(
        decoded(covered, "Reading", CANDIDATES // 4),
        model.locator if model.description.locator else None,
        uncertainty=True,
    )
    covered = [frame.without_pixels() for frame in found if frame.instances]

    known = KnownPictures(Look(frame.picture) for frame in decoded(labeled, "Reading the labelled images"))
    frames, failed = _candidates(model, [frame for frame in pool if frame.id not in given], given, options)
    new = (frame for frame in frames if not known.find(frame.picture))
    rated = [frame.without_pixels() for frame in model.estimate(new, uncertainty=True) if frame.instances]
    chosen = pick_frames(rated, [_key(frame) in failed for frame in rated], covered, options.count)
    if 0 < len(chosen) < options.count:
        say(f"Only {len(chosen)} frames are left to suggest.")

    if record.best != "export":  # fewer points to correct
        model = load_for_command(folder.path, ModelOptions(device=options.device, accurate=True))
    in_order = sorted(chosen, key=lambda frame: str(frame.video))
    pictures = reread(in_order, record.bits) if options.unlabeled else decoded(chosen, "Writing")
    filled_in = (one for frame in model.estimate(pictures) for one in _as_labels(frame, record.whole_frames))
    project = Labels(model.skeleton, [], record.label_format, scorer=record.scorer, schema=record.schema)
    file = write_suggestions(filled_in, project, options.out)
    write_text(folder.suggested, json.dumps(sorted(given | set(map(_key, chosen)), key=str)))
    return file


def _candidates(
    model: Model, pool: list[Frame], given: set[int | str], options: SuggestOptions
) -> tuple[Iterator[Frame], set[str]]:
    """Boxed frames with their pixels, and the keys of those in which tracking failed."""
    sources = Sources.find(listed(options.unlabeled)).expecting(model.description.bits)
    stills = [frame for frame in (sources.stills if sources else pool) if _key(frame) not in given]
    frames = decoded(stills, "Rating", max(CANDIDATES, 10 * options.count))
    if sources:
        locator = model.locator_for(sources.unboxed, sources.crowded)
        frames = model.find(frames, locator) if model.description.locator else located(frames, locator)
    troubled = [one for one in troubled_frames(model, sources.videos, options.count) if _key(one[0]) not in given]
    of_videos = reread((frame for frame, _ in troubled), sources.bits)
    return chain(frames, of_videos), {_key(frame) for frame, has_failed in troubled if has_failed}


def _key(frame: Frame) -> str:
    """How ``suggested.json`` names a frame. It also holds ids of the pool."""
    return f"{frame.recording.parent.name}/{frame.recording.name}/{frame.name}"


def _as_labels(frame: Frame, whole_frames: bool) -> Iterator[Frame]:
    """Framed as the labelled images are, which may be parts of their videos' frames."""
    if not whole_frames:
        yield replace(
            frame,
            instances=[
                _inside(one, frame, None if one.angle else one.bounds.inside(frame.size)) for one in frame.instances
            ],
        )
        return
    for subject in frame.instances:
        part = frame.with_pixels(subject.bounds.cut_from(frame.picture))
        moved = replace(subject, keypoints=subject.keypoints - (subject.bounds.x, subject.bounds.y, 0))
        yield replace(part, instances=[_inside(moved, part, None)])


def _inside(subject: Instance, frame: Frame, box: Box | None) -> Instance:
    """A point at 0, 0 would be read back as no point."""
    return Instance(subject.keypoints.clip(0.1, (frame.width - 1, frame.height - 1, 2)), box, scores=subject.scores)
