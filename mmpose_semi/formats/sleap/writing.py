"""Predictions as SLEAP and NWB hold them. sleap-io writes a file in one go, so all are kept in memory until then."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...data import Frame, Labels, Skeleton
from ...errors import UserError
from ..files import atomic_path
from .library import sleap_io


class _Project:
    def __init__(self, path: Path, skeleton: Skeleton, schema: dict[str, Any]) -> None:
        self.sio = sleap_io(path)
        symmetries = list(map(tuple, schema.get("symmetries", skeleton.flip_pairs)))
        self.body = self.sio.Skeleton(list(skeleton.names), list(skeleton.links), symmetries, schema.get("name"))
        self.tracks: dict[str, Any] = {}
        self._rows: list[tuple[Path | None, int, list[Any]]] = []
        self._stills: list[str] = []

    def add(self, frame: Frame, tracked: bool) -> None:
        instances = []
        for name, one in frame.named.items():
            if tracked and name not in self.tracks:
                self.tracks[name] = self.sio.Track(name)
            xy = np.where(one.labeled[:, None], one.xy, np.nan)
            instances.append(
                self.sio.PredictedInstance.from_numpy(
                    xy,
                    self.body,
                    point_scores=one.scores,
                    score=one.score,
                    track=self.tracks[name] if tracked else None,
                )
            )
        self._rows.append((frame.video, (frame.number or 0) if frame.video else len(self._stills), instances))
        if not frame.video:
            self._stills.append(str(frame.path.absolute()))

    def labels(self) -> Any:
        files = dict.fromkeys(video for video, _, _ in self._rows)
        videos = {file: self.sio.Video(str(file.absolute()) if file else self._stills) for file in files}
        frames = [self.sio.LabeledFrame(videos[file], number, instances) for file, number, instances in self._rows]
        return self.sio.Labels(frames, list(videos.values()), [self.body], list(self.tracks.values()))


def write_sleap(labels: Labels, path: Path) -> None:
    """Predicted instances on suggested frames, which SLEAP turns into labels as they are corrected."""
    project = _Project(path, labels.skeleton, labels.schema)
    for image in labels.images:
        project.add(image, tracked=False)
    suggested = project.labels()
    suggested.suggestions = [project.sio.SuggestionFrame(frame.video, frame.frame_idx) for frame in suggested]
    with atomic_path(path) as partial:
        project.sio.save_slp(suggested, str(partial), verbose=False)


@contextmanager
def sleap_writer(path: Path, skeleton: Skeleton) -> Iterator[Callable[[Frame], None]]:
    project = _Project(path, skeleton, dict(name="subject"))
    yield lambda frame: project.add(frame, tracked=frame.video is not None)
    with atomic_path(path) as partial:
        project.sio.save_slp(project.labels(), str(partial), verbose=False)


@contextmanager
def nwb_writer(path: Path, skeleton: Skeleton) -> Iterator[Callable[[Frame], None]]:
    """As in SLEAP's own export, the time stamps are frame numbers."""
    project = _Project(path, skeleton, dict(name="subject"))
    if any(mark in name for name in skeleton.names for mark in "/:"):
        raise UserError(f"{path}: NWB allows no / or : in the name of a keypoint. Choose another format.")

    def add(frame: Frame) -> None:
        if not frame.video:
            raise UserError(f"{path}: NWB holds videos, and {frame.path} is an image. Choose another format.")
        project.add(frame, tracked=True)

    yield add
    labels = project.labels()
    if not project.tracks:
        raise UserError(f"{path}: no subject was found, and NWB cannot hold that. Choose another format.")
    os.environ.setdefault("PYNWB_NO_CACHE_DIR", "1")  # a task beside this one would find the cache half written
    from sleap_io.io.nwb_predictions import write_nwb

    labels.videos = list({id(frame.video): frame.video for frame in labels if frame.instances}.values())
    stamps = np.arange(max(frame.frame_idx for frame in labels) + 1.0)
    with atomic_path(path) as partial:
        write_nwb(
            labels, str(partial), pose_estimation_metadata=dict(video_timestamps=stamps, source_software="mmpose_semi")
        )
