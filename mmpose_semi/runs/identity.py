"""What must be the same for a run to be resumed. Files count by their content, so they may move or be renamed."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ..bundled import recipes
from ..data import Labels
from ..formats.files import PathLike, file_digest
from ..formats.sources import Sources
from ..options import flags_of
from .given import Given
from .options import TrainOptions

_VIDEO_BLOCKS = 64
"""Videos can be too long to read whole, and no two share this many evenly spread blocks."""


def identity(given: Given) -> dict[str, Any]:
    """By option, or by ``option: part``. An option that is not named here counts by its value."""
    options, base = given.options, given.base
    parts: dict[str, dict[str, Any]] = dict(
        labels=_of_labels(given.labels),
        val=_of_labels(given.val) if given.val else dict(keypoints=None),
        unlabeled=_of_sources(given.sources),
        start_from=dict(weights=_of_files([given.earlier.files.checkpoint]) if given.earlier else None),
        base=dict(model=_of_values([base.estimator, base.padding]) if base and options.base else None),
        checkpoint=dict(weights=_of_files([options.checkpoint]) if options.checkpoint else None),
        detector=dict(files=_of_files(options.detector) if options.detector else None),
    )
    if options.method not in recipes():
        parts["method"] = dict(recipe=_of_files([options.recipe]))
    found = {f"{name}: {part}": value for name, own in parts.items() for part, value in own.items()}
    for field, _, flag in flags_of(TrainOptions):
        if flag.defines_run and field.name not in parts:
            found[field.name] = getattr(options, field.name)
    found["cfg_options"] = dict(options.cfg_options) if options.cfg_options else None
    return json.loads(json.dumps(found, default=str))


def changes(recorded: dict[str, Any], given: Given) -> list[str]:
    """Each option that differs from a record's, as the user knows it."""
    options = given.options
    now = identity(given) | {  # only records of format 1 have these
        "unlabeled: file names": [Path(path).name for path in options.unlabeled_paths],
        "val: file names": options.val and Path(options.val).name,
        "detector: file names": [Path(path).name for path in options.detector or ()],
    }
    flags = {field.name: flag.spelled(field.name) for field, _, flag in flags_of(TrainOptions)}
    found: dict[str, str] = {}
    for key, value in recorded.items():
        if now.get(key) != value:
            name, _, part = key.partition(": ")
            was = "not given" if value is None else f"other {part}" if part else f"{value}"
            found.setdefault(name, f"{flags[name]} (then: {was})")
    return list(found.values())


def _of_labels(labels: Labels) -> dict[str, str]:
    return {
        "keypoint names": ", ".join(labels.skeleton.names),
        "keypoints": _of_bytes(instance.keypoints.astype(np.float32).tobytes() for instance in labels.instances),
        "boxes": _of_values([instance.box for instance in labels.instances]),
        "images": _of_values([image.digest for image in labels.images]),
        "flip pairs": _of_values(labels.skeleton.flip_pairs),
    }


def _of_sources(sources: Sources) -> dict[str, str]:
    return {
        "images": _of_files(frame.path for frame in sources.stills),
        "boxes": _of_values([(one.box, one.angle) for frame in sources.stills for one in frame.instances]),
        "videos": _of_files(sources.videos, _VIDEO_BLOCKS),
    }


def _of_files(paths: Iterable[PathLike], blocks: int | None = None) -> str:
    return _of_values([file_digest(path, blocks) if os.access(path, os.R_OK) else None for path in paths])


def _of_values(values: object) -> str:
    return _of_bytes([json.dumps(values, default=str).encode()])


def _of_bytes(pieces: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(pieces)).hexdigest()[:16]
