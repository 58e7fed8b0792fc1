"""Label Studio's JSON: keypoints and rectangles, in percent of the image."""

import json
import re
from collections.abc import Iterator
from os.path import isfile
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

import cv2
import numpy as np

from ..data import Box, Frame, Labels, Problem, Skeleton
from ..errors import Fault
from .assemble import Draft, assemble, leaving_out
from .fields import Entry, list_of, number_of, shown, text_of, value_of
from .files import PathLike, expecting, write_text
from .grouping import Mark, Marked, group_marks
from .images import IMAGE_SUFFIXES
from .locate import image_roots, locate_images

_UPLOAD_PREFIX = re.compile(r"(^|/)[0-9a-f]{8}-(?=[^/]+$)")
_POINT, _BOXES = "keypointlabels", ("rectanglelabels", "rectangle")
_NOT_SHAPES = ("relation", "choices", "textarea", "rating", "number", "taxonomy", "labels")


def read_label_studio(path: Path, tasks: list[Entry], images: PathLike | None = None) -> Labels:
    problems: list[Problem] = []
    schema: Entry = {}
    names = {}
    for row, task in enumerate(tasks, 1):
        with leaving_out(problems, path, f"task {row}"):
            schema["image"], names[row] = _image_name(value_of(task, "data"))
    roots = image_roots(path, images)
    uploads = locate_images(list(names.values()), roots)
    # Label Studio puts a random prefix on uploads, which the user's own copies lack.
    originals = locate_images([_UPLOAD_PREFIX.sub(r"\1", name) for name in names.values()], roots)
    marked = []
    for row, upload, original in zip(names, uploads, originals, strict=True):
        draft = Draft(
            path, f"task {row}", original if isfile(original) and not isfile(upload) else upload, relative=True
        )
        with leaving_out(problems, path, draft.row):
            marked.append(
                Marked(draft, list(_marks(_regions(tasks[row - 1], draft, problems), draft, schema, problems)))
            )
    keypoints = group_marks(path, marked, problems)
    with expecting("Label Studio JSON", path):
        skeleton = Skeleton.from_names(keypoints)
    return assemble(path, "label_studio", skeleton, [image.draft for image in marked], problems, schema)


def _image_name(data: Entry) -> tuple[str, str]:
    """The key that names the image, and its name."""
    keys = [key for key in ("image", "img") if value_of(data, key, "")]
    keys += [key for key, value in data.items() if Path(str(value)).suffix.lower() in IMAGE_SUFFIXES]
    if not keys:
        raise Fault("its 'data' names no image")
    address = text_of(data, keys[0])
    if not address.startswith("/data/") and "://" not in address:
        return keys[0], address
    parts = urlsplit(address)
    return keys[0], parse_qs(parts.query).get("d", [unquote(parts.path)])[0]


def _regions(task: Entry, draft: Draft, problems: list[Problem]) -> list[Entry]:
    annotations = list_of(task, "annotations", [])
    done = [one for one in annotations if not value_of(one, "was_cancelled", False) and list_of(one, "result", [])]
    if len(done) > 1:
        problems.append(draft.problem(f"annotated {len(done)} times; the last annotation is used."))
    return done[-1]["result"] if done else []


def _marks(regions: list[Entry], draft: Draft, schema: Entry, problems: list[Problem]) -> Iterator[Mark]:
    entries = [region for region in regions if isinstance(region, dict)]
    boxes = {str(region.get("id")) for region in entries if _kind(region) in _BOXES}
    ends = [(str(one.get("from_id")), str(one.get("to_id"))) for one in entries if _kind(one) == "relation"]
    related = {point: box for pair in ends for point, box in (pair, pair[::-1]) if box in boxes}
    for place, region in enumerate(regions, 1):
        with leaving_out(problems, draft.file, f"{draft.row}, region {place}"):
            kind, own = _kind(region), text_of(region, "id", f"region {place}")
            if kind in _NOT_SHAPES:
                continue
            if kind != _POINT and kind not in _BOXES:
                raise Fault(f"its 'type' is {shown(kind)}, and only keypoints and rectangles are read")
            value = value_of(region, "value")
            x, y = number_of(value, "x") / 100, number_of(value, "y") / 100
            if width := int(number_of(region, "original_width", 0)):
                draft.stated_size = width, int(number_of(region, "original_height"))
            controls = {key: text_of(region, key, "") for key in ("from_name", "to_name")}
            if kind == _POINT:
                name = text_of(dict(keypointlabels=next(iter(list_of(value, _POINT)), None)), _POINT).strip()
                parent = text_of(region, "parentid", "")
                schema["point"] = controls
                yield Mark(name, (x, y), group=parent if parent in boxes else related.get(own))
            else:
                box = Box(x, y, number_of(value, "width") / 100, number_of(value, "height") / 100)
                schema["box"] = dict(controls, type=kind, labels=list_of(value, _BOXES[0], []))
                yield Mark(box=_upright(box, number_of(value, "rotation", 0), draft.stated_size), group=own)


def _kind(region: Entry) -> str:
    return str(value_of(region, "type", "")).strip().lower()


def _upright(box: Box, degrees: float, size: tuple[int, int] | None) -> Box:
    """Label Studio turns a rectangle about its first corner, in pixels."""
    if not degrees:
        return box
    scale, turn = np.array(size or (1, 1)).clip(1), cv2.getRotationMatrix2D((0, 0), -degrees, 1)[:, :2]
    corners = np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * box[2:] * scale @ turn.T / scale + box[:2]
    return Box(*corners.min(0).tolist(), *np.ptp(corners, axis=0).tolist())


def write_label_studio(labels: Labels, path: Path, root: Path) -> None:
    """Tasks with predictions, for a Label Studio that serves local files from ``root``."""
    tasks = []
    for image in labels.images:
        address = f"/data/local-files/?d={quote(image.path.relative_to(root).as_posix())}"
        predictions = [dict(model_version="mmpose-semi", result=list(_results(image, labels)))]
        tasks.append(dict(data={labels.schema.get("image", "image"): address}, predictions=predictions))
    write_text(path, json.dumps(tasks, indent=1))


def _results(image: Frame, labels: Labels) -> Iterator[dict[str, Any]]:
    percent, box_schema = 100 / np.array(image.size), labels.schema.get("box")

    def region(name: str, controls: Entry, kind: str, **value: Any) -> Entry:
        names = dict(from_name=controls.get("from_name") or "keypoints", to_name=controls.get("to_name") or "image")
        return dict(names, id=name, type=kind, original_width=image.width, original_height=image.height, value=value)

    for number, subject in enumerate(image.instances):
        if box_schema:
            x, y, width, height = (np.reshape(subject.usable_box(image.size), (2, 2)) * percent).ravel().tolist()
            named = {_BOXES[0]: box_schema["labels"]} if box_schema["labels"] else {}
            yield region(f"s{number}", box_schema, box_schema["type"], x=x, y=y, width=width, height=height, **named)
        for index in np.flatnonzero(subject.labeled):
            (x, y), name = (subject.xy[index] * percent).tolist(), labels.skeleton.names[index]
            point = region(
                f"s{number}k{index}", labels.schema.get("point", {}), _POINT, x=x, y=y, width=0.5, keypointlabels=[name]
            )
            yield point | (dict(parentID=f"s{number}") if box_schema else {})
