"""DeepLabCut's table, with its three or four header rows, as text or as a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...data import Problem
from ...errors import UserError
from ..files import PathLike, atomic_path, read_text, require_file

MAX_SHEET_BYTES = 64 << 20
DEFAULT_SCORER = "mmpose_semi"
HDF_SUFFIXES = (".h5", ".hdf5")
TABLE_SUFFIXES = (".txt", ".tsv", ".xlsx", ".csv", *HDF_SUFFIXES)

_COORDS_ROW = re.compile(r"""^[\s,;|"']*coords?[ "']*([,;\t|])""", re.IGNORECASE | re.MULTILINE)
_COORDS = ("x", "y", "visible", "likelihood")  # other columns, such as notes, are ignored
_NO_VALUE = frozenset({"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "–", "—"})
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Column(NamedTuple):
    individual: str  # empty in a table of one subject
    bodypart: str
    coord: str


@dataclass
class Table:
    """`values` is (rows, columns), NaN where a cell is empty. `rows` says where each image is in the file."""

    file: Path
    scorer: str
    columns: list[Column]
    images: list[str]
    rows: list[str]
    values: np.ndarray
    problems: list[Problem] = field(default_factory=list)

    def agrees_with(self, other: "Table") -> bool:
        mine, theirs = self.labeled_rows(), other.labeled_rows()
        if sorted(self.columns) != sorted(other.columns) or mine.keys() != theirs.keys():
            return False
        return np.allclose(list(mine.values()), [theirs[name] for name in mine], rtol=0, atol=0.01, equal_nan=True)

    def labeled_rows(self) -> dict[str, np.ndarray]:
        """By the image's own name, with the columns sorted."""
        values = self.values[:, sorted(range(len(self.columns)), key=self.columns.__getitem__)]
        rows = zip(self.images, values, np.isfinite(values).any(1), strict=True)
        return {name.replace("\\", "/").rpartition("/")[2]: row for name, row, is_labeled in rows if is_labeled}


def header_levels(scorer: str, columns: Sequence[Column]) -> dict[str, list[str]]:
    individuals, bodyparts, coords = (list(level) for level in zip(*columns, strict=True))
    several = dict(individuals=individuals) if any(individuals) else {}
    return dict(scorer=[scorer] * len(columns), **several, bodyparts=bodyparts, coords=coords)


def write_csv(
    path: PathLike,
    scorer: str,
    columns: Sequence[Column],
    rows: Iterable[tuple[Sequence[str | int], Sequence[float]]],
    index_columns: int = 1,
) -> None:
    """Each row is its first `index_columns` cells, then its values."""
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for name, cells in header_levels(scorer, columns).items():
            writer.writerow([name, *[""] * (index_columns - 1), *map(_as_text, cells)])
        for index, values in rows:
            writer.writerow([*(_as_text(str(cell)) for cell in index), *("" if math.isnan(v) else v for v in values)])


def read_csv(path: Path) -> Table:
    rows = [
        (row, cells)
        for row, cells in (_sheet_rows if path.suffix.lower() == ".xlsx" else _text_rows)(path)
        if any(cells)
    ]
    titles = [next(filter(None, cells)).lower().removesuffix("s") for _, cells in rows]
    if "coord" not in titles or "bodypart" not in titles[: titles.index("coord")]:
        raise _no_header(path)
    body = titles.index("coord") + 1
    header = {title: cells for title, (_, cells) in zip(titles[:body], rows, strict=False)}
    start = [cell.lower() for cell in header["coord"]].index(next(filter(None, header["coord"])).lower())
    used = [index for index, cell in enumerate(header["coord"]) if cell.lower() in _COORDS and index > start]
    name_columns = [start, *takewhile(lambda i: not header["coord"][i], range(start + 1, len(header["coord"])))]
    if not used:
        raise _no_header(path)
    scorers, individuals, bodyparts = (
        _spread(header.get(name, []), used) for name in ("scorer", "individual", "bodypart")
    )
    columns = list(map(Column, individuals, bodyparts, (header["coord"][index].lower() for index in used)))

    problems, kept = [], []
    for (row, cells), title in zip(rows[body:], titles[body:], strict=True):
        image = "/".join(filter(None, cells[start : name_columns[-1] + 1]))
        if title in header:
            if cells != header[title]:
                raise UserError(f"{path}, {row}: a second, different header. Keep one table in each file.")
        elif len(cells) > len(header["coord"]) and any(cells[len(header["coord"]) :]):
            problems.append(Problem(path, row, "more cells than the header; left out. Check its separators."))
        elif not image:
            problems.append(Problem(path, row, "no image name; left out."))
        else:
            if len(cells) <= used[-1]:
                problems.append(Problem(path, row, "fewer cells than the header; the rest count as empty."))
            kept.append((row, image, [cells[index] if index < len(cells) else "" for index in used]))
    places, images = [row for row, _, _ in kept], [image for _, image, _ in kept]
    values = _numbers(path, places, [cells for _, _, cells in kept], columns, problems)
    return Table(path, scorers[0], columns, images, places, values, problems)


def _sheet_rows(path: Path) -> list[tuple[str, list[str]]]:
    """Of the one sheet that has the header."""
    import openpyxl  # slow to import, and only this needs it

    require_file(path, MAX_SHEET_BYTES)
    try:
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            for sheet in book:
                sheet.reset_dimensions()  # the size that a sheet states may be a million empty rows
            sheets = {
                sheet.title: [[str("" if cell is None else cell).strip() for cell in row] for row in sheet.values]
                for sheet in book
            }
    except Exception:  # zip, XML and the library fail in many ways
        raise UserError(f"{path}: not an Excel workbook, or damaged. Save it again as .xlsx or CSV.") from None
    tables = {name: rows for name, rows in sheets.items() if any(_COORDS_ROW.match(",".join(row)) for row in rows)}
    if len(tables) > 1:
        raise UserError(f"{path}: has a label table on several sheets ({', '.join(tables)}). Keep one in each file.")
    return [
        (f"row {number}", list(map(_from_text, cells)))
        for rows in tables.values()
        for number, cells in enumerate(rows, 1)
    ]


def _text_rows(path: Path) -> list[tuple[str, list[str]]]:
    """Split at the separator that follows the word `coords`."""
    text = read_text(path)
    separator = next(filter(None, map(_COORDS_ROW.match, io.StringIO(text))), None)
    if separator is None:
        raise _no_header(path)
    reader = csv.reader(io.StringIO(text), delimiter=separator[1], skipinitialspace=True)
    try:
        return [(f"row {reader.line_num}", [_from_text(cell.strip()) for cell in cells]) for cells in reader]
    except csv.Error:
        raise UserError(
            f"{path}, row {reader.line_num}: not valid CSV, as a cell never ends. Check its quotes."
        ) from None


def _no_header(path: Path) -> UserError:
    return UserError(
        f"{path}: no header rows that start with 'bodyparts' and 'coords' (then x, y) in the first column. "
        "Give a DeepLabCut or Lightning Pose label table, such as CollectedData.csv."
    )


def _spread(cells: list[str], used: list[int]) -> list[str]:
    """A header row's names. Spreadsheets leave all but the first of merged cells empty."""
    names = [""]
    for index in used:
        names.append((cells[index] if index < len(cells) else "") or names[-1])
    return names[1:]


def _numbers(
    path: Path, rows: list[str], cells: list[list[str]], columns: list[Column], problems: list[Problem]
) -> np.ndarray:
    values = np.full((len(rows), len(columns)), np.nan)
    first_with: dict[str, str] = {}
    for r, row in enumerate(rows):
        for c, cell in enumerate(cells[r]):
            if cell.lower() in _NO_VALUE:
                continue
            mark = max(".,", key=cell.rfind)
            digits = cell.replace("." if mark == "," else ",", "").replace(",", ".").replace("−", "-")
            try:
                values[r, c] = float(digits)
            except ValueError:
                part, coord = columns[c][1:]
                message = f"'{cell[:40]}' for {part} {coord} is not a number; the point is left out."
                problems.append(Problem(path, row, message))
            else:
                if mark in cell:
                    first_with.setdefault(mark, f"'{cell}' in {row}")
    # Beside 12.5, the cell 1,234 may mean a thousand or about one.
    if len(first_with) > 1:
        raise UserError(
            f"{path}: mixes decimal marks, as in {' and '.join(first_with.values())}. "
            "Save it with one decimal mark and no thousands separators."
        )
    return values


def _as_text(cell: str) -> str:
    """A leading apostrophe keeps spreadsheets from running a name as a formula."""
    return "'" + cell if cell.lstrip("'").startswith(_FORMULA_STARTS) else cell


def _from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell.lstrip("'").startswith(_FORMULA_STARTS) else cell
