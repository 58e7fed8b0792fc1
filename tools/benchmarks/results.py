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


def _commit() -> str:
    """Marked if the code has changed since. The docs do not count, as each stored result changes them."""
    head = subprocess.run(["git", "rev-parse", "--short", "HEAD"], cwd=ROOT, capture_output=True, text=True)
    changes = subprocess.run(["git", "diff", "--quiet", "HEAD", "--", "mmpose_semi", "configs", "tools"], cwd=ROOT)
    return head.stdout.strip() + ("-dirty" if changes.returncode else "")


def store(name: str, result: dict[str, Any]) -> None:
    rounded = json.loads(json.dumps(result), parse_float=lambda text: float(f"{float(text):.5g}"))
    with FileLock(Path(tempfile.gettempdir(), "mmpose_semi_results.lock")):  # several runners may share the work
        entries = stored() | {name: {"commit": _commit(), **rounded}}
        lines = (f"{json.dumps(key)}: {json.dumps(entries[key])}" for key in sorted(entries))
        write_text(FILE, "{\n" + ",\n".join(lines) + "\n}\n")
