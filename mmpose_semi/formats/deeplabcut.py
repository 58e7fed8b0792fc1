"""DeepLabCut and Lightning Pose labels: one table, or all the tables of a project."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..data import Instance, Labels, Problem
from ..data.skeleton import Skeleton
from ..errors import UserError
from .assemble import Draft, assemble
from .dlc_hdf import read_hdf, write_hdf
from .dlc_table import Column, Table, read_csv, write_csv
from .files import PathLike, expecting, read_yaml
from .locate import image_roots, locate_images

CSV_SUFFIXES = (".csv", ".tsv")
HDF_SUFFIXES = (".h5", ".hdf5")
DEFAULT_SCORER = "mmpose_semi"

_LANDMARKS = "single"  # the individual that holds a multi-animal project's unique body parts
_AXES = ("x", "y", "visible")


def project_tables(folder: Path) -> list[Path]:
    """The label tables of a project, of its `labeled-data` or of one video. Of twins, the CSV."""
    for pattern in ("*", "labeled-data/*/*", "*/*"):
        files = sorted(file for file in folder.glob(pattern) if file.name.lower().startswith("collecteddata"))
        twins = {
            f.with_suffix(""): f for kind in (HDF_SUFFIXES, CSV_SUFFIXES) for f in files if f.suffix.lower() in kind
        }
        # Lightning Pose keeps frames for testing in CollectedData_new.csv.
        if pattern == "*" and folder / "CollectedData" in twins:
            return [twins[folder / "CollectedData"]]
        if twins:
            return sorted(twins.values())
    return []


def read_deeplabcut(source: Path, files: Sequence[Path], images: PathLike | None = None) -> Labels:
    tables = [read_hdf(file) if file.suffix.lower() in HDF_SUFFIXES else read_csv(file) for file in files]
    problems = [problem for table in tables for problem in table.problems]
    subjects = [_subject_columns(table, problems) for table in tables]
    names = list(dict.fromkeys(column.bodypart for columns in subjects for column in columns))
    with expecting("DeepLabCut labels", source):
        skeleton = Skeleton.from_names(names, _project_links(files[0], names, problems))
    drafts = [
        draft
        for table, columns in zip(tables, subjects, strict=True)
        for draft in _drafts(table, columns, names, images, problems)
    ]
    labels = assemble(source, "deeplabcut", skeleton, drafts, problems)
    labels.scorer = tables[0].scorer or None
    return labels


def _subject_columns(table: Table, problems: list[Problem]) -> dict[Column, int]:
    """Where the table keeps each coordinate of its animals."""
    columns = {column: index for index, column in enumerate(table.columns) if column.coord in _AXES}
    counts = Counter(table.columns)
    for column in columns:
        if any(counts[column._replace(coord=axis)] != 1 for axis in "xy"):
            raise UserError(
                f"{table.file}: '{column.bodypart}' needs exactly one x and one y column. Correct the header."
            )
    if any(column.coord == "likelihood" for column in table.columns):
        problems.append(Problem(table.file, "", "has likelihoods, so these are predictions; all count as labels."))
    animals = {column: index for column, index in columns.items() if column.individual != _LANDMARKS}
    if animals and len(animals) < len(columns):
        unique = ", ".join(dict.fromkeys(column.bodypart for column in columns if column not in animals))
        problems.append(Problem(table.file, "", f"unique body parts belong to no animal and are left out: {unique}."))
    return animals or columns


def _drafts(
    table: Table, columns: dict[Column, int], names: list[str], images: PathLike | None, problems: list[Problem]
) -> list[Draft]:
    individuals = list(dict.fromkeys(column.individual for column in columns))
    points = np.full((len(table.rows), len(individuals), len(names), 3), (np.nan, np.nan, 2))
    for (individual, bodypart, coord), index in columns.items():
        points[:, individuals.index(individual), names.index(bodypart), _AXES.index(coord)] = table.values[:, index]
    known = np.isfinite(points[..., :2])
    for row, _, keypoint in np.argwhere(known[..., 0] != known[..., 1]):
        problems.append(Problem(table.file, table.rows[row], f"{names[keypoint]} has only one of x and y; left out."))
    drafts = []
    for row, file in enumerate(locate_images(table.images, image_roots(table.file, images))):
        instances = [
            Instance(points[row, i], individual=name or None)
            for i, name in enumerate(individuals)
            if known[row, i].any()
        ]
        drafts.append(Draft(table.file, table.rows[row], file, instances))
    return drafts


def _project_links(table: Path, names: list[str], problems: list[Problem]) -> list[tuple[int, int]]:
    """The skeleton in the `config.yaml` of the project that the table lies in."""
    folder = Path(os.path.abspath(table)).parent
    config = (folder.parent.parent if folder.parent.name == "labeled-data" else folder) / "config.yaml"
    if not config.is_file():
        return []
    try:
        with expecting("DeepLabCut settings", config):
            links = read_yaml(config).get("skeleton")
            links = links if isinstance(links, list) else []
            return [(names.index(a), names.index(b)) for a, b in links if a in names and b in names]
    except UserError as error:
        problems.append(Problem(config, "", f"its skeleton is left out. {error}"))
        return []


def write_deeplabcut(labels: Labels, path: Path) -> None:
    """Write `path` and its HDF5 twin, for images that lie beside it in `labeled-data/<video>/`."""
    individuals = labels.individuals
    most = max(len(image.instances) for image in labels.images)
    if individuals or most > 1:
        spare = (name for i in range(1, 2 * most + 1) if (name := f"individual{i}") not in labels.individuals)
        individuals += [next(spare) for _ in range(most - len(individuals))]
    individuals = individuals or [""]
    columns = [Column(name, part, axis) for name in individuals for part in labels.skeleton.names for axis in "xy"]
    rows = []
    for image in labels.images:
        xy = np.full((len(individuals), len(labels.skeleton.names), 2), np.nan)
        free = [name for name in individuals if all(name != instance.individual for instance in image.instances)]
        for instance in image.instances:
            slot = individuals.index(instance.individual or free.pop(0))
            xy[slot, instance.keypoints[:, 2] > 0] = instance.labeled_xy
        rows.append((image.path.parts[-3:], xy.ravel().tolist()))
    write_hdf(path.with_suffix(".h5"), labels.scorer or DEFAULT_SCORER, columns, rows, index_columns=3)
    write_csv(path, labels.scorer or DEFAULT_SCORER, columns, rows, index_columns=3)
