"""Reading text files within the size limit, and writing files all at once or not at all."""

import errno
import hashlib
import json
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ..errors import Fault, UserError, causes, one_line

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 1 << 30
MAX_YAML_BYTES = 8 << 20
PARTIAL_PREFIX = ".partial-"
DRAWN_BY = "mmpose-semi"
"""In the metadata of the pictures and videos that we draw, so that none is later taken for a recording."""
WORK_FOLDER_MARKS = ("run.json", ".preparing")
"""Beside a `data` folder, either of these files shows a work folder."""

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_BLOCK = 1 << 16

# What walking a document of the wrong shape raises.
SHAPE_ERRORS = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


def listed(paths: PathLike | Sequence[PathLike]) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def require_file(path: PathLike, max_bytes: int | None = None) -> Path:
    """The path of a file that exists, has content and is within the limit."""
    path = Path(path)
    if not os.path.isfile(path):
        raise UserError(
            f"{path}: {'is a folder, not a file' if os.path.isdir(path) else 'no such file'}. Check the path."
        )
    size = path.stat().st_size
    if size == 0:
        raise UserError(f"{path}: the file is empty. Copy or export it again.")
    if max_bytes is not None and size > max_bytes:
        raise UserError(f"{path}: {size >> 20} MiB is over the limit of {max_bytes >> 20} MiB. Split the file.")
    return path


def read_text(path: PathLike, max_bytes: int = MAX_TEXT_BYTES) -> str:
    try:
        return require_file(path, max_bytes).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path}: not UTF-8 text. Save it with the encoding UTF-8.") from None


def read_json(path: PathLike, any_case: bool = False) -> Any:
    """With `any_case`, keys come in lower case."""
    text = read_text(path)
    try:
        return json.loads(text, object_hook=_in_lower_case if any_case else None)
    except json.JSONDecodeError as error:
        place, cause = f", line {error.lineno}, column {error.colno}", "not valid JSON"
        if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
            cause = "the JSON is cut off"
    except RecursionError:
        place, cause = "", "its lists are nested too deeply"
    except ValueError:
        digits = max(re.finditer(r"\d+", text), key=lambda found: len(found[0]))
        place, cause = f", line {text.count(chr(10), 0, digits.start()) + 1}", f"a number has {len(digits[0])} digits"
    raise UserError(f"{path}{place}: {cause}. Correct it or export it again.")


def _in_lower_case(entry: dict[str, Any]) -> dict[str, Any]:
    return entry if "".join(entry).islower() else {key.lower(): value for key, value in entry.items()}


def read_yaml(path: PathLike) -> dict[str, Any]:
    """Settings, by lower-case name. Every value stays text, so that a keypoint named `no` or `01` keeps its name."""
    try:
        settings = yaml.load(read_text(path, MAX_YAML_BYTES), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, OverflowError, ValueError) as error:
        if isinstance(error, UserError):
            raise
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise UserError(f"{path}{place}: not valid YAML. Check its indentation, quotes and brackets.") from None
    if not isinstance(settings, dict):
        raise UserError(f"{path}: holds no `name: value` settings. Check that it is the right file.")
    return _in_lower_case(settings)


@contextmanager
def expecting(kind: str, path: PathLike) -> Iterator[None]:
    """Turn the errors of walking a document of the wrong shape into a message that names the file."""
    try:
        yield
    except UserError:
        raise
    except SHAPE_ERRORS as error:
        raise UserError(f"{path}: not valid {kind} ({describe_fault(error)}). Correct it or make it again.") from error


def describe_fault(error: Exception) -> str:
    """Never in Python's words."""
    if isinstance(error, Fault):
        return one_line(error)
    return f"{error} is missing" if isinstance(error, KeyError) else "a value has the wrong type or length"


def some_of(names: Sequence[object], most: int = 10) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A hidden file to write, which takes the place of `path` only if the block succeeds."""
    path = Path(path)
    if path.is_dir():
        raise _is_folder(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:8]}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    except Exception as error:  # torch and others wrap the system's error in their own
        if any(isinstance(cause, OSError) and cause.errno in _NO_SPACE for cause in causes(error)):
            raise no_space(path) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def no_space(path: PathLike) -> OSError:
    error = OSError(f"{path}: could not be written, as the disk is full. Free some space, and run this again.")
    error.errno = errno.ENOSPC
    return error


def check_output(path: PathLike, inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuses to write a file that is one of the inputs under any name, or that exists unless it may be replaced."""
    path = Path(path)
    if path.is_dir():
        raise _is_folder(path)
    if path.exists():
        if any(file.exists() and path.samefile(file) for file in inputs):
            raise UserError(f"{path}: is one of the inputs, and would be lost. Choose another name.")
        if not overwrite:
            raise UserError(f"{path}: exists. Choose another name, or pass --overwrite.")


def _is_folder(path: Path) -> UserError:
    return UserError(f"{path}: is a folder. Give the name of a file to write.")


def file_digest(path: PathLike, blocks: int | None = None) -> str:
    """Of a file's content: all of it, or its size and at most this many evenly spread blocks."""
    size = os.path.getsize(path)
    digest, stride = hashlib.sha256(str(size).encode()), max(_BLOCK, size // blocks if blocks else 0)
    with open(path, "rb") as file:
        for start in range(0, size, stride):
            file.seek(start)
            digest.update(file.read(_BLOCK))
    return digest.hexdigest()[:16]


def evenly(length: int, most: int) -> list[int]:
    """The places of at most so many of a list's entries, from its first to its last."""
    return np.linspace(0, length - 1, min(most, length)).round().astype(int).tolist()


def write_text(path: PathLike, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")
