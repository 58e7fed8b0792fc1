"""Too slow for CI: feeds each parser damaged files, and reports every outcome but a result or one clear line.

Usage: python tests/fuzz_readers.py [MINUTES_EACH] [PARSER ...]
"""

import contextlib
import io
import json
import random
import re
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from format_samples import sample_projects

from mmpose_semi.errors import UserError
from mmpose_semi.formats.boxes import read_boxes
from mmpose_semi.formats.labels import read_labels

ODD_VALUES = [
    None,
    True,
    "",
    "x",
    "7",
    "\0",
    "a\nb",
    "/" * 300,
    "x" * 300,
    -1,
    0,
    2.5,
    1e308,
    10**400,
    float("nan"),
    [],
    [[]],
    [1],
    ["a", 2],
    [[1, 2], [3]],
    {},
    {"id": []},
]
ODD_TEXT = [
    "",
    "-",
    "nan",
    "inf",
    "1e999",
    "9" * 5000,
    '"',
    "'",
    ",",
    ";",
    "\n",
    "\t",
    "\0",
    "[",
    "{",
    ":",
    "<",
    "&",
    "²",
    "..",
    "x" * 300,
]
PYTHONS_WORDS = re.compile(
    "object (is|has|of)|NoneType|not (iterable|subscriptable)|unpack|could not convert|invalid literal|indices must|"
    "inhomogeneous|unhashable|index out of|int too|Errno|Traceback|argument must|operand"
)


def samples(folder):
    """By parser: the file to damage, and a function that reads it."""
    projects = sample_projects(folder)
    table, book = projects["deeplabcut"], openpyxl.Workbook()
    for line in table.read_text().splitlines():
        book.active.append(line.split(","))
    book.save(sheet := table.with_name("sheet.xlsx"))
    pd.read_csv(table, header=[0, 1, 2], index_col=0).to_hdf(hdf := table.with_name("table.h5"), key="df_with_missing")
    found = {
        name: (path, read_labels)
        for name, path in dict(projects, xlsx=sheet, hdf=hdf).items()
        if name != "lightning_pose"
    }
    return found | dict(
        boxes=(projects["coco"], read_boxes),
        deeplabcut_settings=(folder / "deeplabcut/config.yaml", read_labels),
        yolo_rows=(folder / "yolo/labels/train/a.txt", lambda path: read_labels(path.parents[1])),
    )


def with_odd_value(document, draw):
    if not isinstance(document, dict | list) or not document or draw.random() < 0.08:
        return draw.choice(ODD_VALUES)
    key, changed = draw.choice(list(document) if isinstance(document, dict) else range(len(document))), document.copy()
    if draw.random() < 0.1:
        del changed[key]
    else:
        changed[key] = with_odd_value(document[key], draw)
    return changed


def damaged(content, suffix, draw):
    if suffix == ".json" and draw.random() < 0.8:
        document = json.loads(content)
        for _ in range(draw.randint(1, 3)):
            document = with_odd_value(document, draw)
        return json.dumps(document).encode()
    if suffix in (".h5", ".xlsx") or draw.random() < 0.2:
        changed = bytearray(content)
        for _ in range(draw.randint(1, 4)):
            changed[draw.randrange(len(changed))] = draw.randrange(256)
        return bytes(changed[: draw.randrange(len(changed))] if draw.random() < 0.1 else changed)
    words = re.findall(r"[\w.]+|.", content.decode(), re.DOTALL)
    for _ in range(draw.randint(1, 3)):
        words[draw.randrange(len(words))] = draw.choice([*ODD_TEXT, *words[:: len(words) // 10 + 1]])
    return "".join(words).encode()


def fault_of(read, path):
    """Empty for a result or one clear line."""
    try:
        with contextlib.redirect_stderr(io.StringIO()), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = read(path)
        if not all(np.isfinite(one.keypoints).all() for one in getattr(result, "instances", ())):
            return "a label is not finite"
        said = " ".join(map(str, getattr(result, "problems", ())))
    except UserError as error:
        said = str(error)
    except Exception as error:
        place = [frame for frame in traceback.extract_tb(error.__traceback__) if "mmpose_semi" in frame.filename][-1]
        return f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
    return f"Python's words: {found[0]}" if (found := PYTHONS_WORDS.search(said)) else ""


def fuzz(parser, is_done, seed=0):
    """Counts each kind of outcome."""
    outcomes, draw = Counter(), random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        path, read = samples(Path(folder))[parser]
        content = path.read_bytes()
        while not is_done(outcomes.total()):
            path.write_bytes(damaged(content, path.suffix, draw))
            outcomes[fault_of(read, path)] += 1
    return outcomes


PARSERS = "coco boxes deeplabcut deeplabcut_settings hdf xlsx yolo yolo_rows label_studio labelme cvat".split()  # noqa: SIM905

if __name__ == "__main__":
    minutes, *chosen = sys.argv[1:] or ["10"]
    faults = 0
    for name in chosen or PARSERS:
        end = time.monotonic() + 60 * float(minutes)
        outcomes = fuzz(name, lambda _, end=end: time.monotonic() > end, seed=int(end))
        print(
            f"{name}: {outcomes.pop('', 0)} fine",
            *(f"  {count} x {fault}" for fault, count in outcomes.items()),
            sep="\n",
        )
        faults += outcomes.total()
    sys.exit(bool(faults))
