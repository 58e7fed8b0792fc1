"""DeepLabCut and Lightning Pose labels: one table, or all the tables of a project."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...data import Instance, Labels, Problem, Skeleton
from ...errors import UserError
from ..assemble import Draft, assemble
from ..files import PathLike, expecting, some_of
from ..locate import image_roots, locate_images
from .hdf import read_hdf
from .settings import Settings, stem_of
from .table import HDF_SUFFIXES, TABLE_SUFFIXES, Column, Table, read_csv

LANDMARKS = "single"  # the individual that holds a multi-animal project's unique body parts
_AXES = ("x", "y", "visible")
_TEST = "_new"  # ends the name of a table that Lightning Pose keeps for testing


def project_tables(folder: Path) -> list[Path]:
    """The label tables of a project, of its `labeled-data` or of one video. Of twins, the one that its tool uses."""
    for pattern in ("*", "labeled-data/*/*", "*/*"):
        files = [file for file in folder.glob(pattern) if file.name.lower().startswith("collecteddata")]
        tables = [file for file in files if file.suffix.lower() in TABLE_SUFFIXES and not _is_test(file)]
        preferred = {file.with_suffix(""): file for file in sorted(tables, key=_preference)}
        if pattern == "*" and folder / "CollectedData" in preferred:
            return [preferred[folder / "CollectedData"]]
        if preferred:
            return sorted(preferred.values())
    return []


def _is_lightning_pose(table: Path) -> bool:
    """Its tables lie beside `labeled-data`, and DeepLabCut's inside."""
    return table.with_name("labeled-data").is_dir()


def _is_test(table: Path) -> bool:
    return table.stem.endswith(_TEST) and _is_lightning_pose(table)


def _preference(table: Path) -> int:
    suffix = table.suffix.lower()
    return -1 if suffix in HDF_SUFFIXES and _is_lightning_pose(table) else TABLE_SUFFIXES.index(suffix)


def read_deeplabcut(source: Path, files: Sequence[Path], images: PathLike | None = None) -> Labels:
    problems: list[Problem] = []
    tables = _tables(files, source.is_dir(), problems)
    subjects = [_subject_columns(table, problems) for table in tables]
    names = list(dict.fromkeys(column.bodypart for columns in subjects for column in columns))
    settings = Settings.of_table(files[0], problems)
    with expecting("DeepLabCut labels", source):
        skeleton = Skeleton.from_names(names, settings.links(names, problems))
    drafts = [
        draft
        for table, columns in zip(tables, subjects, strict=True)
        for draft in _drafts(table, columns, names, images, problems)
    ]
    columns, iteration = [column for table in tables for column in table.columns], str(settings.values.get("iteration"))
    schema = dict(
        individuals=list(
            dict.fromkeys(column.individual for columns in subjects for column in columns if column.individual)
        ),
        landmarks=list(
            dict.fromkeys(c.bodypart for c in columns if c.individual == LANDMARKS and c.bodypart not in names)
        ),
        visible=any(column.coord == "visible" for column in columns),
        videos=list(map(stem_of, settings.videos)),
        iteration=iteration if iteration.isdecimal() else 0,
    )
    format = "lightning_pose" if _is_lightning_pose(files[0]) else "deeplabcut"
    labels = assemble(source, format, skeleton, drafts, problems, schema)
    labels.scorer, labels.regions = tables[0].scorer or None, settings.regions(labels.images)
    labels.test_images = _test_images(files, images, problems)
    if source.is_dir():
        problems += _waiting_predictions(source)
    return labels


def _read_table(file: Path) -> Table:
    return read_hdf(file) if file.suffix.lower() in HDF_SUFFIXES else read_csv(file)


def _tables(files: Sequence[Path], of_project: bool, problems: list[Problem]) -> list[Table]:
    """In a project, a table that cannot be read gives way to its twin, or else costs only its own rows."""
    tables, errors = [], []
    for file in files:
        twin = file.with_suffix(".csv" if file.suffix.lower() in HDF_SUFFIXES else ".h5")
        read = {}
        for one in (file, twin) if twin.is_file() else (file,):
            try:
                read[one] = _read_table(one)
            except UserError as error:
                errors += [error] * (one == file)
        if file in read or (read and of_project):
            tables.append(table := next(iter(read.values())))
            problems += table.problems
        if len(read) == 2 and not read[file].agrees_with(read[twin]):
            message = f"differs from its twin {twin.name}, and is the one used. DeepLabCut itself trains on the .h5."
            problems.append(Problem(file, "", message))
    if not tables:
        raise errors[0]
    problems += [Problem(files[0].parent, "", f"{error} Its twin is used, if it has one.") for error in errors]
    return tables


def _test_images(files: Sequence[Path], images: PathLike | None, problems: list[Problem]) -> list[Path]:
    found = []
    for file in files:
        if _is_test(test := file.with_stem(file.stem + _TEST)) and test.is_file():
            problems.append(Problem(test, "", "holds Lightning Pose's test frames, which are not trained on."))
            with suppress(UserError):
                found += locate_images(_read_table(test).images, image_roots(test, images))
    return found


def _waiting_predictions(folder: Path) -> list[Problem]:
    files = (file for pattern in ("", "*/", "labeled-data/*/") for file in folder.glob(f"{pattern}machinelabels*"))
    homes = sorted({file.parent.name for file in files})
    message = f"predictions in machinelabels are not labels, and only refined frames count: {some_of(homes)}."
    return [Problem(folder, "", message)] if homes else []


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
    animals = {column: index for column, index in columns.items() if column.individual != LANDMARKS}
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
    if hidden := (known.all(-1) & (points[..., 2] == 1)).sum():
        problems.append(
            Problem(table.file, "", f"points with visible=1 are hidden, and have no place to learn: {hidden}.")
        )
    points[points[..., 2] == 1, 2] = 0  # as in Lightning Pose
    points[..., 2] = np.nan_to_num(points[..., 2], nan=2)
    for row, _, keypoint in np.argwhere(known[..., 0] != known[..., 1]).tolist():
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
