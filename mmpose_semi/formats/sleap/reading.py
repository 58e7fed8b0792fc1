"""SLEAP projects and packages."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os.path import isfile
from pathlib import Path, PureWindowsPath
from typing import Any

import cv2
import numpy as np

from ...data import Box, Instance, Labels, Problem, Region, Skeleton
from ...errors import UserError
from ..assemble import Draft, assemble
from ..depth import SAMPLED, bits_used, to_8_bits
from ..files import PathLike, evenly, expecting, require_file, some_of
from ..folders import kind_of
from ..images import read_image, write_image
from ..locate import image_roots, locate_images
from ..video import Frames, frame_size, has_variable_rate, read_frames
from .library import sleap_io

_IN_HDF = (".slp", ".h5", ".hdf5")


def read_sleap(path: Path, images: PathLike | None, frames_dir: PathLike | None) -> Labels:
    """The user's instances, not the predicted ones. Frames inside the file or a video are saved to `frames_dir`."""
    load, problems = sleap_io(path).load_slp, list[Problem]()
    name = str(require_file(path).absolute())
    try:
        project = load(name, open_videos=False)
    except Exception:  # another library's parser fails in many ways
        raise UserError(f"{path}: not a SLEAP file, or damaged. Save it again.") from None
    uses = Counter(id(instance.skeleton) for frame in project.labeled_frames for instance in frame.user_instances)
    if not uses:
        raise UserError(
            f"{path}: holds no coordinates placed by a user. Label or correct some frames in SLEAP and save."
        )
    with expecting("SLEAP labels", path):
        body = max(project.skeletons, key=lambda skeleton: uses[id(skeleton)])
        skeleton = Skeleton.from_names(body.node_names, body.edge_inds, flip_pairs=body.symmetry_inds)
        subjects, files = _subjects(project, body, path, problems), _video_files(path, project.videos, images)
    drafts, regions = [], []
    for number, (video, own_files) in enumerate(zip(project.videos, files, strict=True), 1):
        if own := subjects[id(video)]:
            source = _Source(path, number, video, own_files, frames_dir)
            try:
                source.check(project.videos, problems)
                for index, file in source.frames(sorted(own)):
                    drafts.append(
                        Draft(
                            path,
                            f"video {number}, frame {index}",
                            file,
                            own.pop(index),
                            video=source.origin,
                            number=index,
                        )
                    )
                if own:
                    problems.append(
                        source.problem(f"frames that are damaged or beyond its end are left out: {some_of(list(own))}.")
                    )
                regions += source.regions
            except UserError as error:
                problems.append(source.problem(str(error)))
    if not drafts:
        raise UserError(f"{problems[-1]} No labelled frame can be read; --images sets the folder of the videos.")
    labels = assemble(path, "sleap", skeleton, drafts, problems, dict(name=body.name, symmetries=body.symmetry_inds))
    labels.regions = regions
    return labels


def _subjects(project: Any, body: Any, path: Path, problems: list[Problem]) -> dict[int, dict[int, list[Instance]]]:
    """By video and frame."""
    subjects: dict[int, dict[int, list[Instance]]] = defaultdict(lambda: defaultdict(list))
    left_out = Counter[str]()
    for frame in project.labeled_frames:
        left_out["that SLEAP predicted, and nobody corrected,"] += len(frame.unused_predictions)
        for instance in frame.user_instances:
            if instance.skeleton is not body:
                left_out[f"of another skeleton than '{body.name}'"] += 1
                continue
            points = np.column_stack([instance.numpy(), np.full(len(body.nodes), 2)])
            subjects[id(frame.video)][int(frame.frame_idx)].append(
                Instance(points, individual=getattr(instance.track, "name", None))
            )
    problems += [
        Problem(path, "", f"instances {kind} are left out: {count}.") for kind, count in left_out.items() if count
    ]
    return subjects


def _names(video: Any) -> list[str]:
    return [str(name) for name in (video.filename if isinstance(video.filename, list) else [video.filename])]


def _video_files(path: Path, videos: Sequence[Any], images: PathLike | None) -> list[list[Path]]:
    """All are looked for together, so that none is taken for its namesake."""
    found = iter(locate_images([name for video in videos for name in _names(video)], image_roots(path, images)))
    return [[next(found) for _ in _names(video)] for video in videos]


@dataclass(frozen=True)
class _Source:
    """One of a project's videos, which may be a list of images, lie inside a package, or be a crop of another."""

    path: Path
    number: int
    video: Any
    files: list[Path]
    frames_dir: PathLike | None

    def problem(self, message: str) -> Problem:
        return Problem(self.path, f"video {self.number}", message)

    @cached_property
    def kind(self) -> str:
        file = self.files[0]
        return "image" if len(self.files) > 1 else "hdf" if file.suffix.lower() in _IN_HDF else kind_of(file) or "video"

    @property
    def origin(self) -> Path | None:
        return dict(video=self.files[0], hdf=self.files[0] / f"video{self.number}").get(self.kind)

    @property
    def crop(self) -> Box | None:
        edges = self.video.backend_metadata.get("crop")
        return Box(edges[0], edges[1], edges[2] - edges[0], edges[3] - edges[1]) if edges else None

    @property
    def regions(self) -> list[Region]:
        return (
            [Region(self.files[0].stem, self.crop, frame_size(self.files[0]))]
            if self.crop and self.kind == "video"
            else []
        )

    def check(self, videos: Sequence[Any], problems: list[Problem]) -> None:
        name, file, stated = _names(self.video)[0], self.files[0], self.video.backend_metadata
        namesakes = {
            other
            for video in videos
            for other in _names(video)[:1]
            if PureWindowsPath(other).name == PureWindowsPath(name).name
        }
        if not isfile(file) and len(namesakes) > 1:
            raise UserError(
                f"{name} is not there, and {len(namesakes)} videos share the name {file.name}, so a file of that name "
                "cannot be told to be this one. Keep each in a folder named as its own was."
            )
        if self.kind != "video":
            return
        shape, size = stated.get("source_shape") or stated.get("shape"), frame_size(file)
        if (
            shape
            and len(shape) == 4
            and (shape[2], shape[1]) != size
            and not (self.crop and "source_shape" not in stated)
        ):
            raise UserError(
                f"{file} is {size[0]}x{size[1]}, but the video that was labelled was {shape[2]}x{shape[1]}."
            )
        if self._has_variable_rate:
            problems.append(
                self.problem(
                    f"{file.name} has a variable frame rate, at which SLEAP can show different frames for one number. "
                    "The frames that it shows after a jump are used: look at them with --sheet."
                )
            )

    @cached_property
    def _has_variable_rate(self) -> bool:
        return self.kind == "video" and has_variable_rate(self.files[0])

    def frames(self, indices: list[int]) -> Iterator[tuple[int, Path]]:
        """An image file for each frame, as the labeller saw it."""
        if self.kind == "image" and not self.crop:
            yield from ((index, self.files[index]) for index in indices if index < len(self.files))
            return
        if self.frames_dir is None:
            raise UserError("its frames have to be saved as images. Pass `frames_dir`, a folder for them.")
        for index, pixels in self._whole_frames(indices):
            if pixels is not None:
                file = (
                    Path(self.frames_dir).absolute() / f"{self.path.stem}-video{self.number}" / f"frame{index:06d}.png"
                )
                write_image(file, self.crop.cut_from(pixels) if self.crop else pixels)
                yield index, file

    def _whole_frames(self, indices: list[int]) -> Frames:
        if self.kind == "image":
            return ((index, read_image(self.files[index])) for index in indices if index < len(self.files))
        if self.kind == "hdf" or self._has_variable_rate:
            return self._as_sleap_reads(indices)
        return read_frames(self.files[0], indices)

    def _as_sleap_reads(self, indices: list[int]) -> Frames:
        file, stated = require_file(self.files[0]), self.video.backend_metadata
        try:
            reader = sleap_io(file).VideoBackend.from_filename(
                str(file), dataset=stated.get("dataset"), keep_open=False
            )
            sampled = (reader.get_frame(indices[place]) for place in evenly(len(indices), SAMPLED))
            depth = bits_used(sampled) if self.kind == "hdf" else 0
            for index in indices:
                with suppress(IndexError):
                    pixels = to_8_bits(reader.get_frame(index), depth, 0)
                    yield index, cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR if pixels.shape[2] == 1 else cv2.COLOR_RGB2BGR)
        except Exception:  # as above
            raise UserError(f"{file}: its frames can't be read. Export the package again.") from None
