import re
from typing import Any

from mmengine import Config

from ..errors import UserError, one_line
from ..formats.files import PathLike, require_file
from .console import quietly


def read_config(path: PathLike) -> Config:
    path = require_file(path)
    try:
        with quietly():
            return Config.fromfile(path)
    except Exception as error:  # a config is a program, and can fail in any way
        raise UserError(f"{path}: not a config that loads ({one_line(error)}). Correct it or give another.") from error


def config_text(settings: dict[str, Any]) -> str:
    """The text of a config file in which every string stays what it is."""
    # mmengine fills in "{{ ... }}" before it parses a file, even inside strings. It writes no such braces itself.
    return re.sub(r"(?<=\{)\{", r"\\x7b", Config(settings).pretty_text)
