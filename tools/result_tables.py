"""Writes stored results into the docs, between ``<!-- NAME -->`` and ``<!-- /NAME -->``."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from experiments import SHORT, TABLES, TASKS, Cell, full_length

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "docs/results"
Result = dict[str, Any]
HEADLINE_TASKS = {
    "flic": "FLIC people, 100 labels",
    "mouse": "Mouse, 30 labels",
    "pranav": "Pranav, 30 labels",
    "flic-frames": "FLIC frames, 500 labels",
}


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


def stored(cell: Cell) -> Result | None:
    path = RESULTS / f"{cell.name}.json"
    return json.loads(path.read_text()) if path.exists() else None


def by_row(cells: list[Cell]) -> dict[tuple[str, str, str, int], list[Result]]:
    """The finished seeds of each row."""
    rows: dict[tuple[str, str, str, int], list[Result]] = defaultdict(list)
    for cell in cells:
        rows[cell.task, cell.method, cell.variant, cell.steps] += filter(None, [stored(cell)])
    return dict(sorted(rows.items(), key=lambda row: list(TASKS).index(row[0][0])))


def _figure(values: list[float], digits: int) -> str:
    if not values:
        return ""
    return f"{mean(values):.{digits}f}" + (f" ± {stdev(values):.{digits}f}" if len(values) > 1 else "")


def _columns(results: list[Result], split: str) -> list[Any]:
    if not results:
        return ["not run", *[""] * 6]
    scores = [_figure([result[split][key] for result in results], digits) for key, digits in (("error", 2), ("pck", 3))]
    logged = [
        format(mean(result[key] for result in results), form) if key in results[0] else ""
        for key, form in (("unlabeled_loss", ".1e"), ("accepted", ".0%"), ("pseudo_error", ".2f"))
    ]
    return [*scores, *logged, f"{mean(result['cpu_seconds'] for result in results) / 60:.1f}", len(results)]


def table(name: str) -> str:
    """The weights are chosen by this table, so it shows validation scores; every other shows test scores."""
    rows, split = by_row(TABLES[name]), "val" if name == "weights" else "test"
    header = "Task", "Method", "Steps", f"Error, {split} (px)", "PCK@0.2", "Unlabelled loss", "Accepted"
    body = [
        (task, f"`{method}` {variant}".strip(), steps, *_columns(results, split))
        for (task, method, variant, steps), results in rows.items()
        if results
    ]
    missing = defaultdict(list)
    for (task, method, variant, _), results in rows.items():
        if not results:
            missing[task].append(f"`{method}` {variant}".strip())
    parts = [markdown_table((*header, "Pseudo-label error (px)", "Core minutes", "Seeds"), body)] if body else []
    return "\n\n".join(parts + [f"Not run on {task}: {'; '.join(names)}." for task, names in missing.items()])


def headline() -> str:
    """For each task, the longest runs in which both the control and the default recipe are finished."""
    rows, body = by_row(TABLES["methods"]) | by_row(TABLES["recipe"]), []
    for task, label in HEADLINE_TASKS.items():
        for steps in (TASKS[task].steps, SHORT):
            found = [rows.get((task, method, "", steps), []) for method in ("supervised", "default")]
            if all(found):
                errors = (_figure([result["test"]["error"] for result in results], 2) for results in found)
                body.append((label, steps, *errors, min(map(len, found))))
                break
    return markdown_table(("Task", "Steps", "Labels alone (px)", "`default` (px)", "Seeds"), body)


def plot(path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots(subplot_kw=dict(xlabel="training time (core minutes)", ylabel="validation error (px)"))
    for label, cell in {
        "default, 100 labels": full_length("flic", "default"),
        "supervised, 100 labels": full_length("flic", "supervised"),
        "supervised, 400 labels": full_length("flic-400", "supervised"),
        "supervised, 3,694 labels": full_length("flic-all", "supervised"),
        **{f"{cell.method}, {cell.steps} steps": cell for cell in TABLES["weights"] if not cell.variant},
    }.items():
        if result := stored(cell):
            _, seconds, errors = zip(*result["curve"], strict=True)
            axes.plot([value / 60 for value in seconds], errors, marker=".", label=label)
    if axes.lines:
        axes.set(title="FLIC people", xlim=0)
        axes.legend(frameon=False, fontsize=8)
        axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(path, dpi=110)


def write_docs() -> None:
    blocks = {name: table(name) for name in TABLES} | {"headline": headline()}
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        text = page.read_text()
        filled = re.sub(
            r"(?s)<!-- (\w+) -->\n.*?<!-- /\1 -->", lambda m: f"<!-- {m[1]} -->\n{blocks[m[1]]}\n<!-- /{m[1]} -->", text
        )
        if filled != text:
            page.write_text(filled)
    plot(ROOT / "docs/error_against_time.png")
