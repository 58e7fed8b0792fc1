"""Writes stored results into the docs, between ``<!-- NAME -->`` and ``<!-- /NAME -->``."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from experiments import HEADLINE_TASKS, PUBLISHED, RIVALS, TABLES, TASKS, TIMED_TABLES, WEIGHT_FACTORS, Cell

from .results import MINUTES, ROOT, stored


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


@dataclass(frozen=True)
class Row:
    """The finished seeds of cells that differ in nothing else."""

    cell: Cell
    results: list[dict[str, Any]]

    def scores(self, split: str = "test", key: str = "error") -> list[float]:
        return [result[split][key] for result in self.results if key in result.get(split, {})]

    def figure(self, split: str = "test", key: str = "error") -> str:
        values, digits = self.scores(split, key), 2 if key == "error" else 3
        if not values:
            return "not run"
        return f"{mean(values):.{digits}f}" + (f" ± {stdev(values):.{digits}f}" if len(values) > 1 else "")

    def logged(self, key: str, form: str) -> str:
        values = [result[key] for result in self.results if key in result]
        return format(mean(values), form) if values else ""

    @property
    def minutes(self) -> float:
        return stored()[MINUTES].get(self.cell.timing, float("nan"))


def rows_of(table: str) -> list[Row]:
    rows: dict[str, Row] = {}
    results = stored()
    for cell in TABLES[table]:
        row = rows.setdefault(replace(cell, seed=0).name, Row(cell, []))
        row.results.extend(filter(None, [results.get(cell.name)]))
    return sorted(rows.values(), key=lambda row: list(TASKS).index(row.cell.task))


def _by_method(rows: list[Row]) -> dict[tuple[str, str], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.cell.task, row.cell.method].append(row)
    return groups


def best_on_validation(rows: list[Row]) -> Row:
    return min(rows, key=lambda row: mean(row.scores("val") or [float("inf")]))


def table(name: str) -> str:
    rows, timed = rows_of(name), name in TIMED_TABLES
    if name == "methods":
        rows = [best_on_validation(weights) for weights in _by_method(rows).values()]
    header = "Task", "Method", "Steps", "Error (px)", "PCK@0.2", "Accepted", "Pseudo-label error (px)", "Seeds"
    body = [
        (
            *(row.cell.task, f"`{row.cell.method}` {row.cell.variant}".strip(), row.cell.steps),
            *(row.figure(), row.figure(key="pck"), row.logged("accepted", ".0%"), row.logged("pseudo_error", ".2f")),
            *(len(row.results), *[f"{row.minutes:.1f}"] * timed),
        )
        for row in rows
    ]
    return markdown_table((*header, *["Minutes"] * timed), body)


def beside_the_paper(name: str) -> str:
    body = []
    for row in rows_of(name):
        task, method, change = row.cell.task, row.cell.method, row.cell.variant.partition(", ")[2]
        published = "" if change else "{:.2f} / {:.3f}".format(*PUBLISHED[task][method])
        title = "EHA" if method == "cons" else f"`{method}` {change}".strip()
        figures = row.figure(), row.figure(key="pck"), row.logged("accepted", ".0%")
        body.append((task, title, published, *figures, len(row.results)))
    header = "Task", "Method", "The paper (px / PCK@0.2)", "Error (px)", "PCK@0.2", "Accepted", "Seeds"
    return markdown_table(header, body)


def weights() -> str:
    groups = _by_method(rows_of("methods")).items()
    body = [
        (task, f"`{name}`", *(row.figure("val") for row in rows)) for (task, name), rows in groups if name in RIVALS
    ]
    return markdown_table(("Task", "Method", *(f"x{factor:g}" for factor in WEIGHT_FACTORS)), body)


def _staged_figures(row: Row) -> tuple[str, str]:
    """Of the export, and with `--accurate`."""
    return row.figure(), row.figure("teacher") if row.scores("teacher") or not row.results else "the same"


def staged(name: str) -> str:
    timed = name == "staged"
    header = "Task", "Export (px)", "`--accurate` (px)", "The teacher on the labels alone (px)"
    body = [
        (
            f"{row.cell.task} {row.cell.variant}".strip(),
            *_staged_figures(row),
            row.figure("teacher_on_labels") if row.scores("teacher_on_labels") else "",
            *[row.logged("core_minutes", ".0f")] * timed,
            len(row.results),
        )
        for row in rows_of(name)
    ]
    return markdown_table((*header, *["Core-minutes"] * timed, "Seeds"), body)


def headline() -> str:
    rows, defaults, body = _by_method(rows_of("recipe")), _by_method(rows_of("staged")), []
    for task, title in HEADLINE_TASKS.items():
        (control,), (plain,), default = rows[task, "supervised"], rows[task, "default"], defaults[task, "default"][0]
        large_control = default.figure("teacher_on_labels") if default.scores("teacher_on_labels") else ""
        body.append((title, control.figure(), large_control, plain.figure(), *_staged_figures(default)))
    header = "Task", "ResNet-18, labels alone", "DINOv2, labels alone", "`--teacher none`", "Default", "`--accurate`"
    return markdown_table(header, body)


def plot(path: Path) -> None:
    """Each point is a finished run."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots(subplot_kw=dict(xlabel="training time on 2 cores (minutes)", ylabel="test error (px)"))
    tuned = [best_on_validation(rows) for (task, _), rows in _by_method(rows_of("methods")).items() if task == "flic"]
    for (task, method), rows in _by_method([*rows_of("race"), *rows_of("gap"), *tuned]).items():
        points = sorted({(row.minutes, mean(row.scores())) for row in rows if row.results})
        label = method.replace("default", "--teacher none") + {
            "flic-400": ", 400 labels",
            "flic-all": ", 3,694 labels",
        }.get(task, "")
        style = dict(color="black", linewidth=2.5) if method == "default" else {}
        if method == "supervised":
            style = dict(color="grey", linestyle="--", marker={"flic-400": "^", "flic-all": "v"}.get(task, "o"))
        axes.plot(*zip(*points, strict=True), **{"marker": "o", "markersize": 4, "label": label, **style})
    runs = [row for row in rows_of("staged") if row.cell.task == "flic" and row.results and not row.cell.junk]
    minutes = [float(row.logged("core_minutes", "f")) / 2 for row in runs]
    for split, label, marker in (("test", "default", "s"), ("teacher", "default, --accurate", "*")):
        errors = [mean(row.scores(split) or row.scores()) for row in runs]
        axes.plot(minutes, errors, color="crimson", marker=marker, linestyle="", label=label)
    if alone := runs and runs[0].scores("teacher_on_labels"):
        axes.axhline(mean(alone), color="grey", linestyle=":", label="DINOv2, labels alone")
    axes.set(title="FLIC people, 100 labels", xlim=0, ylim=(4, 12))
    figure.legend(frameon=False, fontsize=8, loc="outside right center")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def write_docs() -> None:
    forms = dict(staged=staged, gpu=staged) | {name: beside_the_paper for name in TABLES if name.startswith("paper")}
    blocks = {name: forms.get(name, table)(name) for name in TABLES}
    blocks |= dict(weights=weights(), headline=headline())
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        text = page.read_text()
        filled = re.sub(
            r"(?s)<!-- (\w+) -->\n.*?<!-- /\1 -->", lambda m: f"<!-- {m[1]} -->\n{blocks[m[1]]}\n<!-- /{m[1]} -->", text
        )
        if filled != text:
            page.write_text(filled)
    plot(ROOT / "docs/error_against_time.png")
