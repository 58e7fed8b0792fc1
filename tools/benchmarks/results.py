"""docs/results.json: every measured figure of the results tables, each with the commit that it is of."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from filelock import FileLock

from mmpose_semi.formats.files import read_json, write_text

ROOT = Path(__file__).resolve().parents[2]
FILE = ROOT / "docs/results.json"
MINUTES = "minutes"
"""The entry that holds the rows' training times. Every other is a cell."""


def stored() -> dict[str, dict[str, Any]]:
    return read_json(FILE) if FILE.exists() else {}


def store(name: str, result: dict[str, Any]) -> None:
    commit = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=ROOT, capture_output=True, text=True)
    rounded = json.loads(json.dumps(result), parse_float=lambda text: float(f"{float(text):.5g}"))
    with FileLock(Path(tempfile.gettempdir(), "mmpose_semi_results.lock")):  # several runners may share the work
        entries = stored() | {name: {"commit": commit.stdout.strip(), **rounded}}
        lines = (f"{json.dumps(key)}: {json.dumps(entries[key])}" for key in sorted(entries))
        write_text(FILE, "{\n" + ",\n".join(lines) + "\n}\n")
