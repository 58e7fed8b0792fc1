"""Reading and writing mmengine configs."""

import importlib.util
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from mmengine import Config
from mmengine.registry import init_default_scope

from ..console import quietly
from ..datasets.pipelines import Spec
from ..errors import UserError, causes, one_line
from ..formats.files import PathLike, require_file


def read_config(path: PathLike) -> Config:
    """It also makes mmpose's registries the default ones, so that what the config names can be built."""
    path = require_file(path)
    try:
        with quietly():
            init_default_scope("mmpose")
            config = Config.fromfile(path)
    except Exception as error:  # a config is a program, and can fail in any way
        for cause in causes(error):
            if isinstance(cause, ModuleNotFoundError):
                raise _missing_package(path, cause.name) from error
        raise UserError(f"{path}: not a config that loads ({one_line(error)}). Correct it or give another.") from error
    for kind in type_names(config.get("model")):
        if (package := kind.partition(".")[0]) != kind and not importlib.util.find_spec(package):
            raise _missing_package(path, package)
    return config


def _missing_package(path: PathLike, package: str | None) -> UserError:
    return UserError(f"{path}: needs the Python package '{package}', which is not installed. Install it.")


def config_text(settings: Spec) -> str:
    """The text of a config file in which every string stays what it is."""
    # mmengine fills in "{{ ... }}" before it parses a file, even inside strings. It writes no such braces itself.
    return re.sub(r"(?<=\{)\{", r"\\x7b", Config(settings).pretty_text)


def plain_values(value: Any) -> Any:
    """Without numpy and config types, which torch's safe loading refuses."""
    if isinstance(value, dict | Config):
        return {key: plain_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(map(plain_values, value))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def without_pretrained(spec: Any) -> Any:
    if isinstance(spec, dict):
        return {key: without_pretrained(value) for key, value in spec.items() if key != "init_cfg"}
    return list(map(without_pretrained, spec)) if isinstance(spec, list) else spec


def type_names(spec: Any) -> Iterator[str]:
    """Every ``type`` in a part of a config."""
    if isinstance(spec, dict):
        if isinstance(spec.get("type"), str):
            yield spec["type"]
        spec = list(spec.values())
    for part in spec if isinstance(spec, list | tuple) else ():
        yield from type_names(part)


def custom_imports(config: Config) -> list[str]:
    names = (config.get("custom_imports") or {}).get("imports", [])
    return [names] if isinstance(names, str) else list(names)
