"""One self-contained HTML page about a run."""

import base64
import io
import json
from collections import defaultdict
from contextlib import suppress
from typing import Any

import cv2
import jinja2
import numpy as np
from matplotlib.figure import Figure

from ..drawing import draw_pose
from ..formats.files import write_text
from ..formats.skeleton import Skeleton
from .assessment import Assessment, Case
from .work_folder import WorkFolder

SHOWN = 8
TILE = 280
TRUTH_COLOUR = (255, 255, 255)

Curves = dict[str, dict[int, float]]


def write_report(folder: WorkFolder, assessment: Assessment) -> None:
    curves, skeleton = read_curves(folder), assessment.skeleton
    errors = {"this run": curves["pose/error"], "labels alone": read_curves(folder.control)["pose/error"]}
    losses = {name.removeprefix("loss_"): curve for name, curve in curves.items() if name.startswith("loss_")}
    charts = {
        "Validation error (px)": _chart(errors, log=True),
        "Training losses": _chart(losses, log=True),
        "Share of pseudo-labels accepted": _chart({"accepted": curves["accepted"]}, log=False),
    }
    worst = sorted(((float(np.nanmean(case.errors)), case) for case in assessment.validation), key=lambda x: -x[0])
    unsure = sorted(((case.subject.spread, case) for case in assessment.pool), key=lambda x: -x[0])
    pages = jinja2.Environment(loader=jinja2.PackageLoader("mmpose_semi", "apis"), autoescape=True)
    page = pages.get_template("report.html").render(
        name=folder.path.name,
        summary=folder.record().summary,
        error=assessment.error,
        comparison=assessment.comparison,
        charts={title: chart for title, chart in charts.items() if chart},
        keypoints=_keypoint_rows(assessment),
        worst=[(value, case.frame.name, _picture(case, skeleton)) for value, case in worst[:SHOWN]],
        unsure=[(value, case.frame.name, _picture(case, skeleton)) for value, case in unsure[:SHOWN]],
        rated=len(assessment.pool),
    )
    write_text(folder.report, page)


def read_curves(folder: WorkFolder) -> Curves:
    """Each logged scalar by step. Where a resumed run repeats steps, the later value stands."""
    curves: Curves = defaultdict(dict)
    for file in sorted(folder.path.glob("*/vis_data/scalars.json")):
        for line in file.read_text().splitlines():
            with suppress(json.JSONDecodeError):  # a killed run can leave half a line
                row = json.loads(line)
                for name, value in row.items():
                    curves[name][row["step"]] = value
    return curves


def _keypoint_rows(assessment: Assessment) -> list[dict[str, Any]]:
    rows = []
    for index, (name, colour) in enumerate(zip(assessment.skeleton.names, assessment.skeleton.colors, strict=True)):
        ours, control = (
            [error for case in cases if np.isfinite(error := case.errors[index])]
            for cases in (assessment.validation, assessment.control)
        )
        if ours:
            figures = dict(mean=np.mean(ours), median=np.median(ours), control=np.mean(control) if control else None)
            rows.append(dict(figures, name=name, colour=bytes(colour).hex(), count=len(ours)))
    return rows


def _chart(curves: Curves, log: bool) -> str | None:
    if not any(curves.values()):
        return None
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
    return _data_url("image/svg+xml", buffer.getvalue())


def draw_case(case: Case, skeleton: Skeleton, side: int = TILE) -> np.ndarray:
    """A square around the subject, with the label in white under the prediction."""
    pixels = case.frame.copy().pixels
    known = (
        case.subject.xy if case.truth is None else np.vstack([case.subject.xy, case.truth[case.truth[:, 2] > 0, :2]])
    )
    extent = max(1.4 * np.ptp(known, axis=0).max(), min(pixels.shape[:2]) / 4)
    zoom, centre = side / extent, (known.min(0) + known.max(0)) / 2
    shift = side / 2 - zoom * centre
    tile = cv2.warpAffine(pixels, np.column_stack([zoom * np.eye(2), shift]), (side, side))
    if case.truth is not None:
        draw_pose(tile, case.truth * (zoom, zoom, 1) + (*shift, 0), skeleton, color=TRUTH_COLOUR)
    return draw_pose(tile, case.subject.xy * zoom + shift, skeleton)


def _picture(case: Case, skeleton: Skeleton) -> str:
    return _data_url("image/jpeg", cv2.imencode(".jpg", draw_case(case, skeleton))[1].tobytes())


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
