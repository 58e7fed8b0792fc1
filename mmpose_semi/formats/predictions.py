"""Writing predictions a frame at a time. COCO results and DeepLabCut's table take no more memory for more frames."""

import json
import math
import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..data import Box, Frame, Instance, Skeleton
from ..data.instance import individual_name, individual_number
from ..errors import UserError
from .deeplabcut import DEFAULT_SCORER
from .deeplabcut.hdf import write_hdf
from .deeplabcut.table import Column, write_csv
from .files import PathLike, atomic_path
from .sleap.writing import nwb_writer, sleap_writer

SUFFIXES = ".csv", ".h5", ".json", ".slp", ".nwb"
_COORDS = "x", "y", "likelihood", "uncertainty"

Write = Callable[[Frame], None]


def prediction_writer(
    path: PathLike, skeleton: Skeleton, scorer: str = DEFAULT_SCORER, one_video: bool = True, subjects: int = 1
) -> AbstractContextManager[Write]:
    """A writer for the format that the extension names. The file appears when the block ends without an error.

    Args:
        one_video: Its frames go by their numbers alone.
        subjects: A table has columns for at least so many.
    """
    path, suffix = Path(path), Path(path).suffix.lower()

    def name(frame: Frame) -> str | int:
        return int(frame.number) if one_video and frame.number is not None else frame.address

    if suffix not in SUFFIXES:
        raise UserError(
            f"{path}: unknown output format. End it in .csv or .h5 (DeepLabCut), .slp (SLEAP), .nwb or .json (COCO)."
        )
    if suffix in (".slp", ".nwb"):
        return (sleap_writer if suffix == ".slp" else nwb_writer)(path, skeleton)
    return _coco_results(path, name) if suffix == ".json" else _table(path, name, skeleton, scorer, subjects)


@contextmanager
def _coco_results(path: Path, name: Callable[[Frame], str | int]) -> Iterator[Write]:
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8") as file:
        separator = ""

        def write(frame: Frame) -> None:
            nonlocal separator
            for subject in frame.instances:
                file.write(f"{separator}\n{json.dumps(_coco_result(frame, name(frame), subject))}")
                separator = ","

        file.write("[")
        yield write
        file.write("\n]\n")


def _coco_result(frame: Frame, name: str | int, subject: Instance) -> dict[str, Any]:
    points = _columns(subject)[:, :3]
    points[~np.isfinite(points).all(axis=1)] = 0  # JSON has no NaN
    image_id = frame.id if isinstance(frame.id, str) else int(frame.id or 0)
    result: dict[str, Any] = dict(image_id=image_id, category_id=1, keypoints=_rounded(points))
    result["score"] = round(subject.score, 6)
    result["frame" if isinstance(name, int) else "file_name"] = name
    if subject.box is not None:
        result["bbox"] = _rounded(Box.around(subject.xy, frame.size) if subject.angle else subject.box)
    if subject.individual:
        result["track_id"] = individual_number(subject.individual)
    if subject.uncertainty is not None:
        result["uncertainty"] = [value if math.isfinite(value) else None for value in _rounded(subject.uncertainty)]
    return result


def uncertainty_file(path: PathLike) -> Path:
    """A table's uncertainties lie beside it, as other tools take a fourth value of a keypoint for its z."""
    return Path(path).with_stem(f"{Path(path).stem}_uncertainty")


@contextmanager
def _table(
    path: Path, name: Callable[[Frame], str | int], skeleton: Skeleton, scorer: str, most: int
) -> Iterator[Write]:
    # The header depends on the most subjects in any image, so rows wait on disk until the last is known.
    with atomic_path(path) as partial, tempfile.TemporaryFile(dir=path.parent) as spool:
        count, name_bytes, has_uncertainty = 0, 0, False

        def write(frame: Frame) -> None:
            nonlocal count, most, name_bytes, has_uncertainty
            subjects = {individual_number(own): _rounded(_columns(one)) for own, one in frame.named.items()}
            pickle.dump((key := name(frame), subjects), spool)
            count, most = count + 1, max([most, *subjects])
            name_bytes = max(name_bytes, len(key.encode()) if isinstance(key, str) else 0)
            has_uncertainty |= any(subject.uncertainty is not None for subject in frame.instances)

        def rows(kept: slice) -> Iterator[tuple[list[str | int], list[float]]]:
            spool.seek(0)
            nobody = [math.nan] * (len(skeleton.names) * len(_COORDS))
            for key, subjects in (pickle.load(spool) for _ in range(count)):
                values = np.reshape([subjects.get(number, nobody) for number in range(1, most + 1)], (-1, len(_COORDS)))
                yield [key], values[:, kept].ravel().tolist()

        yield write
        individuals = list(map(individual_name, range(1, most + 1))) if most > 1 else [""]
        for file, kept in [(partial, slice(3)), (uncertainty_file(path), slice(3, 4))][: 1 + has_uncertainty]:
            columns = [
                Column(own, part, coord) for own in individuals for part in skeleton.names for coord in _COORDS[kept]
            ]
            if path.suffix.lower() == ".csv":
                write_csv(file, scorer, columns, rows(kept))
            else:
                write_hdf(file, scorer, columns, rows(kept), name_bytes=name_bytes)


def _columns(subject: Instance) -> np.ndarray:
    """``(K, 4)``: x, y, likelihood and uncertainty."""
    unknown = np.full(len(subject.xy), np.nan)
    figures = (unknown if values is None else values for values in (subject.scores, subject.uncertainty))
    return np.column_stack([subject.xy, *figures])


def _rounded(values: np.ndarray | Sequence[float]) -> list[float]:
    return np.asarray(values, float).round(4).ravel().tolist()
