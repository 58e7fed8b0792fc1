"""Hands over to the scripts that mmpose installs."""

import importlib.util
import runpy
from pathlib import Path


def stock_tool(name: str) -> Path:
    spec = importlib.util.find_spec("mmpose")
    assert spec and spec.origin
    return Path(spec.origin).parent / ".mim" / "tools" / f"{name}.py"


def run_stock_tool(name: str) -> None:
    """Run it with this process's arguments."""
    runpy.run_path(str(stock_tool(name)), run_name="__main__")
