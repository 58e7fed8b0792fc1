"""SLEAP projects and packages, through the optional sleap-io."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..data import Instance, Labels, Problem
from ..data.skeleton import Skeleton
from ..errors import UserError, one_line
from .assemble import Draft, assemble
from .files import SHAPE_ERRORS, PathLike, expecting, require_file
from .images import IMAGE_SUFFIXES, write_image
from .locate import image_roots, locate_images
from .video import read_frames


def read_sleap(path: Path, images: PathLike | None, frames_dir: PathLike | None) -> Labels:
    """The user's instances, not the predicted ones. Frames inside the file or a video are saved to `frames_dir`."""
    try:
        import sleap_io
    except ImportError:
        raise UserError(f"{path}: SLEAP files need one more package. Run: pip install sleap-io") from None
    try:
        project = sleap_io.load_slp(str(require_file(path).absolute()), open_videos=False)
    except UserError:
        raise
    except (OSError, *SHAPE_ERRORS) as error:
        raise UserError(f"{path}: not a SLEAP file, or damaged ({one_line(error)}). Save it again.") from None
    uses = Counter(id(instance.skeleton) for frame in project.labeled_frames for instance in frame.user_instances)
    if not uses:
        raise UserError(f"{path}: holds no coordinates placed by a user. Label some frames in SLEAP and save.")
    body = max(project.skeletons, key=lambda skeleton: uses[id(skeleton)])
    with expecting("SLEAP labels", path):
        skeleton = Skeleton.from_names(body.node_names, body.edge_inds, flip_pairs=body.symmetry_inds)
    problems = []
    if len(uses) > 1:
        problems.append(Problem(path, "", f"only instances of the skeleton '{body.name}' are read."))
    drafts = []
    for number, video in enumerate(project.videos, 1):
        subjects = defaultdict(list)
        for frame in project.labeled_frames:
            for instance in frame.user_instances if frame.video is video else ():
                if instance.skeleton is body:
                    points = np.column_stack([instance.numpy(), np.full(len(body.nodes), 2)])
                    subjects[int(frame.frame_idx)].append(
                        Instance(points, individual=getattr(instance.track, "name", None))
                    )
        try:
            for index, file, origin in _frame_files(path, video, number, sorted(subjects), images, frames_dir):
                row = f"video {number}, frame {index}"
                drafts.append(Draft(path, row, file, subjects.pop(index), video=origin, number=index))
            problems += [
                Problem(path, f"video {number}, frame {i}", "beyond the video's end; left out.") for i in subjects
            ]
        except UserError as error:
            problems.append(Problem(path, f"video {number}", str(error)))
    if not drafts:
        raise UserError(f"{problems[-1]} No labelled frame can be read; --images sets the folder of the videos.")
    return assemble(path, "sleap", skeleton, drafts, problems)


def _frame_files(
    path: Path, video: Any, number: int, indices: list[int], images: PathLike | None, frames_dir: PathLike | None
) -> Iterator[tuple[int, Path, Path | None]]:
    """Each frame's number, its image file, and the video that it was saved from."""
    if not indices:
        return
    names = video.filename if isinstance(video.filename, list) else [video.filename]
    files = locate_images(names, image_roots(path, images))
    if files[0].suffix.lower() in IMAGE_SUFFIXES:
        yield from ((index, files[index], None) for index in indices if index < len(files))
        return
    if frames_dir is None:
        raise UserError("its frames have to be saved as images. Pass `frames_dir`, a folder for them.")
    in_hdf = files[0].suffix.lower() in (".slp", ".h5", ".hdf5")
    frames = _stored_frames(video, files[0], indices) if in_hdf else read_frames(files[0], indices)
    for index, pixels in frames:
        file = Path(frames_dir).absolute() / f"{path.stem}-video{number}" / f"frame{index:06d}.png"
        write_image(file, pixels)
        yield index, file, files[0] / f"video{number}" if in_hdf else files[0]


def _stored_frames(video: Any, file: Path, indices: list[int]) -> Iterator[tuple[int, np.ndarray]]:
    try:
        video.open(filename=str(require_file(file)))
        for index in indices:
            yield index, np.ascontiguousarray(video[index][..., ::-1])
    except (OSError, *SHAPE_ERRORS) as error:
        raise UserError(f"{file}: its frames can't be read ({one_line(error)}). Export the package again.") from None
    finally:
        video.close()
