"""Suggested frames as DeepLabCut's refinement step and Lightning Pose take them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...console import say
from ...data import Frame, Labels
from ...data.instance import individual_name
from ..files import some_of
from .hdf import read_hdf, write_hdf
from .project import LANDMARKS
from .table import DEFAULT_SCORER, Column, write_csv

Row = tuple[Sequence[str], list[float]]


def write_machine_labels(labels: Labels) -> list[Path]:
    """A table in each folder of images. DeepLabCut trains on its rows only once they are refined and saved."""
    by_folder, files = defaultdict(list), []
    for image in labels.images:
        by_folder[image.path.parent].append(image)
    for folder, images in by_folder.items():
        file = folder / f"machinelabels-iter{labels.schema.get('iteration', 0)}.h5"
        rows = {image.path.name: _cells(image, labels, ("x", "y", "likelihood")) for image in images}
        rows = (_still_waiting(file) if file.exists() else {}) | rows
        columns = list(dict.fromkeys(column for cells in rows.values() for column in cells))
        table = [
            (("labeled-data", folder.name, name), _ordered(cells, columns)) for name, cells in sorted(rows.items())
        ]
        write_hdf(file, labels.scorer or DEFAULT_SCORER, columns, table, index_columns=3)
        write_csv(folder / "machinelabels.csv", labels.scorer or DEFAULT_SCORER, columns, table, index_columns=3)
        files.append(file)
    known = labels.schema.get("videos")
    if known and (new := [folder.name for folder in by_folder if folder.name not in known]):
        say(f"DeepLabCut trains only on videos in its config.yaml. Add these with add_new_videos: {some_of(new)}.")
    return files


def _still_waiting(file: Path) -> dict[str, dict[Column, float]]:
    """A row that has been refined must go, or refining again would put the prediction back."""
    earlier, refined = read_hdf(file), set[str]()
    for table in file.parent.glob("CollectedData*.h5"):
        refined |= read_hdf(table).labeled_rows().keys()
    columns = sorted(earlier.columns)
    rows = {name: dict(zip(columns, row.tolist(), strict=True)) for name, row in earlier.labeled_rows().items()}
    return {
        name: {column: row[column] for column in earlier.columns} for name, row in rows.items() if name not in refined
    }


def write_lightning_pose(labels: Labels, path: Path) -> None:
    """Image paths are one column, from the table's folder."""
    coords = ("x", "y", "visible") if labels.schema.get("visible") else ("x", "y")
    rows = [_cells(image, labels, coords) for image in labels.images]
    columns = list(dict.fromkeys(column for cells in rows for column in cells))
    names = ([image.path.relative_to(path.parent).as_posix()] for image in labels.images)
    table = [(name, _ordered(cells, columns)) for name, cells in zip(names, rows, strict=True)]
    write_csv(path, labels.scorer or DEFAULT_SCORER, columns, table)


def _cells(image: Frame, labels: Labels, coords: Sequence[str]) -> dict[Column, float]:
    cells: dict[Column, float] = {}
    for place, individual in enumerate(_individuals(labels)):
        for index, part in enumerate(labels.skeleton.names):
            values = dict(visible=0.0)
            if place < len(image.instances) and (subject := image.instances[place]).labeled[index]:
                likelihood = 1.0 if subject.scores is None else float(subject.scores[index])
                values = dict(zip("xy", subject.xy[index].tolist(), strict=True), visible=2, likelihood=likelihood)
            cells |= {Column(individual, part, coord): values.get(coord, np.nan) for coord in coords}
    return cells | {
        Column(LANDMARKS, part, coord): np.nan for part in labels.schema.get("landmarks", ()) for coord in coords
    }


def _individuals(labels: Labels) -> Iterator[str]:
    """The project's own, and numbered ones for any further subjects."""
    named, most = labels.schema.get("individuals", []), max(len(image.instances) for image in labels.images)
    spare = (name for number in range(1, 2 * most + len(named) + 1) if (name := individual_name(number)) not in named)
    yield from named or ([] if most > 1 else [""])
    yield from (next(spare) for _ in range(most - len(named) if most > 1 else 0))


def _ordered(cells: dict[Column, float], columns: Sequence[Column]) -> list[float]:
    return [cells.get(column, np.nan) for column in columns]
