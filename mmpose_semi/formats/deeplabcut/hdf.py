"""DeepLabCut's table as pandas stores it in HDF5.

pandas and PyTables unpickle parts of any file they open, which can run code. So reading goes through h5py.
"""

import io
import pickle
import warnings
import zlib
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn

import h5py
import numpy as np

from ...errors import Fault, UserError
from ..files import MAX_TEXT_BYTES, PathLike, atomic_path, no_space, require_file
from .table import Column, Table, header_levels

_KEY = "df_with_missing"
_CHUNK_ROWS = 4096
_MAX_STREAMED_COLUMNS = 1000  # an appendable table keeps its header in one HDF5 attribute, which holds 64 KiB

Names = list[tuple[str, ...]]


def read_hdf(path: Path) -> Table:
    require_file(path, MAX_TEXT_BYTES)
    try:
        with h5py.File(path, "r") as file:
            group = file[_KEY if _KEY in file else next(iter(file), _KEY)]
            index, order, blocks = _appendable_frame(group) if "table" in group else _fixed_frame(group)
        by_name = {name: block[:, i] for names, block in blocks for i, name in enumerate(names)}
        values = np.column_stack([by_name[name] for name in order]).astype(float)
        if {len(name) for name in order} not in ({3}, {4}):
            raise Fault("it does not have three or four header rows")
    except Exception as error:  # h5py and pickle fail in many ways
        cause = error if isinstance(error, Fault) else "it is damaged, or pandas did not write it"
        raise UserError(f"{path}: not a DeepLabCut table of plain numbers ({cause}). Give its .csv twin.") from None
    columns = [Column(name[1] if len(name) == 4 else "", name[-2], name[-1].lower()) for name in order]
    rows = [f"row {row}" for row in range(1, len(index) + 1)]
    return Table(path, order[0][0], columns, ["/".join(parts) for parts in index], rows, values)


def _fixed_frame(group: h5py.Group) -> tuple[Names, Names, list[tuple[Names, np.ndarray]]]:
    blocks = [
        (_axis(group, f"block{i}_items"), _array(group[f"block{i}_values"])) for i in range(group.attrs["nblocks"])
    ]
    return _axis(group, "axis1"), _axis(group, "axis0"), blocks


def _axis(group: h5py.Group, name: str) -> Names:
    if name in group:
        return [(_text(value),) for value in _array(group[name])]
    levels = (
        _array(group[f"{name}_level{i}"])[_array(group[f"{name}_label{i}"])]
        for i in range(group.attrs[f"{name}_nlevels"])
    )
    return [tuple(map(_text, parts)) for parts in zip(*levels, strict=True)]


def _appendable_frame(group: h5py.Group) -> tuple[Names, Names, list[tuple[Names, np.ndarray]]]:
    table = _array(group["table"])
    blocks = [
        (_names(_plain_data(group["table"].attrs[f"{block}_kind"])), table[block])
        for block in _plain_data(group.attrs["values_cols"])
    ]
    order = _names(_plain_data(group.attrs["non_index_axes"])[0][1])
    return [(_text(value),) for value in table["index"]], order, blocks


def _array(dataset: h5py.Dataset) -> np.ndarray:
    if dataset.dtype.hasobject:
        raise Fault("it holds pickled Python objects")
    if dataset.nbytes > MAX_TEXT_BYTES:
        raise Fault(f"it unpacks to more than {MAX_TEXT_BYTES >> 20} MiB")
    return dataset[()]


def _names(columns: Iterable[Iterable[object]]) -> Names:
    return [tuple(map(_text, column)) for column in columns]


def _text(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


class _PlainUnpickler(pickle.Unpickler):
    """Builds lists, tuples, text and numbers. With no way to import a name, it can call nothing."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise Fault(f"it refers to the Python object {module}.{name}")


def _plain_data(pickled: bytes) -> Any:
    return _PlainUnpickler(io.BytesIO(pickled), encoding="utf-8").load()


def write_hdf(
    path: PathLike,
    scorer: str,
    columns: Sequence[Column],
    rows: Iterable[tuple[Sequence[str | int], Sequence[float]]],
    index_columns: int = 1,
    name_bytes: int = 0,
) -> None:
    """The twin of `write_csv`. `name_bytes` is the length in UTF-8 of the longest name in a single index column."""
    import pandas as pd  # slow to import, and only this needs it
    from tables import HDF5ExtError

    levels = header_levels(scorer, columns)
    header = pd.MultiIndex.from_arrays(list(levels.values()), names=list(levels))

    header = header.set_levels([level.astype(object) for level in header.levels])  # a type that pandas 2 has, too

    def frame(part: list[tuple[Sequence[str | int], Sequence[float]]]) -> pd.DataFrame:
        keys = [tuple(key) for key, _ in part]
        index = pd.MultiIndex.from_tuples(keys) if index_columns > 1 else [key for (key,) in keys]
        return pd.DataFrame([values for _, values in part], index=index, columns=header, dtype=float)

    def fill(store: pd.HDFStore) -> int:
        checksum, left = 0, iter(rows)
        if index_columns == 1 and len(columns) <= _MAX_STREAMED_COLUMNS:
            sizes = {"index": name_bytes} if name_bytes else None
            while chunk := list(islice(left, _CHUNK_ROWS)):
                store.append(_KEY, part := frame(chunk), index=False, min_itemsize=sizes)
                checksum = _checksum([part], checksum)
        if _KEY not in store:
            store.put(_KEY, whole := frame(list(left)), track_times=False)
            checksum = _checksum([whole])
        # pandas 3 no longer writes this, and pandas 2, which DeepLabCut needs, cannot do without it.
        store.get_storer(_KEY).attrs.pandas_version = "0.15.2"
        return checksum

    # PyTables closes a file that did not fit on the disk without an error, so it is read back.
    with atomic_path(path) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "serializing objects with pickle")  # the format requires it, for the header
        try:
            with pd.HDFStore(partial, "w") as store:
                written = fill(store)
            with pd.HDFStore(partial, "r") as store:
                parts = store.select(_KEY, chunksize=_CHUNK_ROWS) if store.get_storer(_KEY).is_table else [store[_KEY]]
                complete = _checksum(parts) == written
        except (HDF5ExtError, KeyError) as error:
            raise no_space(path) from error
        if not complete:
            raise no_space(path)


def _checksum(frames: Iterable[Any], start: int = 0) -> int:
    for frame in frames:
        start = zlib.crc32(frame.to_numpy().tobytes(), start)
    return start
