"""Writing predictions at flat memory, as COCO results or DeepLabCut's table."""

import json
import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ..data import Instance
from ..data.skeleton import Skeleton
from ..errors import UserError
from .deeplabcut import DEFAULT_SCORER
from .deeplabcut.hdf import write_hdf
from .deeplabcut.table import Column, write_csv
from .files import PathLike, atomic_path

_COORDS = "x", "y", "likelihood", "uncertainty"


class WritePredictions(Protocol):
    def __call__(self, frame: str | int, image_id: int | str, subjects: Sequence[Instance]) -> None:
        """Add the subjects of one image, named by its path or its frame number.

        Consecutive calls for the same image add up, so a batch may end in the middle of one.
        """


def prediction_writer(
    path: PathLike, skeleton: Skeleton, scorer: str = DEFAULT_SCORER
) -> AbstractContextManager[WritePredictions]:
    """A writer for the format that the extension names. The file appears when the block ends without an error."""
    path = Path(path)
    if path.suffix.lower() == ".json":
        return _coco_results(path)
    if path.suffix.lower() in (".csv", ".h5"):
        return _table(path, skeleton, scorer)
    raise UserError(f"{path}: unknown output format. End it in .json (COCO results), or .csv or .h5 (DeepLabCut).")


@contextmanager
def _coco_results(path: Path) -> Iterator[WritePredictions]:
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8") as file:
        separator = ""

        def write(frame: str | int, image_id: int | str, subjects: Sequence[Instance]) -> None:
            nonlocal separator
            for subject in subjects:
                file.write(f"{separator}\n{json.dumps(_coco_result(_plain(frame), _plain(image_id), subject))}")
                separator = ","

        file.write("[")
        yield write
        file.write("\n]\n")


def _coco_result(frame: str | int, image_id: int | str, subject: Instance) -> dict[str, Any]:
    points = _columns(subject)[:, :3]
    points[~np.isfinite(points).all(axis=1)] = 0  # JSON has no NaN
    result: dict[str, Any] = dict(image_id=image_id, category_id=1, keypoints=_rounded(points))
    result["score"] = round(subject.score, 6)
    result["frame" if isinstance(frame, int) else "file_name"] = frame
    if subject.box is not None:
        result["bbox"] = _rounded(subject.box)
    if subject.uncertainty is not None:
        result["uncertainty"] = [value if math.isfinite(value) else None for value in _rounded(subject.uncertainty)]
    return result


def uncertainty_file(path: PathLike) -> Path:
    """A table's uncertainties lie beside it, as other tools take a fourth value of a keypoint for its z."""
    return Path(path).with_stem(f"{Path(path).stem}_uncertainty")


@contextmanager
def _table(path: Path, skeleton: Skeleton, scorer: str) -> Iterator[WritePredictions]:
    # The header depends on the most subjects in any image, so rows wait on disk until the last is known.
    with atomic_path(path) as partial, tempfile.TemporaryFile("w+", encoding="utf-8", dir=path.parent) as spool:
        has_uncertainty = False

        def write(frame: str | int, image_id: int | str, subjects: Sequence[Instance]) -> None:
            nonlocal has_uncertainty
            has_uncertainty |= any(subject.uncertainty is not None for subject in subjects)
            print(
                json.dumps([_plain(frame), _plain(image_id), [_rounded(_columns(one)) for one in subjects]]), file=spool
            )

        def images() -> Iterator[tuple[str | int, list[list[float]]]]:
            spool.seek(0)
            for (frame, _), calls in groupby(map(json.loads, spool), key=lambda call: call[:2]):
                yield frame, [subject for call in calls for subject in call[2]]

        yield write
        most, name_bytes, named = 1, 0, False
        for frame, subjects in images():
            most, name_bytes = max(most, len(subjects)), max(name_bytes, len(str(frame).encode()))
            named |= isinstance(frame, str)
        individuals = [f"individual{number}" for number in range(1, most + 1)] if most > 1 else [""]

        def rows(kept: slice, width: int) -> Iterator[tuple[list[str | int], list[float]]]:
            for frame, subjects in images():
                values = np.reshape(subjects, (-1, len(_COORDS)))[:, kept].ravel().tolist()
                yield [str(frame) if named else frame], values + [math.nan] * (width - len(values))

        for file, kept in [(partial, slice(3)), (uncertainty_file(path), slice(3, 4))][: 1 + has_uncertainty]:
            columns = [
                Column(name, part, coord) for name in individuals for part in skeleton.names for coord in _COORDS[kept]
            ]
            if path.suffix.lower() == ".csv":
                write_csv(file, scorer, columns, rows(kept, len(columns)))
            else:
                write_hdf(file, scorer, columns, rows(kept, len(columns)), name_bytes=name_bytes if named else 0)


def _columns(subject: Instance) -> np.ndarray:
    """``(K, 4)``: x, y, likelihood and uncertainty."""
    unknown = np.full(len(subject.xy), np.nan)
    figures = (unknown if values is None else values for values in (subject.scores, subject.uncertainty))
    return np.column_stack([subject.xy, *figures])


def _rounded(values: np.ndarray | Sequence[float]) -> list[float]:
    return np.asarray(values, float).round(4).ravel().tolist()


def _plain(key: object) -> int | str:
    return int(key) if isinstance(key, int | np.integer) else str(key)
