"""Values of a parsed document. A wrong one raises a `Fault` that names its key, in the user's terms."""

import math
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..errors import Fault

Entry = dict[str, Any]
REQUIRED: Any = object()


def value_of(entry: Any, key: str, default: Any = REQUIRED) -> Any:
    """``null`` counts as missing."""
    if not isinstance(entry, dict):
        raise Fault(f"it is {shown(entry)}, where an entry with '{key}' is needed")
    if (value := entry.get(key)) is not None:
        return value
    if default is REQUIRED:
        raise Fault(f"'{key}' is missing")
    return default


def list_of(entry: Any, key: str, default: Any = REQUIRED) -> list[Any]:
    if not isinstance(value := value_of(entry, key, default), list | tuple):
        raise wrong(key, value, "a list")
    return list(value)


def text_of(entry: Any, key: str, default: Any = REQUIRED) -> str:
    if isinstance(value := value_of(entry, key, default), list | dict) or "\0" in str(value):
        raise wrong(key, value, "text")
    return str(value)


def number_of(entry: Any, key: str, default: Any = REQUIRED) -> float:
    value = value_of(entry, key, default)
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise wrong(key, value, "a number")


def numbers_of(entry: Any, key: str, default: Any = REQUIRED, finite: bool = True) -> np.ndarray:
    """A flat array, also from a list of lists."""
    value = value_of(entry, key, default)
    try:
        numbers = np.array(value, float)
        if numbers.ndim and (not finite or np.isfinite(numbers).all()):
            return numbers.ravel()
    except (TypeError, ValueError, OverflowError):
        pass
    raise wrong(key, value, "a list of numbers")


def pairs_of(entry: Any, key: str) -> list[tuple[int, int]]:
    pairs = list_of(entry, key, [])
    for pair in pairs:
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise Fault(f"'{key}' has {shown(pair)}, where a pair of numbers is needed")
    return [(int(a), int(b)) for a, b in numbers_of(entry, key, []).reshape(-1, 2)] if pairs else []


def wrong(key: str, value: object, needed: str) -> Fault:
    return Fault(f"'{key}' is {shown(value)}, where {needed} is needed")


def shown(value: object) -> str:
    return reprlib.repr(value).replace("None", "null")


@contextmanager
def within(place: str) -> Iterator[None]:
    """Says where in the document a fault lies."""
    try:
        yield
    except Fault as fault:
        raise Fault(f"{place}: {fault}") from None
