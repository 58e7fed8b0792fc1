"""A run's learning curves."""

import io
import json
from collections import defaultdict
from contextlib import suppress

import numpy as np
from matplotlib.figure import Figure

from ..work_folder import StageFolder, WorkFolder

Curves = dict[str, dict[int, float]]


def learning_curves(folder: WorkFolder) -> dict[str, bytes]:
    """SVG charts by title."""
    curves = read_curves(folder) if folder.record().taught else read_curves(folder.scout, folder)
    errors = {"this run": curves["pose/error"], "labels alone": read_curves(folder.control)["pose/error"]}
    losses = {name.removeprefix("loss_"): curve for name, curve in curves.items() if name.startswith("loss_")}
    charts = {
        "Validation error (px)": (errors, True),
        "Training losses": (losses, True),
        "Share of pseudo-labels accepted": ({"accepted": curves["accepted"]}, False),
    }
    return {title: _chart(lines, log) for title, (lines, log) in charts.items() if any(lines.values())}


def read_curves(*stages: StageFolder) -> Curves:
    """Each logged scalar by step. Where a resumed run repeats steps, the later value stands."""
    curves: Curves = defaultdict(dict)
    for file in (file for stage in stages for file in sorted(stage.path.glob("*/vis_data/scalars.json"))):
        for line in file.read_text().splitlines():
            with suppress(json.JSONDecodeError):  # a killed run can leave half a line
                row = json.loads(line)
                for name, value in row.items():
                    curves[name][row["step"]] = value
    return curves


def _chart(curves: Curves, log: bool) -> bytes:
    figure = Figure(figsize=(4.4, 3), layout="constrained")
    axes = figure.subplots(subplot_kw=dict(xlabel="step"))
    for name, curve in curves.items():
        if points := [(step, value) for step, value in sorted(curve.items()) if value > 0 or not log]:
            axes.plot(*zip(*points, strict=True), label=name, marker=".")
    if log:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("{x:g}" if np.ptp(np.log10(axes.get_ylim())) < 1 else "")
        axes.legend(frameon=False)
    else:
        axes.set_ylim(-0.02, 1.02)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(buffer := io.BytesIO(), format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return buffer.getvalue()
