import re
from typing import Any

from mmengine import Config


def config_text(settings: dict[str, Any]) -> str:
    """The text of a config file in which every string stays what it is."""
    # mmengine fills in "{{ ... }}" before it parses a file, even inside strings. It writes no such braces itself.
    return re.sub(r"(?<=\{)\{", r"\\x7b", Config(settings).pretty_text)
